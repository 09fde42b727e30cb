package proc

import (
	"bytes"
	"strings"
	"sync"
)

// tailSize is how much a Tail keeps at least.
const tailSize = 64 << 10

// A Tail holds the end of what is written to it, in constant memory.
type Tail struct {
	mu      sync.Mutex
	data    []byte
	dropped bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	if len(t.data) > 2*tailSize {
		t.data = append(t.data[:0], t.data[len(t.data)-tailSize:]...)
		t.dropped = true
	}
	return len(p), nil
}

// LastWords returns the end of what was written, short enough for a message. It is
// masked before it is cut, so that no half of a secret is left.
func (t *Tail) LastWords(mask func(string) string) string {
	const size = 2000
	text := strings.TrimSpace(mask(t.text()))
	if len(text) > size {
		text = "…" + strings.ToValidUTF8(text[len(text)-size:], "")
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// text returns what is held, without a first word that has lost its start.
func (t *Tail) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.dropped {
		return string(t.data)
	}
	return string(t.data[bytes.IndexAny(t.data, " \n")+1:])
}
