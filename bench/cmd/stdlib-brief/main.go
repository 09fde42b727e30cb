// Stdlib-brief is the stdlib tool in agcli, with brief as its default format.
package main

import (
	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/bench/internal/stdlib/inagcli"
	"github.com/agcli-go/agcli/format/brief"
)

func main() {
	app := inagcli.App()
	app.Formats = []agcli.Format{brief.Format()}
	app.DefaultFormat = "brief"
	app.Main()
}
