//go:build proof

// Crane is crane's command tree with the one line added.
package main

import (
	"os"

	"github.com/google/go-containerregistry/cmd/crane/cmd"
	"github.com/google/go-containerregistry/pkg/logs"

	agcobra "github.com/agcli-go/agcli/contrib/cobra"
)

func main() {
	logs.Warn.SetOutput(os.Stderr)
	logs.Progress.SetOutput(os.Stderr)
	root := cmd.Root
	agcobra.Add(root, nil) // root is your *cobra.Command
	if root.Execute() != nil {
		os.Exit(1)
	}
}
