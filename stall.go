package agcli

import (
	"context"

	"github.com/agcli-go/agcli/internal/await"
	"github.com/agcli-go/agcli/internal/proc"
)

// patience says how long an author's code is waited for once its context has ended:
// for the grace period, until a second signal, or until its reader proves stalled.
func (s *session) patience() await.Patience {
	return await.Patience{Grace: proc.Grace, Hurry: s.process.SecondSignal(), Writes: &s.writes}
}

// deliver makes writes of the framework's own. Once ctx has ended they get a short
// time, and if they are still blocked after that the reader counts as stalled.
func (s *session) deliver(ctx context.Context, write func()) {
	if _, hasDeadline := ctx.Deadline(); s.process != nil && !hasDeadline {
		write() // After a signal the process exits in time, so no goroutine is needed.
		return
	}
	if !finishes(ctx, await.Patience{Grace: await.StallTime}, write) {
		s.writes.GiveUp()
	}
}

// endEvents refuses further events, and waits for one that is being written.
func (s *session) endEvents(ctx context.Context) {
	stream := &s.events
	stream.ended.Store(true)
	if stream.mu.TryLock() {
		stream.mu.Unlock()
		return
	}
	if s.writes.Stalled() {
		return
	}
	written := finishes(ctx, s.patience(), func() {
		stream.mu.Lock()
		defer stream.mu.Unlock()
	})
	if !written {
		s.writes.GiveUp()
	}
}

// finishes runs f, and reports whether it returned before the patience ran out.
func finishes(ctx context.Context, patience await.Patience, f func()) bool {
	_, err := await.Run(ctx, patience, func() (any, error) {
		f()
		return nil, nil
	})
	return !abandoned(err)
}
