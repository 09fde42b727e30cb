package await_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli/internal/await"
)

func TestRunWaitsOnlyAsLongAsItsPatience(t *testing.T) {
	const deadline = time.Second
	for name, c := range map[string]struct {
		work, grace, hurry, took time.Duration
		err                      error
	}{
		"in time":          {work: deadline / 2, took: deadline / 2},
		"no patience":      {work: time.Minute, took: deadline, err: await.ErrAbandoned},
		"within the grace": {work: 3 * time.Second, grace: 5 * time.Second, took: 3 * time.Second},
		"past the grace":   {work: time.Minute, grace: 5 * time.Second, took: 6 * time.Second, err: await.ErrAbandoned},
		"hurried":          {work: time.Minute, grace: 5 * time.Second, hurry: 2 * time.Second, took: 2 * time.Second, err: await.ErrAbandoned},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), deadline)
			defer cancel()
			hurry := make(chan struct{})
			if c.hurry > 0 {
				time.AfterFunc(c.hurry, func() { close(hurry) })
			}
			start := time.Now()
			finished, err := await.Run(ctx, await.Patience{Grace: c.grace, Hurry: hurry}, func() (bool, error) {
				time.Sleep(c.work)
				return true, nil
			})
			assert.Equal(t, c.err, err, name)
			assert.Equal(t, c.err == nil, finished, name)
			assert.Equal(t, c.took, time.Since(start), name)
			time.Sleep(c.work)
		})
	}
}

func TestRunReportsAFunctionThatDoesNotReturn(t *testing.T) {
	assert.PanicsWithValue(t, "boom", func() {
		_, _ = await.Run(t.Context(), await.Patience{}, func() (int, error) { panic("boom") })
	})
	_, err := await.Run(t.Context(), await.Patience{}, func() (int, error) {
		runtime.Goexit()
		return 0, nil
	})
	assert.Equal(t, await.ErrGoexit, err)
}
