//go:build linux || darwin || freebsd || netbsd || openbsd || dragonfly

package proc

import (
	"os"
	"syscall"
	"unsafe"
)

// isConsole reports whether f is a terminal, and not just any device.
func isConsole(f *os.File) bool {
	var modes syscall.Termios
	return ioctl(f, getModes, unsafe.Pointer(&modes))
}

// inForeground reports whether keys such as Ctrl-C on a terminal signal this process's group.
func inForeground(terminal *os.File) bool {
	var group int32
	return ioctl(terminal, syscall.TIOCGPGRP, unsafe.Pointer(&group)) && int(group) == syscall.Getpgrp()
}

// saveModes returns a function that gives a terminal its present modes again. An
// editor that is killed can't do that, and would leave the terminal without echo.
func saveModes(terminal *os.File) (restore func()) {
	var modes syscall.Termios
	saved := inForeground(terminal) && ioctl(terminal, getModes, unsafe.Pointer(&modes))
	return func() {
		if saved && inForeground(terminal) { // From the background the request would stop this process.
			ioctl(terminal, setModes, unsafe.Pointer(&modes))
		}
	}
}
