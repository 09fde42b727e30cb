//go:build !(linux || darwin || freebsd || netbsd || openbsd || dragonfly)

package proc

import (
	"errors"
	"os"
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

// readReady reads nothing here, since a read can't be kept from waiting.
func readReady(*os.File, []byte) int { return 0 }

func brokenPipe(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // as Windows numbers them
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, brokenPipe) || errors.Is(err, noData)
}

// WatchReader does nothing here: a stream finds its reader gone at the next write.
func WatchReader(*os.File, func()) {}
