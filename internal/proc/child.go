package proc

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"syscall"

	"github.com/agcli-go/agcli/internal/await"
)

// A Child is another program to run on given streams.
type Child struct {
	// Cmd is the program. Its streams are replaced by these.
	Cmd            *exec.Cmd
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// NoInput says that nobody attends the program, even if it writes to a terminal.
	NoInput bool
	// OnIdleInput lets Stdin be given up on, if it is an inherited pipe that stays
	// silent for [IdleTime]. It is called when that happens. With nil, the program
	// waits for its input as long as that takes.
	OnIdleInput func()
}

// ErrStopped reports that the child was stopped because the context ended.
var ErrStopped = errors.New("the program was stopped")

// Run runs a child to its end and returns its status as a shell would: 128+n if
// signal n ended it, and with an error 127 if it is missing or 126 if it can't be
// started. It does not wait for what the child leaves in the background.
//
// When ctx ends, so do the child and all its descendants, even after Run has returned.
//
// A child that writes to a terminal is attended. It stays in this process's group,
// so the terminal's keys and job control work as if a shell had started it. Any
// other child is kept from waiting for a person.
func (c *Children) Run(ctx context.Context, child Child) (status int, err error) {
	if ctx.Err() != nil {
		return 1, ErrStopped
	}
	t := newTree(ctx)
	t.terminal = child.terminal()
	restoreModes := func() {}
	if t.terminal != nil {
		restoreModes = saveModes(t.terminal)
	} else {
		child.Cmd.Env = unattended(child.Cmd.Environ(), os.Environ())
	}

	var streams pipes
	err = streams.connect(child, t.terminal != nil)
	if err == nil {
		err = c.start(t, child.Cmd)
	}
	if err != nil {
		streams.close()
		return startFailure(err), err
	}
	streams.start()
	_ = child.Cmd.Wait() // The streams are files, so only the status can be wrong.
	status, killed := exitStatus(child.Cmd.ProcessState)
	bySignal := c.exited(t, status)

	stopped := ctx.Err() != nil
	if stopped {
		c.sweep()
		<-t.ended
	}
	if stopped || killed {
		restoreModes()
	}
	_, copyErr := await.Run(ctx, await.Patience{Grace: await.StallTime}, func() (any, error) { return nil, streams.finish() })
	switch {
	case errors.Is(copyErr, await.ErrAbandoned):
		return 1, ErrStopped
	case status == 0 && copyErr != nil: // The writer knows why.
		return 1, nil
	case status != 0 && stopped && (killed || !bySignal):
		return 1, ErrStopped
	}
	return status, nil
}

// terminal returns the terminal at which a person attends the child, or nil. Input
// does not count: hosts that capture the output often leave their own terminal
// there, and nobody would see what the child asks.
func (child Child) terminal() *os.File {
	if child.NoInput {
		return nil
	}
	for _, stream := range [...]io.Writer{child.Stderr, child.Stdout} {
		if file := fileOf(stream); file != nil && isConsole(file) {
			return file
		}
	}
	return nil
}

func startFailure(err error) (status int) {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 127
	}
	return 126
}

// exitStatus returns the status as a shell would, and whether a signal ended the program.
func exitStatus(state *os.ProcessState) (status int, killed bool) {
	if state == nil {
		return 1, false
	}
	if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return signalStatus(wait.Signal()), true
	}
	return state.ExitCode(), false
}
