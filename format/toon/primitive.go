package toon

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/agcli-go/agcli/internal/jsonw"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// appendKey quotes any key but an identifier, which may hold dots (§7.3).
func appendKey(out, key []byte) []byte {
	plain := len(key) > 0 && !isDigit(key[0]) && key[0] != '.'
	for _, c := range key {
		plain = plain && ('a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || isDigit(c) || c == '_' || c == '.')
	}
	if plain {
		return append(out, key...)
	}
	return appendQuoted(out, key)
}

// needsQuotes reports whether a bare s would be read as something else (§7.2),
// or has a character that must be escaped.
func needsQuotes(s []byte, delimiter byte) bool {
	switch string(s) {
	case "", "true", "false", "null":
		return true
	}
	if s[0] == '-' || s[0] == '#' || s[0] == ' ' || s[len(s)-1] == ' ' {
		return true
	}
	for _, r := range string(s) {
		if r <= '~' && (structural[r] || byte(r) == delimiter) || r > '~' && jsonw.Unsafe(r) {
			return true
		}
	}
	return numeric(s)
}

// structural marks the ASCII characters that no bare string may hold.
var structural = [128]bool{
	// The 32 control characters.
	true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true,
	true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true,
	':': true, '"': true, '\\': true, '[': true, ']': true, '{': true, '}': true,
}

// numeric reports whether s matches [+-]?\d+(\.\d+)?([eE][+-]?\d+)?.
func numeric(s []byte) bool {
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
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return s[n:], n > 0
}

// appendQuoted writes s in quotes. The escapes of §7.1 are JSON's without \b, \f
// and \/, none of which jsonw writes.
func appendQuoted(out, s []byte) []byte { return jsonw.AppendString(out, string(s)) }

// appendNumber writes a JSON number in canonical form (§2). It moves digits and
// never converts to a float, so nothing is rounded.
func appendNumber(out, s []byte) []byte {
	var exponent []byte
	fractional := false
	for i, c := range s {
		if c == 'e' || c == 'E' {
			s, exponent = s[:i], s[i+1:]
			break
		}
		fractional = fractional || c == '.'
	}
	if fractional {
		s = bytes.TrimSuffix(bytes.TrimRight(s, "0"), []byte("."))
	}
	switch {
	case string(s) == "0" || string(s) == "-0":
		return append(out, '0')
	case len(exponent) == 0:
		return append(out, s...)
	default:
		return appendScaled(out, string(s), string(exponent))
	}
}

// appendScaled writes a mantissa other than zero, times ten to the exponent.
// From 1e-6 up to 1e21 the canonical form has no exponent. Outside that range it
// stays, or a few bytes could stand for any number of zeros.
func appendScaled(out []byte, mantissa, exponent string) []byte {
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	if negative {
		out = append(out, '-')
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	shift, err := strconv.ParseInt(exponent, 10, 32)
	point := int64(len(digits)-len(fraction)) + shift // how many digits precede the point
	digits = strings.TrimRight(digits, "0")

	switch n := int(point); {
	case err != nil || point <= -6 || point > 21:
		out = append(append(out, mantissa...), 'e')
		if isDigit(exponent[0]) {
			out = append(out, '+')
		}
		return append(out, exponent...)
	case n <= 0:
		return append(out, "0."+strings.Repeat("0", -n)+digits...)
	case n < len(digits):
		return append(out, digits[:n]+"."+digits[n:]...)
	default:
		return append(out, digits+strings.Repeat("0", n-len(digits))...)
	}
}
