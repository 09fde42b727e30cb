//go:build !(linux || darwin || freebsd || netbsd || openbsd || dragonfly)

package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Without dup2 the variables are swapped, which serves all Go code and the
// children that are given them.

func takeStdout() (*os.File, func()) {
	stdout := os.Stdout
	os.Stdout = os.Stderr
	return stdout, func() { os.Stdout = stdout }
}

func takeStdin() *os.File {
	stdin := os.Stdin
	if null, err := os.Open(os.DevNull); err == nil {
		os.Stdin = null
	}
	return stdin
}

// ownGroup can signal only cmd itself here.
func ownGroup(cmd *exec.Cmd) func(syscall.Signal) error {
	return func(sig syscall.Signal) error { return cmd.Process.Signal(sig) }
}

func brokenPipe(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // as Windows numbers them
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, brokenPipe) || errors.Is(err, noData)
}

// WatchReader does nothing here: a stream finds its reader gone at the next write.
func WatchReader(*os.File, func()) {}
