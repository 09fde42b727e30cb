// Package lazy keeps values that are built on first use.
package lazy

import (
	"context"
	"sync"
)

// A Map holds one value for each key. The zero Map is empty, and many goroutines
// may use it at once.
type Map[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	lock  chan struct{} // a mutex that a context can interrupt
	value V
	built bool
}

// Get returns the value for key, and builds it if it is not there yet. Only one
// build of a key runs at a time. A failure is not kept, so the next Get tries
// again. If ctx ends while another goroutine builds, Get returns ctx's error.
func (m *Map[K, V]) Get(ctx context.Context, key K, build func() (V, error)) (V, error) {
	var none V
	e := m.entry(key)
	if !e.acquire(ctx) {
		return none, ctx.Err()
	}
	defer func() { <-e.lock }()
	if !e.built {
		value, err := build()
		if err != nil {
			return none, err
		}
		e.value = value
		e.built = true
	}
	return e.value, nil
}

func (m *Map[K, V]) entry(key K) *entry[V] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[K]*entry[V]{}
	}
	if m.entries[key] == nil {
		m.entries[key] = &entry[V]{lock: make(chan struct{}, 1)}
	}
	return m.entries[key]
}

// acquire takes the lock, and reports false if ctx ends while another goroutine holds it.
func (e *entry[V]) acquire(ctx context.Context) bool {
	select {
	case e.lock <- struct{}{}:
		return true
	default:
	}
	select {
	case e.lock <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}
