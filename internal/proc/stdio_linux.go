package proc

import (
	"os"
	"syscall"
	"unsafe"
)

// These requests get and set a terminal's modes.
const getModes, setModes = syscall.TCGETS, syscall.TCSETS

func dup2(from, to int) error { return syscall.Dup3(from, to, 0) }

// WatchReader calls gone when the reader of the pipe f closes it, so that an
// idle stream need not wait for its next write to find out.
func WatchReader(f *os.File, gone func()) {
	if info, err := f.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return
	}
	fds := []pollFD{pollFor(f, 0)}
	poll(fds, nil)
	if fds[0].happened&pollErr != 0 {
		gone()
	}
}

// A pollFD is the kernel's struct pollfd.
type pollFD struct {
	fd               int32
	wanted, happened int16
}

const (
	pollIn  = 0x1 // there is something to read
	pollErr = 0x8 // a pipe has lost its reader, which is reported without being asked for
)

func pollFor(f *os.File, events int16) pollFD {
	p := pollFD{fd: -1, wanted: events}
	withDescriptor(f, func(fd int) { p.fd = int32(fd) })
	return p
}

// poll waits until something happens to one of fds. A nil limit is none.
func poll(fds []pollFD, limit *syscall.Timespec) {
	for errno := syscall.EINTR; errno == syscall.EINTR; {
		_, _, errno = syscall.Syscall6(syscall.SYS_PPOLL,
			uintptr(unsafe.Pointer(&fds[0])), uintptr(len(fds)), uintptr(unsafe.Pointer(limit)), 0, 0, 0)
	}
}
