package proc

import (
	"errors"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/agcli-go/agcli/internal/await"
)

// ErrStalled is the failure of a [CheckedWriter] whose write was given up on.
var ErrStalled = errors.New("its reader has stopped reading")

// A CheckedWriter remembers the first write that failed, so that output is never
// lost in silence, whoever wrote it. Every later write fails the same way.
type CheckedWriter struct {
	W io.Writer
	// Writes counts the writes. It is required.
	Writes *await.Writes
	// OnFailure is told of the failure. It may be nil.
	OnFailure func(error)

	failure atomic.Pointer[error]
}

func (w *CheckedWriter) Write(p []byte) (int, error) {
	if err := w.Err(); err != nil {
		return 0, err
	}
	w.Writes.Begin()
	n, err := w.W.Write(p)
	w.Writes.Done()
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	if err != nil {
		w.Fail(err)
	}
	return n, err
}

// Fail records a failure that was noticed without a write.
func (w *CheckedWriter) Fail(err error) {
	if w.failure.CompareAndSwap(nil, &err) && w.OnFailure != nil {
		w.OnFailure(err)
	}
}

// Err returns the first failure, or nil.
func (w *CheckedWriter) Err() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	if w.Writes.Stalled() {
		return ErrStalled
	}
	return nil
}

// Stat lets a raw handler find out what its output is.
func (w *CheckedWriter) Stat() (fs.FileInfo, error) { return stat(w.W) }

func stat(stream any) (fs.FileInfo, error) {
	if file, ok := stream.(interface{ Stat() (fs.FileInfo, error) }); ok {
		return file.Stat()
	}
	return nil, errors.ErrUnsupported
}

// IsTerminal reports whether a reader or writer is a terminal or another device.
func IsTerminal(stream any) bool {
	info, err := stat(stream)
	return err == nil && info.Mode()&fs.ModeCharDevice != 0
}

// HoldsInput reports whether a reader is a pipe, or a file or buffer that is not empty.
func HoldsInput(r io.Reader) bool {
	if buffer, ok := r.(interface{ Len() int }); ok {
		return buffer.Len() > 0
	}
	info, err := stat(r)
	return err == nil && (info.Mode()&fs.ModeNamedPipe != 0 || info.Mode().IsRegular() && info.Size() > 0)
}

// ReaderGone reports whether a write failed because nobody reads the pipe any more.
func ReaderGone(err error) bool { return errors.Is(err, io.ErrClosedPipe) || brokenPipe(err) }

// maxCapture is the most that a Capture holds.
const maxCapture = 16 << 20

// A Capture holds what is written to it, and refuses more than 16 MiB. Many
// goroutines may write at once.
type Capture struct {
	// OnOverflow is called when a write is refused. It may be nil.
	OnOverflow func()

	mu         sync.Mutex
	data       []byte
	overflowed bool
}

func (c *Capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := min(len(p), maxCapture-len(c.data))
	c.data = append(c.data, p[:n]...)
	if n < len(p) {
		c.overflowed = true
		if c.OnOverflow != nil {
			c.OnOverflow()
		}
		return n, errors.New("more than 16 MiB of output")
	}
	return n, nil
}

// Text returns what was written, and whether more was refused.
func (c *Capture) Text() (text string, overflowed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.data), c.overflowed
}
