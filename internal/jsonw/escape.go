package jsonw

import (
	"encoding/binary"
	"unicode/utf8"
)

// Unsafe reports whether r could move a terminal's cursor or reorder the text
// around it. Those are the control characters, Unicode's direction controls, and
// its line and paragraph separators. Output never holds one as it is.
func Unsafe(r rune) bool {
	switch {
	case r < 0xa0:
		return r < ' ' || r >= 0x7f
	case r < 0x2000:
		return r == 0x061c
	}
	return r == 0x200e || r == 0x200f || 0x2028 <= r && r <= 0x202e || 0x2066 <= r && r <= 0x2069
}

// appendEscape appends an unsafe character as \uXXXX.
func appendEscape(b []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	return append(b, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}

// Escape returns JSON with an escape for each [Unsafe] character that JSON itself
// allows in a string. No such character can stand anywhere else, so it also serves
// for other text that has them only inside strings with JSON's escapes.
func Escape(doc string) string {
	var out []byte
	copied := 0
	for i := skipPlain(doc, 0); i < len(doc); i = skipPlain(doc, i) {
		r, size := utf8.DecodeRuneInString(doc[i:])
		if Unsafe(r) {
			out = append(out, doc[copied:i]...)
			out = appendEscape(out, r)
			copied = i + size
		}
		i += size
	}
	if out == nil {
		return doc
	}
	return string(append(out, doc[copied:]...))
}

// skipPlain returns the index of the first byte from i on that is DEL or not ASCII,
// or len(s). Every result passes through it, so it tests eight bytes at a time.
func skipPlain(s string, i int) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(s); i += 8 {
		word := binary.LittleEndian.Uint64([]byte(s[i : i+8]))
		if (word|(word+ones))&highBits != 0 {
			break
		}
	}
	for i < len(s) && s[i] < 0x7f {
		i++
	}
	return i
}
