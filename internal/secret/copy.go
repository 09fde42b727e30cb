package secret

import (
	"io"
	"slices"
)

// CopyLog copies a log from r to w in constant memory, masked as by [Mask.LogLine],
// and reports whether that changed it.
func (m Mask) CopyLog(w io.Writer, r io.Reader) (changed bool, err error) {
	return copyMasked(w, r, m.Lookahead(), m.findInLog)
}

// CopyMultiline is CopyLog for the secrets of more than one line alone, which no
// single line shows whole. It is enough for a reader that masks the lines it keeps.
func (m Mask) CopyMultiline(w io.Writer, r io.Reader) (changed bool, err error) {
	var multiline Mask
	for _, n := range m.needles {
		if n.reach == everywhere && skipTo(n.text, 0, "\n") < len(n.text)-1 {
			multiline.needles = append(multiline.needles, n)
		}
	}
	if multiline.Empty() {
		_, err := io.CopyBuffer(w, struct{ io.Reader }{r}, make([]byte, chunkSize))
		return false, err
	}
	return copyMasked(w, r, multiline.Lookahead(), func(text string) []span { return multiline.findCertain(nil, text, "") })
}

const chunkSize = 256 << 10

// copyMasked copies r to w with the places that find returns replaced. It shows find
// each byte with margin bytes before and after it.
func copyMasked(w io.Writer, r io.Reader, margin int, find func(string) []span) (changed bool, err error) {
	buf := make([]byte, chunkSize+4*margin)
	held, written := 0, 0 // Of the bytes held, the first are written already, and kept as context.
	for {
		n, readErr := r.Read(buf[held:])
		held += n
		if readErr == nil && held < min(len(buf), 8*margin) {
			continue // Small reads would search the margins over and over.
		}
		text, end := string(buf[:held]), held
		if readErr == nil {
			end = max(written, held-margin)
		}
		found, end := upTo(merge(find(text)), end)
		found = slices.DeleteFunc(found, func(at span) bool { return at.end <= written })
		for i := range found {
			found[i] = span{start: max(0, found[i].start-written), end: found[i].end - written}
		}
		out := buf[written:end]
		if len(found) > 0 {
			changed = true
			out = []byte(replace(text[written:end], found))
		}
		if _, err := w.Write(out); err != nil {
			return changed, err
		}
		if readErr == io.EOF {
			return changed, nil
		} else if readErr != nil {
			return changed, readErr
		}
		written = min(end, margin)
		held = copy(buf, buf[end-written:held])
	}
}
