package lines

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// PathOf returns the path by which someone else can read all that r has to give,
// or "". It has one if it is a regular file that is open at its start.
func PathOf(r io.Reader) string {
	f, ok := r.(*os.File)
	if !ok {
		return ""
	}
	path, pathErr := filepath.Abs(f.Name())
	opened, statErr := f.Stat()
	named, nameErr := os.Stat(path)
	offset, seekErr := f.Seek(0, io.SeekCurrent)
	if errors.Join(pathErr, statErr, nameErr, seekErr) != nil {
		return ""
	}
	if !opened.Mode().IsRegular() || offset != 0 || !os.SameFile(opened, named) {
		return ""
	}
	for _, perProcess := range [...]string{"/dev/std", "/dev/fd/", "/proc/"} {
		if strings.HasPrefix(path, perProcess) {
			return ""
		}
	}
	return path
}

// WithContext returns a reader that fails once ctx has ended.
func WithContext(ctx context.Context, r io.Reader) io.Reader { return contextReader{ctx, r} }

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
