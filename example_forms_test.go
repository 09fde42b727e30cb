package agcli_test

import (
	"context"
	"fmt"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/pattern"
)

func ExampleParam_forms() {
	type build struct {
		Name    string `pattern:"^[a-z-]+$" maxlength:"20"`
		Verbose int
		Color   string `bare:"always" default:"auto"`
		Label   map[string]string
		Tag     []string `split:"true"`
	}
	app := &agcli.App{
		Name:     "img",
		Patterns: pattern.Compile,
		Commands: []*agcli.Command{{
			Usage: "build <name> [-v | --verbose]... [--color, --colour[=<when>]] [--label <k=v>]... [--tag <tag>]...",
			Handler: agcli.Typed(func(_ context.Context, _ *agcli.Call, in build) (string, error) {
				return fmt.Sprint(in), nil
			}),
		}},
	}
	call(app, "build web -vv --colour --label team=core --tag a,b")
	// Output:
	// {"ok":true,"command":"img build web -vv --colour --label team=core --tag a,b","timestamp":"2026-01-01T00:00:00Z","exit_code":0,"result":"{web 2 always map[team:core] [a b]}","next_actions":[]}
}
