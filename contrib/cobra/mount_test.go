package agcobra_test

import (
	"context"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/agclitest"
	agcobra "github.com/agcli-go/agcli/contrib/cobra"
)

// The test of examples/cobra runs a mounted app as a process.
func TestMountSetsTheHostsFlagsBeforeItsHook(t *testing.T) {
	root := &cobra.Command{Use: "tool"}
	tags := root.PersistentFlags().StringSlice("tag", []string{"default"}, "Tags")
	level := root.PersistentFlags().CountP("verbose", "v", "Verbosity")
	var seen []any
	root.PersistentPreRun = func(*cobra.Command, []string) { seen = []any{*tags, *level} }
	app := &agcli.App{
		Flags: "[--size <n>]", Params: map[string]agcli.Param{"size": {Type: "integer", Default: "3"}},
		Commands: []*agcli.Command{{
			Usage: "show", Handler: agcli.Func(func(_ context.Context, c *agcli.Call) (any, error) { return append(seen, c.Int("size")), nil }),
		}},
	}
	agcobra.Mount(root, "new", app)

	client := agclitest.New(t, app)
	assert.Equal(t, `[["default"],0,3]`, client.Run("show").OK().Get("result"))
	for range 2 {
		assert.Equal(t, `[["a","b"],2,3]`, client.Run("show", "--tag=a,b", "-vv").OK().Get("result"))
	}
}
