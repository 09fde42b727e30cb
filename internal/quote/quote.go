// Package quote decides how the formats quote and escape text. For keys and strings
// it follows TOON, and section numbers are those of version 4 of its specification.
package quote

import (
	"bytes"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// Append writes s in quotes. The escapes of §7.1 are JSON's without \b, \f
// and \/, none of which jsonw writes.
func Append(out, s []byte) []byte { return jsonw.AppendString(out, string(s)) }

// AppendKey quotes any key but an identifier, which may hold dots (§7.3).
func AppendKey(out, key []byte) []byte {
	plain := len(key) > 0 && !IsDigit(key[0]) && key[0] != '.'
	for _, c := range key {
		plain = plain && ('a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || IsDigit(c) || c == '_' || c == '.')
	}
	if plain {
		return append(out, key...)
	}
	return Append(out, key)
}

// Needed reports whether a bare s would be read as something else (§7.2),
// or has a character that must be escaped.
func Needed(s []byte, delimiter byte) bool {
	switch string(s) {
	case "", "true", "false", "null":
		return true
	}
	if s[0] == '-' || s[0] == '#' || s[0] == ' ' || s[len(s)-1] == ' ' {
		return true
	}
	isASCII := true
	for _, c := range s {
		if c > '~' {
			isASCII = false
		} else if structural[c] || c == delimiter {
			return true
		}
	}
	if !isASCII {
		return bytes.ContainsFunc(s, jsonw.Unsafe)
	}
	return Numeric(s)
}

// structural marks the ASCII characters that no bare string may hold.
var structural = [128]bool{
	// The 32 control characters.
	true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true,
	true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true,
	':': true, '"': true, '\\': true, '[': true, ']': true, '{': true, '}': true,
}

// Numeric reports whether s matches [+-]?\d+(\.\d+)?([eE][+-]?\d+)?.
func Numeric(s []byte) bool {
	s, ok := skipDigits(skipSign(s))
	if ok && len(s) > 0 && s[0] == '.' {
		s, ok = skipDigits(s[1:])
	}
	if ok && len(s) > 0 && (s[0] == 'e' || s[0] == 'E') {
		s, ok = skipDigits(skipSign(s[1:]))
	}
	return ok && len(s) == 0
}

func skipSign(s []byte) []byte {
	if len(s) > 0 && (s[0] == '+' || s[0] == '-') {
		return s[1:]
	}
	return s
}

func skipDigits(s []byte) (rest []byte, found bool) {
	n := 0
	for n < len(s) && IsDigit(s[n]) {
		n++
	}
	return s[n:], n > 0
}

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }
