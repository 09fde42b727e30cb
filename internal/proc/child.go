package proc

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// A Child is another program to run on given streams.
type Child struct {
	Cmd            *exec.Cmd
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// OwnGroup puts it in a process group of its own, so that its children are
	// stopped with it.
	OwnGroup bool
	// Parent hands it the signals that arrive while it runs. It may be nil.
	Parent *Process
}

// ErrStopped reports that the child was stopped because the context ended.
var ErrStopped = errors.New("the program was stopped")

// Run runs the child to its end and returns its status as a shell would: 128+n if
// signal n ended it, and with an error 127 if it is missing or 126 if it can't be started.
func (c *Child) Run(ctx context.Context) (status int, err error) {
	c.Cmd.Stdout = c.Stdout
	c.Cmd.Stderr = c.Stderr
	if checked, ok := c.Stdout.(*CheckedWriter); ok {
		if file, ok := checked.W.(*os.File); ok { // The program should see a terminal if there is one.
			c.Cmd.Stdout = file
		}
	}
	send := func(sig syscall.Signal) error { return c.Cmd.Process.Signal(sig) }
	if c.OwnGroup {
		send = ownGroup(c.Cmd)
	}
	if err := c.start(); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 127, err
	} else if err != nil {
		return 126, err
	}
	if c.Parent != nil {
		c.Parent.child.Store(c.Cmd.Process)
		defer c.Parent.child.Store(nil)
		signal.Notify(c.Parent.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	}
	return c.wait(ctx, send)
}

func (c *Child) start() error {
	if _, isFile := c.Stdin.(*os.File); isFile || c.Stdin == nil {
		c.Cmd.Stdin = c.Stdin
		return c.Cmd.Start()
	}
	// Wait would not return while a copy of its own was blocked in reading stdin.
	pipe, err := c.Cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := c.Cmd.Start(); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(pipe, c.Stdin) // A program need not read all its input.
		_ = pipe.Close()
	}()
	return nil
}

func (c *Child) wait(ctx context.Context, send func(syscall.Signal) error) (int, error) {
	ended := make(chan struct{})
	cancelStop := context.AfterFunc(ctx, func() {
		patience := Grace - WriteTime
		if send(syscall.SIGTERM) != nil { // Windows has no such signal.
			patience = 0
		}
		select {
		case <-ended:
		case <-time.After(patience):
			_ = send(syscall.SIGKILL) // It may just have ended.
		}
	})
	err := c.Cmd.Wait()
	close(ended)
	stopped := !cancelStop()
	state := c.Cmd.ProcessState
	switch {
	case err == nil:
		return 0, nil
	case stopped:
		return 1, ErrStopped
	case state == nil || state.Success(): // Its output could not be copied.
		return 1, nil
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalStatus(status.Signal()), nil
	}
	return state.ExitCode(), nil
}
