package lazy_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli/internal/lazy"
)

func TestGetKeepsOnlySuccess(t *testing.T) {
	var m lazy.Map[string, int]
	failure := errors.New("failure")
	for i, step := range []struct {
		key               string
		built, want       int
		buildErr, wantErr error
	}{
		{key: "a", built: 1, buildErr: failure, wantErr: failure},
		{key: "a", built: 2, want: 2},
		{key: "a", built: 3, want: 2},
		{key: "b", built: 0, want: 0},
		{key: "b", built: 4, buildErr: failure, want: 0},
	} {
		got, err := m.Get(t.Context(), step.key, func() (int, error) { return step.built, step.buildErr })
		assert.Equal(t, step.want, got, "step %d", i)
		assert.ErrorIs(t, err, step.wantErr, "step %d", i)
	}
}

func TestGetAfterAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m lazy.Map[string, int]
		assert.Panics(t, func() { _, _ = m.Get(t.Context(), "a", func() (int, error) { panic("failure") }) })
		got, err := m.Get(t.Context(), "a", func() (int, error) { return 1, nil })
		assert.NoError(t, err)
		assert.Equal(t, 1, got)
	})
}

func TestGetDuringABuild(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m lazy.Map[string, int]
		release := make(chan struct{})
		builds := 0
		build := func() (int, error) {
			builds++
			<-release
			return 7, nil
		}
		results := make(chan int)
		for range 3 {
			go func() {
				got, err := m.Get(t.Context(), "a", build)
				assert.NoError(t, err)
				results <- got
			}()
		}
		synctest.Wait()

		got, err := m.Get(t.Context(), "b", func() (int, error) { return 8, nil })
		assert.NoError(t, err)
		assert.Equal(t, 8, got, "another key does not wait")

		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			synctest.Wait()
			cancel()
		}()
		_, err = m.Get(ctx, "a", build)
		assert.ErrorIs(t, err, context.Canceled)

		close(release)
		for range 3 {
			assert.Equal(t, 7, <-results)
		}
		assert.Equal(t, 1, builds)
	})
}
