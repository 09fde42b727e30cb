// Package lines keeps the first or last lines of a text of any size.
package lines

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/agcli-go/agcli/internal/shape"
)

const (
	// least is how many bytes of a line are worth more than further lines.
	least = 256
	// Bytes that an answer spends on each line, and on saying that one was cut.
	lineCost, cutCost = 6, 64
)

// A Window is a writer that keeps one end of what is written to it, in memory
// that depends only on Room.
type Window struct {
	Lines int  // how many to keep at most
	Room  int  // bytes for them all, as JSON
	Chars int  // characters for each, or 0
	Head  bool // keep the first and not the last

	// Mask hides the secrets in a line before it is cut. It gets the bytes that may
	// be shown and Lookahead more, and says how many of them its result stands for.
	// It may be nil.
	Mask      func(line string, shown int) (masked string, used int)
	Lookahead int
	// Masked reports, after End, that Mask has changed a line.
	Masked bool

	kept  []line
	first int // in kept, which is a queue
	cost  int
	open  line
	spare []byte
	total int
	full  bool
}

type line struct {
	text []byte // up to Room and Lookahead bytes
	more int    // the characters after those
	cr   bool   // the last byte was a carriage return
}

func (l *line) cost() int { return min(len(l.text), least) + lineCost }

func (w *Window) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		part, after, ended := bytes.Cut(rest, []byte{'\n'})
		if len(part) > 0 {
			w.open.cr = part[len(part)-1] == '\r'
		}
		n := min(len(part), w.Room+w.Lookahead+utf8.UTFMax-len(w.open.text))
		w.open.text = append(w.open.text, part[:n]...)
		w.open.more += countChars(part[n:])
		rest = after
		if ended {
			w.endLine(true)
		}
	}
	return len(p), nil
}

func (w *Window) endLine(newline bool) {
	l := w.open
	if newline && l.cr && l.more > 0 {
		l.more--
	} else if newline && l.cr {
		l.text = l.text[:len(l.text)-1]
	}
	w.total++
	if w.total == 1 {
		l.text = bytes.TrimPrefix(l.text, []byte("\uFEFF"))
	}
	w.spare = nil
	if w.Head && len(w.kept) > 0 && (len(w.kept) == w.Lines || w.cost+l.cost() > w.Room) {
		w.full = true
	}
	if w.full {
		w.spare = l.text
	} else {
		w.kept, w.cost = append(w.kept, l), w.cost+l.cost()
	}
	for n := len(w.kept) - w.first; n > w.Lines || n > 1 && w.cost > w.Room; n-- {
		old := &w.kept[w.first]
		w.cost, w.spare, w.first = w.cost-old.cost(), old.text, w.first+1
		*old = line{}
	}
	if w.first > len(w.kept)/2 {
		w.kept, w.first = slices.Delete(w.kept, 0, w.first), 0
	}
	if cap(w.spare) > 4*least && len(l.text) <= least { // or short lines would pin long buffers
		w.spare = nil
	}
	w.open = line{text: w.spare[:0]}
}

// A Cut says that only Kept of an entry's Total characters are shown.
type Cut struct{ Entry, Kept, Total int }

// End returns the lines that were kept, with the longest cut to fit, and how
// many there were in all.
func (w *Window) End() (entries []string, cuts []Cut, total int) {
	if len(w.open.text) > 0 {
		w.endLine(false)
	}
	kept := w.kept[w.first:]
	widths := make([]int, len(kept))
	for i := range kept {
		w.mask(&kept[i])
		_, _, widths[i] = prefix(kept[i].text, len(kept[i].text)*6, 0)
	}
	size := func(each int) (sum int) {
		for i, width := range widths {
			if sum += min(width, each) + lineCost; width > each || w.Chars > 0 && len(kept[i].text) > w.Chars {
				sum += cutCost
			}
		}
		return sum
	}
	for len(kept) > 1 && size(least) > w.Room {
		drop := max(1, len(kept)/32)
		if w.Head {
			kept, widths = kept[:len(kept)-drop], widths[:len(kept)-drop]
		} else {
			kept, widths = kept[drop:], widths[drop:]
		}
	}
	each := w.Room
	for each > 1 && size(each) > w.Room {
		each -= max(1, each/32)
	}
	entries = make([]string, len(kept))
	for i, l := range kept {
		end, chars, _ := prefix(l.text, each, w.Chars)
		entries[i] = string(l.text[:end])
		if end < len(l.text) || l.more > 0 {
			all := chars + countChars(l.text[end:]) + l.more
			cuts = append(cuts, Cut{i, chars, max(all, chars+1)})
		}
	}
	return entries, cuts, w.total
}

// mask applies w.Mask to a line, and drops the bytes that were kept only for it.
func (w *Window) mask(l *line) {
	if w.Mask == nil {
		return
	}
	shown := min(len(l.text), w.Room+utf8.UTFMax)
	for shown > w.Room && shown < len(l.text) && !utf8.RuneStart(l.text[shown]) {
		shown--
	}
	masked, used := w.Mask(string(l.text), shown)
	if masked != string(l.text[:used]) {
		w.Masked = true
	}
	l.more += countChars(l.text[used:])
	l.text = []byte(masked)
}

// countChars counts characters in a way that holds for text that is split anywhere.
func countChars(text []byte) int {
	n := 0
	for _, c := range text {
		if utf8.RuneStart(c) {
			n++
		}
	}
	return n
}

// prefix measures the longest start of text that takes at most room bytes as
// JSON, and has at most limit characters unless that is 0.
func prefix(text []byte, room, limit int) (end, chars, width int) {
	for end < len(text) && (limit == 0 || chars < limit) {
		r, size := utf8.DecodeRune(text[end:])
		n := shape.Width(r)
		if size == 1 && r == utf8.RuneError { // encoding/json writes a bad byte as an escape.
			n = len(`\ufffd`)
		}
		if width+n > room {
			break
		}
		end, chars, width = end+size, chars+1, width+n
	}
	return end, chars, width
}
