// Stdlib-json is the stdlib tool in agcli, with the library's defaults.
package main

import "github.com/agcli-go/agcli/bench/internal/stdlib/inagcli"

func main() { inagcli.App().Main() }
