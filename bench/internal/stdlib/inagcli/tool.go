// Package inagcli is the stdlib tool in agcli.
package inagcli

import (
	"context"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/bench/internal/stdlib"
)

type (
	areaInput struct {
		Area string `help:"Only packages whose path starts with this element"`
	}
	pathInput struct{ Path string }
)

// App returns the tool, which answers in JSON.
func App() *agcli.App {
	return &agcli.App{Name: "stdlib", Summary: stdlib.Summary, Commands: []*agcli.Command{{
		Usage: "packages [--area <area>]", Summary: stdlib.PackagesSummary, Safety: agcli.ReadOnly, Paged: true,
		Output: &agcli.Output{Fields: "path,files,lines"},
		Handler: agcli.Typed(func(_ context.Context, _ *agcli.Call, in areaInput) ([]stdlib.Package, error) {
			return stdlib.Packages(in.Area)
		}),
	}, {
		Usage: "package <path>", Summary: stdlib.PackageSummary, Safety: agcli.ReadOnly,
		Handler: agcli.Typed(func(_ context.Context, _ *agcli.Call, in pathInput) (stdlib.Package, error) {
			p, _, err := stdlib.Find(in.Path)
			return p, err
		}),
	}, {
		Usage: "files <path>", Summary: stdlib.FilesSummary, Safety: agcli.ReadOnly, Paged: true,
		Handler: agcli.Typed(func(_ context.Context, _ *agcli.Call, in pathInput) ([]stdlib.File, error) {
			_, files, err := stdlib.Find(in.Path)
			return files, err
		}),
	}}}
}
