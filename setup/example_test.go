package setup_test

import (
	"context"
	"fmt"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/setup"
)

func ExampleCommand() {
	app := &agcli.App{Name: "notes", Summary: "Keeps notes"}
	app.Commands = append(app.Commands, setup.Command(nil))

	for _, op := range app.Catalog(context.Background()) {
		fmt.Println(op.Op, "-", op.Safety)
	}
	// Output:
	// setup - confirm
	// setup check - read-only
	// setup remove - confirm
}
