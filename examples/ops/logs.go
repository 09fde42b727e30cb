package main

import (
	"context"
	"io/fs"

	"github.com/agcli-go/agcli"
)

func logsCommand() *agcli.Command {
	return &agcli.Command{
		Usage:    "logs <file> [--lines <n>]",
		Summary:  "Show the last lines of a file",
		Examples: []string{"logs app.log --lines 100"},
		Params: map[string]agcli.Param{
			"file":  {Help: "A file of any size or, on the command line, a pipe"},
			"lines": {Help: "How many lines to show", Type: "integer", Default: "20", Min: "1"},
		},
		Safety:  agcli.ReadOnly,
		Output:  &agcli.Output{Log: true},
		Handler: agcli.Func(logs),
	}
}

func logs(ctx context.Context, c *agcli.Call) (any, error) {
	path, lines := c.String("file"), c.Int("lines")
	var pipes fs.FileMode
	if c.Surface == agcli.CLI { // a server's own pipes carry its protocol
		pipes = fs.ModeNamedPipe
	}
	at, err := locate(c, path)
	if err != nil {
		return nil, err
	}
	defer at.close()
	if err := checkFile(c, at, pipes); err != nil {
		return nil, err
	}
	f, err := at.open(".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	tail, err := c.Tail(ctx, f, lines)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() { // a pipe can't be read again
		if tail.Dropped > 0 && tail.Lines == lines {
			c.Suggest(agcli.Action{Op: "logs", Args: map[string]any{"file": path, "lines": min(10*lines, tail.Total)}, Summary: "Show more"})
		}
		c.Suggest(agcli.Action{Op: "watch", Args: map[string]any{"file": path, "timeout": "30s"}, Summary: "Follow new lines"})
	}
	return tail, nil
}

// checkFile requires a regular file, or one of the type also. It comes before
// opening, which can block.
func checkFile(c *agcli.Call, at *location, also fs.FileMode) error {
	path := at.path
	switch info, err := at.Stat("."); {
	case err != nil:
		return err
	case info.IsDir():
		c.Suggest(agcli.Action{Op: "files", Args: map[string]any{"dir": path}})
		return agcli.Errorf(agcli.ExitUsage, "%s is a folder", path).WithFix("Name one of its files.")
	case info.Mode().Type()&^also != 0:
		return agcli.Errorf(agcli.ExitUsage, "%s is not a regular file", path).WithFix("Name the file that the log is written to.")
	}
	return nil
}
