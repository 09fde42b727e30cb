package await_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli/internal/await"
)

func TestOnlyABlockedWriteEndsTheGraceEarly(t *testing.T) {
	for name, c := range map[string]struct {
		writes  int
		each    time.Duration
		stalled bool
	}{
		"no write":          {0, 0, false},
		"slow writes":       {5, 750 * time.Millisecond, false},
		"one blocked write": {1, 3 * time.Second, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			var writes await.Writes
			_, err := await.Run(ctx, await.Patience{Grace: time.Minute, Writes: &writes}, func() (any, error) {
				for range c.writes {
					writes.Begin()
					time.Sleep(c.each)
					writes.Done()
				}
				time.Sleep(10 * time.Second)
				return nil, nil
			})
			assert.Equal(t, c.stalled, err != nil, name)
			assert.Equal(t, c.stalled, writes.Stalled(), name)
			time.Sleep(time.Minute) // An abandoned function ends meanwhile.
		})
	}
}
