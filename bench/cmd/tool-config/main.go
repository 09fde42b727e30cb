// Tool-config is tool-agcli with profiles.
package main

import (
	"github.com/agcli-go/agcli/bench/internal/withagcli"
	"github.com/agcli-go/agcli/bench/internal/work"
	"github.com/agcli-go/agcli/config"
)

func main() {
	app := withagcli.App(work.More)
	config.Add(app, nil)
	app.Main()
}
