package toon

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/agcli-go/agcli/internal/quote"
)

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
		if quote.IsDigit(exponent[0]) {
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
