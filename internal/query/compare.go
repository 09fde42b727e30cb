package query

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/schema"
)

// A class is a set of values that can be compared with each other. In a sort, the
// classes come in this order.
type class uint8

const (
	number class = iota
	duration
	instant
	plainText
	absent
)

// A scalar is a value that is ready to be compared.
type scalar struct {
	class class
	text  string
	// rough orders two values of a class, unless it is the same for both.
	rough float64
}

// scalarOf reads a row's number, or its string, which may hold a time, a duration or
// a number. Many APIs write prices and large integers as strings.
func scalarOf(text string, isString bool) scalar {
	if !isString || isDecimal(text) {
		rough, _ := strconv.ParseFloat(text, 64) // One that is too large becomes infinite.
		return scalar{number, text, rough}
	}
	if startsWithYear(text) {
		if t, err := schema.ParseTime(text); err == nil {
			return scalar{instant, text, float64(t.Unix())}
		}
	}
	if text != "" && isDigit(text[0]) && strings.ContainsAny(text[len(text)-1:], "smhdw") {
		if d, err := schema.ParseDuration(text); err == nil {
			return scalar{duration, text, float64(d)}
		}
	}
	return scalar{class: plainText, text: text}
}

// literal reads the value that a caller wrote in a condition.
func literal(text string) scalar {
	isNumber := text != "" && (text[0] == '-' || isDigit(text[0])) && isDigit(text[len(text)-1]) && json.Valid([]byte(text))
	return scalarOf(text, !isNumber)
}

// sortKey reads the first of a field's values in a row.
func sortKey(values []string) scalar {
	if len(values) == 0 || values[0] == "null" {
		return scalar{class: absent}
	}
	raw := values[0]
	return scalarOf(jsonw.Text(raw), raw[0] != '-' && !isDigit(raw[0]))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func allDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return text != ""
}

func isDecimal(text string) bool {
	whole, fraction, hasPoint := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return allDigits(whole) && (!hasPoint || allDigits(fraction))
}

func startsWithYear(text string) bool { return len(text) > 4 && text[4] == '-' && allDigits(text[:4]) }

// compareWithLiteral orders a row's value and a caller's, if that has a meaning.
func compareWithLiteral(value, wanted scalar) (order int, comparable bool) {
	// A time compares as text with the start of one, such as 2026 or 2026-01.
	startOfTime := value.class == instant && (startsWithYear(wanted.text) || len(wanted.text) == 4 && allDigits(wanted.text))
	switch {
	case value.class == wanted.class:
		return compare(value, wanted), true
	case value.class == plainText || startOfTime:
		return strings.Compare(value.text, wanted.text), true
	}
	return 0, false
}

// compare orders any two values exactly.
func compare(a, b scalar) int {
	if order := cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(a.rough, b.rough)); order != 0 || a.text == b.text {
		return order
	}
	switch a.class {
	case number:
		return compareDecimals(a.text, b.text)
	case instant:
		x, _ := schema.ParseTime(a.text)
		y, _ := schema.ParseTime(b.text)
		return x.Compare(y)
	case duration:
		x, _ := schema.ParseDuration(a.text)
		y, _ := schema.ParseDuration(b.text)
		return cmp.Compare(x, y)
	}
	return strings.Compare(a.text, b.text)
}

// compareDecimals orders two numbers by their digits, so that none is rounded.
func compareDecimals(a, b string) int {
	signA, pointA, digitsA := normalize(a)
	signB, pointB, digitsB := normalize(b)
	if signA != signB {
		return cmp.Compare(signA, signB)
	}
	return signA * cmp.Or(cmp.Compare(pointA, pointB), strings.Compare(digitsA, digitsB))
}

// normalize writes a number as sign × 0.digits × 10^point, with no zero at either end of digits.
func normalize(text string) (sign int, point int64, digits string) {
	text, negative := strings.CutPrefix(text, "-")
	mantissa, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	shift, _ := strconv.ParseInt(exponent, 10, 32) // Beyond that range it takes the nearest end.
	digits = strings.TrimLeft(whole+fraction, "0")
	point = int64(len(digits)-len(fraction)) + shift
	digits = strings.TrimRight(digits, "0")
	switch {
	case digits == "":
		return 0, 0, ""
	case negative:
		return -1, point, digits
	}
	return 1, point, digits
}
