// Download returns a file result of a given size, and then prints its own peak of
// memory on standard error.
package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/bench/internal/memory"
)

func main() {
	get := func(_ context.Context, _ *agcli.Call, in struct{ Size int64 }) (agcli.File, error) {
		return agcli.File{Content: io.LimitReader(rand.NewChaCha8([32]byte{}), in.Size)}, nil
	}
	app := &agcli.App{Name: "download", Commands: []*agcli.Command{{Usage: "get <size>", Safety: agcli.ReadOnly, Handler: agcli.Typed(get)}}}
	exit := app.Run(context.Background(), os.Args[1:], agcli.IO{Stdout: os.Stdout, Stderr: os.Stderr})
	fmt.Fprint(os.Stderr, memory.Status("VmHWM"))
	os.Exit(int(exit))
}
