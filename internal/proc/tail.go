package proc

import (
	"bytes"
	"sync"
)

// tailSize is how much a Tail keeps at least.
const tailSize = 64 << 10

// A Tail holds the end of what is written to it, in constant memory.
type Tail struct {
	mu      sync.Mutex
	data    []byte
	dropped bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	if len(t.data) > 2*tailSize {
		t.data = append(t.data[:0], t.data[len(t.data)-tailSize:]...)
		t.dropped = true
	}
	return len(p), nil
}

// Text returns what is held, without a first word that has lost its start.
func (t *Tail) Text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.dropped {
		return string(t.data)
	}
	return string(t.data[bytes.IndexAny(t.data, " \n")+1:])
}
