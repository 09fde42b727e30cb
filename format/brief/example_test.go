package brief_test

import (
	"context"
	"os"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/format/brief"
)

func ExampleFormat() {
	type planet struct {
		Name  string `json:"name"`
		Moons int    `json:"moons"`
	}
	app := &agcli.App{
		Name:          "sky",
		Formats:       []agcli.Format{brief.Format()},
		DefaultFormat: "brief",
		Commands: []*agcli.Command{{
			Usage: "planets", Safety: agcli.ReadOnly, Paged: true,
			Handler: agcli.Func(func(context.Context, *agcli.Call) (any, error) {
				return []planet{{"Venus", 0}, {"Earth", 1}, {"Mars", 2}}, nil
			}),
		}},
	}
	app.Run(context.Background(), []string{"planets", "--sort", "moons:desc", "--limit", "2"}, agcli.IO{Stdout: os.Stdout})
	// Output:
	// items[2 of 3]{name,moons}:
	//   Mars,2
	//   Earth,1
}
