package lines

import (
	"bytes"
	"io"
	"strings"
)

// MaxJudged is how much of a line a [Filter] looks at.
const MaxJudged = 1 << 20

// A Filter is a writer that passes on only some lines, in bounded memory.
type Filter struct {
	// Keep judges a line, which it gets without its end. It must not keep the text.
	Keep func(line string) bool
	W    io.Writer
	// Overlong counts the lines that were judged by their first MaxJudged bytes alone.
	Overlong int

	line    []byte
	started bool // a line was judged before
	// inRest says that the current line has been judged, and keepRest how.
	inRest, keepRest bool
}

func (f *Filter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if err := f.writePart(part, part[len(part)-1] == '\n'); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// writePart takes a line, or a piece of one.
func (f *Filter) writePart(part []byte, endsLine bool) (err error) {
	if f.inRest {
		f.inRest = !endsLine
		if f.keepRest {
			_, err = f.W.Write(part)
		}
		return err
	}
	f.line = append(f.line, part...)
	if !endsLine && len(f.line) < MaxJudged {
		return nil
	}
	if !endsLine {
		f.Overlong++
		f.inRest = true
	}
	return f.Flush()
}

// Flush judges what is held of the current line. It is needed after the last write.
func (f *Filter) Flush() (err error) {
	if len(f.line) == 0 {
		return nil
	}
	text := strings.TrimSuffix(strings.TrimSuffix(string(f.line), "\n"), "\r")
	if !f.started {
		text = strings.TrimPrefix(text, "\uFEFF")
		f.started = true
	}
	f.keepRest = f.Keep(text)
	if f.keepRest {
		_, err = f.W.Write(f.line)
	}
	f.line = f.line[:0]
	return err
}
