package proc

import (
	"os"
	"syscall"
	"unsafe"
)

func dup2(from, to int) error { return syscall.Dup3(from, to, 0) }

// WatchReader calls gone when the reader of the pipe f closes it, so that an
// idle stream need not wait for its next write to find out.
func WatchReader(f *os.File, gone func()) {
	conn, err := f.SyscallConn()
	if info, statErr := f.Stat(); err != nil || statErr != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return
	}
	const pollErr = 0x8 // reported without being asked for
	var poll struct {
		fd              int32
		events, revents int16
	}
	_ = conn.Control(func(fd uintptr) { poll.fd = int32(fd) })
	for errno := syscall.EINTR; errno == syscall.EINTR; {
		_, _, errno = syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&poll)), 1, 0, 0, 0, 0)
	}
	if poll.revents&pollErr != 0 {
		gone()
	}
}
