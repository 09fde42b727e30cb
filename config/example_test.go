package config_test

import (
	"context"
	"fmt"
	"os"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/config"
)

func ExampleAdd() {
	app := &agcli.App{
		Name: "cloud", Flags: "--region <region>",
		Commands: []*agcli.Command{{
			Usage: "where", Safety: agcli.ReadOnly,
			Handler: agcli.Func(func(_ context.Context, c *agcli.Call) (any, error) {
				fmt.Println(c.String("region"), "from the", c.Source("region"))
				return nil, nil
			}),
		}},
	}
	folder, _ := os.MkdirTemp("", "cloud")
	defer os.RemoveAll(folder)
	config.Add(app, &config.Options{Path: folder + "/config.toml"})

	ctx := context.Background()
	app.Run(ctx, []string{"config", "set", "region", "eu"}, agcli.IO{})
	app.Run(ctx, []string{"where"}, agcli.IO{})
	app.Run(ctx, []string{"where", "--region", "us"}, agcli.IO{})
	// Output:
	// eu from the profile
	// us from the caller
}
