package main

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"time"
	"unicode/utf8"

	"github.com/agcli-go/agcli"
)

const (
	maxLine  = 16 << 10 // bytes of a line that are shown
	markSize = 1 << 10
)

// A tail turns what is added to one open file into events. It ignores their
// errors, because a failed write ends the call's context.
type tail struct {
	call   *agcli.Call
	file   *os.File
	info   fs.FileInfo
	active time.Time // when the file last grew, or lost its name

	offset int64  // of the next byte to read
	mark   []byte // the bytes before it; if they change, the file was truncated, even if it has grown back
	start  int64  // of the unfinished line
	line   []byte // its beginning
	old    int64  // the size of the file before it was watched
	hole   bool   // nothing but NULs was read since a truncation
}

// A place is the data of watch's named events.
type place struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
	Bytes  int64  `json:"bytes,omitempty"`
}

func openTail(c *agcli.Call, path string) (*tail, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		f.Close()
		return nil, err
	}
	return &tail{call: c, file: f, info: info, active: time.Now()}, nil
}

func (t *tail) close() {
	t.flush()
	t.file.Close()
}

// skipToEnd moves past the last line end, so that a line that is being written comes whole.
func (t *tail) skipToEnd(buf []byte) error {
	t.old = t.info.Size()
	for end := t.old; end > 0 && t.offset == 0; end -= int64(len(buf)) {
		from := max(0, end-int64(len(buf)))
		n, err := t.file.ReadAt(buf[:end-from], from)
		if err != nil && err != io.EOF {
			return err
		}
		if i := bytes.LastIndexByte(buf[:n], '\n') + 1; i > 0 {
			t.offset, t.mark = from+int64(i), bytes.Clone(buf[max(0, i-markSize):i])
		}
	}
	t.start = t.offset
	_, err := t.read(buf) // of the unfinished line, so that the mark reaches the end
	return err
}

// read takes in one buffer, and reports whether more is waiting.
func (t *tail) read(buf []byte) (busy bool, err error) {
	n, err := t.file.ReadAt(buf, t.offset-int64(len(t.mark)))
	if err != nil && err != io.EOF {
		return false, err
	}
	added, ok := bytes.CutPrefix(buf[:n], t.mark)
	if !ok {
		t.flush()
		_ = t.call.Event("truncated", place{Path: t.file.Name()})
		t.offset, t.mark, t.start, t.old, t.hole = 0, nil, 0, 0, true
		return t.read(buf)
	}
	t.mark = append(t.mark[:0], buf[max(0, n-markSize):n]...)
	if t.hole { // a writer that doesn't append goes on at its old offset
		text := bytes.TrimLeft(added, "\x00")
		t.offset += int64(len(added) - len(text))
		t.start, t.hole, added = t.offset, len(text) == 0, text
	}
	for part := range bytes.Lines(added) {
		t.active = time.Now()
		t.offset += int64(len(part))
		t.line = append(t.line, part[:min(len(part), maxLine+utf8.UTFMax-len(t.line))]...)
		if part[len(part)-1] == '\n' {
			t.flush()
		}
	}
	return n == len(buf), nil
}

// abandon stops in the middle of the file. It announces the bytes up to size that
// were not shown, with those of the unfinished line.
func (t *tail) abandon(size int64) {
	t.line = t.line[:0]
	if unread := size - t.start; unread > 0 {
		_ = t.call.Event("unread", place{t.file.Name(), t.start, unread})
		t.call.Warn("%d bytes of %s from offset %d on were not shown", unread, t.file.Name(), t.start)
	}
}

// flush ends the line, and emits it if any of it is new.
func (t *tail) flush() {
	line, where := t.line, place{t.file.Name(), t.start, t.offset - t.start}
	t.line, t.start = t.line[:0], t.offset
	if len(line) == 0 || t.offset <= t.old {
		return
	}
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	end := min(len(line), maxLine)
	for end < len(line) && end > maxLine-utf8.UTFMax && !utf8.RuneStart(line[end]) {
		end--
	}
	text := line[:end]
	if where.Offset == 0 {
		text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	}
	_ = t.call.Log("info", string(text))
	if end < len(line) {
		_ = t.call.Event("cut", where)
	}
}
