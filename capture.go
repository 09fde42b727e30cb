package agcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"

	"github.com/agcli-go/agcli/internal/proc"
	"github.com/agcli-go/agcli/internal/secret"
)

// Output runs cmd as [Call.Exec] does, and returns its standard output, which may
// have at most 16 MiB. The program can't prompt, and has no input unless cmd gives it one.
//
// The error is an [*Error] that a handler can return as it is. Its message ends with
// the last of the program's standard error, without the call's secrets. After a
// status other than zero it wraps an [*exec.ExitError], and the output is returned too.
// To see standard error after a success, set cmd.Stderr. cmd.Stdout must be nil.
func (c *Call) Output(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	name := filepath.Base(cmd.Path) // Its arguments are not shown, since they may be secret.
	if cmd.Stdout != nil {
		return nil, BadDefinition("command %q asks for the output of %s, but has set its Stdout", c.Op, name)
	}
	// Only too much output ends this context: what the program leaves running may stay.
	running, stop := context.WithCancel(ctx)
	stdout := &proc.Capture{OnOverflow: stop}
	var stderr proc.Tail
	child := proc.Child{Cmd: cmd, Stdin: cmd.Stdin, Stdout: stdout, Stderr: &stderr, NoInput: true}
	if cmd.Stderr != nil {
		child.Stderr = io.MultiWriter(&stderr, cmd.Stderr)
	}
	status, err := c.runChild(running, child)
	output, overflowed := stdout.Text()

	var failure *Error
	switch {
	case overflowed:
		output = ""
		failure = &Error{Code: "OUTPUT_TOO_LARGE", Message: name + " wrote more than 16 MiB, and was stopped", Fix: "Ask for less."}
	case errors.Is(err, proc.ErrStopped):
		output = ""
		failure = endOf(ctx)
		failure.Message += " while " + name + " ran"
	case err != nil:
		failure = &Error{
			Code: "PROGRAM_NOT_STARTED", Message: fmt.Sprintf("%s can't be started: %v", name, err), Err: err,
			Fix: "Check that " + name + " is installed, and that the folder it runs in exists.",
		}
	case status != 0:
		failure = &Error{
			Code: "PROGRAM_FAILED", Message: fmt.Sprintf("%s exited with status %d", name, status),
			Err: &exec.ExitError{ProcessState: cmd.ProcessState},
		}
	default:
		return []byte(output), nil
	}
	if words := c.lastWords(&stderr, cmd.Args); words != "" {
		failure.Message += ": " + words
	}
	return []byte(output), failure
}

// lastWords returns the end of a program's standard error, without the secrets of
// the call or of the program's arguments.
func (c *Call) lastWords(stderr *proc.Tail, args []string) string {
	var mask secret.Mask
	if c.session != nil {
		mask = c.session.secrets()
	}
	mask.AddWords(args)
	return stderr.LastWords(mask.Text)
}
