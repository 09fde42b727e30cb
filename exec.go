package agcli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/agcli-go/agcli/internal/proc"
)

// Exec returns a handler that runs a program with the given arguments and then
// the call's, without a shell, as [Call.Exec] does.
func Exec(program string, args ...string) Raw {
	return func(ctx context.Context, c *Call, rest []string) int {
		return c.Exec(ctx, exec.Command(program, slices.Concat(args, rest)...))
	}
}

// Exec runs cmd for a raw handler, on the call's streams, and forwards signals to
// it. The status is the program's own, 128+n if signal n ended it, 127 if it is
// missing, 126 if it can't be started and 124 if a deadline ended it.
func (c *Call) Exec(ctx context.Context, cmd *exec.Cmd) int {
	child := proc.Child{Cmd: cmd, Stdin: c.IO.Stdin, Stdout: c.IO.Stdout, Stderr: c.IO.Stderr}
	if c.session != nil {
		child.OwnGroup = c.session.caller.remote() // No terminal is there to signal its children.
		if c.inv.raw {
			child.Parent = c.session.process
		}
	}
	status, err := child.Run(ctx)
	if errors.Is(err, proc.ErrStopped) {
		return int(endOf(ctx).Exit)
	}
	if err != nil {
		fmt.Fprintf(c.IO.Stderr, "%s: %v\n", c.Op, err)
	}
	return status
}
