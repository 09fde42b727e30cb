package docs_test

import (
	"context"
	"os"
	"time"

	"github.com/agcli-go/agcli"
)

// A command can declare a flag with a reserved name. The flag is the command's
// after the command's name, and the framework's before it, as contract.md says.
func Example_reservedName() {
	book := &agcli.Command{
		Usage: "book [--timeout <when>]",
		Handler: agcli.Func(func(ctx context.Context, c *agcli.Call) (any, error) {
			_, hasDeadline := ctx.Deadline()
			return map[string]any{"timeout": c.String("timeout"), "deadline": hasDeadline}, nil
		}),
	}
	app := &agcli.App{
		Name:     "app",
		Commands: []*agcli.Command{book},
		Now:      func() time.Time { return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC) },
	}
	args := []string{"--timeout", "5s", "book", "--timeout", "noon"}
	app.Run(context.Background(), args, agcli.IO{Stdout: os.Stdout})
	// Output:
	// {"ok":true,"command":"app --timeout 5s book --timeout noon","timestamp":"2026-01-01T00:00:00Z","exit_code":0,"result":{"deadline":true,"timeout":"noon"},"next_actions":[]}
}
