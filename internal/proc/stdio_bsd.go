//go:build darwin || freebsd || netbsd || openbsd || dragonfly

package proc

import (
	"os"
	"syscall"
)

// These requests get and set a terminal's modes.
const getModes, setModes = syscall.TIOCGETA, syscall.TIOCSETA

func dup2(from, to int) error { return syscall.Dup2(from, to) }

// WatchReader does nothing here: a stream finds its reader gone at the next write.
func WatchReader(*os.File, func()) {}
