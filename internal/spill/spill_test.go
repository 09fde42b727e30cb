package spill_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/spill"
)

func TestASpoolLeavesAFileOnlyIfItIsKept(t *testing.T) {
	text := strings.Repeat("line\n", 50_000)
	for _, c := range []struct {
		limit      int
		keep, kept bool
	}{{0, true, true}, {0, false, false}, {100_000, true, false}} {
		dir := t.TempDir()
		t.Setenv("TMPDIR", dir)
		spool := spill.Spool{App: "my app", Limit: c.limit}
		for line := range strings.Lines(text) {
			_, _ = spool.Write([]byte(line))
		}
		path := ""
		if c.keep {
			var err error
			path, err = spool.Keep()
			require.NoError(t, err)
		} else {
			spool.Discard()
		}
		files, err := filepath.Glob(filepath.Join(dir, "*", "*"))
		require.NoError(t, err)
		if !c.kept {
			assert.Empty(t, files)
			assert.Empty(t, path)
			continue
		}
		assert.Equal(t, []string{path}, files)
		saved, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, text, string(saved))
	}
}
