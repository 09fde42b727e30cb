package await

import (
	"sync/atomic"
	"time"
)

const (
	// StallTime is how long a write may block once the context has ended.
	StallTime = time.Second
	// stallChecks is how often the writes are looked at in that time.
	stallChecks = 10
)

// Writes counts the writes to one reader, so that a goroutine which waits for the
// writer can tell a stalled reader from slow work. A write costs only two atomic
// additions: handing it to another goroutine would cost more than making it.
type Writes struct {
	begun, done atomic.Uint64
	stalled     atomic.Bool
}

// Begin is called before a write.
func (w *Writes) Begin() { w.begun.Add(1) }

// Done is called after a write.
func (w *Writes) Done() { w.done.Add(1) }

// GiveUp records that a write has blocked for too long.
func (w *Writes) GiveUp() { w.stalled.Store(true) }

// Stalled reports whether a write was given up on.
func (w *Writes) Stalled() bool { return w.stalled.Load() }

// A stallCheck remembers for how many checks in a row a write has been blocked.
type stallCheck struct {
	done    uint64
	blocked int
}

// stalled looks at w once more, and gives up on it after [StallTime] without progress.
func (c *stallCheck) stalled(w *Writes) bool {
	done := w.done.Load()
	if done != c.done || done == w.begun.Load() {
		*c = stallCheck{done: done}
		return false
	}
	c.blocked++
	if c.blocked >= stallChecks {
		w.GiveUp()
	}
	return w.Stalled()
}
