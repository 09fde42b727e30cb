//go:build linux || darwin || freebsd || netbsd || openbsd || dragonfly

package proc

import (
	"errors"
	"os"
	"syscall"
	"unsafe"
)

// moveAside gives std's stream a descriptor that children don't inherit, and
// points std's own descriptor at another. If that fails, std stays as it is.
func moveAside(std *os.File, fd, other int) (moved *os.File, restore func()) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	spare, err := syscall.Dup(fd)
	if err != nil {
		return std, func() {}
	}
	syscall.CloseOnExec(spare)
	_ = dup2(other, fd) // both are open
	return os.NewFile(uintptr(spare), std.Name()), func() { _ = dup2(spare, fd) }
}

func takeStdout() (*os.File, func()) { return moveAside(os.Stdout, syscall.Stdout, syscall.Stderr) }

func takeStdin() *os.File {
	null, err := syscall.Open(os.DevNull, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return os.Stdin
	}
	defer syscall.Close(null)
	stdin, _ := moveAside(os.Stdin, syscall.Stdin, null)
	return stdin
}

// readReady reads what a pipe from [os.Pipe] holds now, without waiting for more.
func readReady(pipe *os.File, p []byte) (n int) {
	withDescriptor(pipe, func(fd int) { n, _ = syscall.Read(fd, p) })
	return max(n, 0)
}

// withDescriptor calls use with the descriptor of f, unless f is closed. Unlike
// [os.File.Fd], it leaves f in non-blocking mode.
func withDescriptor(f *os.File, use func(fd int)) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { use(int(fd)) })
	}
}

// ioctl makes a request of a device, and reports whether it succeeded.
func ioctl(f *os.File, request uintptr, arg unsafe.Pointer) (ok bool) {
	withDescriptor(f, func(fd int) {
		_, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), request, uintptr(arg))
		ok = errno == 0
	})
	return ok
}

func brokenPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }
