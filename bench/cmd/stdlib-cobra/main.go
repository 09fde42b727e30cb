// Stdlib-cobra is the stdlib tool in cobra.
package main

import (
	"os"

	"github.com/agcli-go/agcli/bench/internal/stdlib/incobra"
)

func main() {
	if incobra.Command().Execute() != nil {
		os.Exit(1)
	}
}
