// Package shell writes and reads command lines in POSIX shell syntax.
package shell

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Join returns a line that a shell splits back into words.
func Join(words []string) string {
	var room [128]byte
	line := room[:0]
	for i, w := range words {
		if i > 0 {
			line = append(line, ' ')
		}
		line = append(line, Quote(w)...)
	}
	return string(line)
}

// Quote returns word as a shell must see it. The result is always UTF-8: other
// bytes are written with printf.
func Quote(word string) string {
	if plain(word) {
		return word
	}
	var b strings.Builder
	b.WriteByte('\'')
	for i, r := range word {
		switch {
		case r == '\'':
			b.WriteString(`'\''`)
		case r == utf8.RuneError && !strings.HasPrefix(word[i:], "\uFFFD"):
			fmt.Fprintf(&b, `'"$(printf '\%03o')"'`, word[i])
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('\'')
	return b.String()
}

func plain(word string) bool {
	for i := range len(word) {
		switch c := word[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9':
		case c == '=' && i > 0: // zsh expands a leading =
		case strings.IndexByte("-_./:,+@%", c) < 0:
			return false
		}
	}
	return word != ""
}

// Split returns the words of the first command in line, honouring quotes and
// backslashes. Nothing is expanded. rest is what an unquoted operator such as |
// or > begins.
func Split(line string) (words []string, rest string, err error) {
	var word []byte
	var quote byte
	open := false
	for i := 0; i < len(line) && rest == ""; i++ {
		c := line[i]
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && quote != '\'' && i+1 < len(line) && (quote == 0 || strings.IndexByte("$`\"\\\n", line[i+1]) >= 0):
			if i++; line[i] != '\n' {
				word, open = append(word, line[i]), true
			}
		case quote != 0:
			word = append(word, c)
		case c == '\'' || c == '"':
			quote, open = c, true
		case (c == '<' || c == '>') && len(word) == 1 && '0' <= word[0] && word[0] <= '9' && line[i-1] == word[0]: // as in 2>log
			rest = line[i-1:]
			open = false
		case strings.IndexByte("|&;<>", c) >= 0, c == '#' && !open:
			rest = line[i:]
		case strings.IndexByte(" \t\r\n", c) < 0:
			word, open = append(word, c), true
		case open:
			words, word, open = append(words, string(word)), word[:0], false
		}
	}
	if quote != 0 {
		return nil, "", errors.New("a quote is never closed")
	}
	if open {
		words = append(words, string(word))
	}
	return words, rest, nil
}
