package quote

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// Command escapes the unsafe characters of a command line so that bash and zsh still
// read it as the same words. Any such character in one stands between single quotes.
func Command(s string) string {
	return ReplaceUnsafe(s, func(r rune) string {
		quoted := []byte(`'$'`)
		for _, b := range []byte(string(r)) {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		}
		return string(quoted) + `''`
	})
}

// ReplaceUnsafe returns s with each [jsonw.Unsafe] character replaced.
func ReplaceUnsafe(s string, with func(rune) string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, jsonw.Unsafe) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if jsonw.Unsafe(r) {
			b.WriteString(with(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
