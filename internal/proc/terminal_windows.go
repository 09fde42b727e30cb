package proc

import (
	"os"
	"syscall"
)

// isConsole reports whether f is a terminal, and not just any device.
func isConsole(f *os.File) bool {
	var mode uint32
	return syscall.GetConsoleMode(syscall.Handle(f.Fd()), &mode) == nil
}

// inForeground is always true, since Ctrl-C reaches every process of a console.
func inForeground(*os.File) bool { return true }

func saveModes(*os.File) (restore func()) { return func() {} }
