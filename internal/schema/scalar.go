package schema

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/nearest"
)

// ParseBool reads the spellings of a boolean, in any letter case.
func ParseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "1", "yes", "on":
		return true, true
	case "false", "0", "no", "off":
		return false, true
	}
	return false, false
}

func (r *Reader) scalar(n *Node, text string, at Place) string {
	raw, ok := n.canonical(text)
	switch {
	case len(n.Choices) > 0 && !slices.Contains(n.Choices, raw):
		choices := n.ChoiceTexts()
		return r.fail(at, "must be one of "+strings.Join(choices, ", "), Quote(text), nearest.Of(text, choices))
	case !ok, n.Min != "" && n.compare(raw, n.Min) < 0, n.Max != "" && n.compare(raw, n.Max) > 0:
		return r.fail(at, "must be "+n.describe(), Quote(text), "")
	case !n.Text.admits(text):
		return r.fail(at, n.Text.brokenBy(text), Quote(text), "")
	case n.Check != nil:
		return r.checked(n, raw, Quote(text), at)
	}
	return raw
}

// mapKey returns a map's key in canonical form, or as it is if it is not valid.
func (r *Reader) mapKey(n *Node, key string, at Place) string {
	before := len(r.Problems)
	raw := r.scalar(n, key, at)
	if len(r.Problems) > before {
		return key
	}
	return jsonw.Text(raw)
}

// ChoiceTexts returns the choices as they are typed.
func (n *Node) ChoiceTexts() (texts []string) {
	for _, raw := range n.Choices {
		texts = append(texts, jsonw.Text(raw))
	}
	return texts
}

// canonical returns text as JSON of n's kind.
func (n *Node) canonical(text string) (string, bool) {
	bits := cmp.Or(n.Bits, 64)
	ok := true
	switch n.Kind {
	case Boolean:
		v, ok := ParseBool(text)
		return strconv.FormatBool(v), ok
	case Integer:
		if n.Unsigned {
			v, err := strconv.ParseUint(strings.TrimPrefix(text, "+"), 10, bits)
			return strconv.FormatUint(v, 10), err == nil
		}
		v, err := strconv.ParseInt(text, 10, bits)
		return strconv.FormatInt(v, 10), err == nil
	case Number:
		v, err := strconv.ParseFloat(text, bits)
		mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
		if err != nil || strings.Trim(text, "0123456789+-.eE") != "" || v == 0 && strings.ContainsAny(mantissa, "123456789") {
			return "", false
		}
		if len(n.Choices) > 0 || !json.Valid([]byte(text)) { // such as .5 or 010
			text = strconv.FormatFloat(v, 'g', -1, bits)
		}
		return text, true
	case Duration:
		text, ok = canonicalDuration(text)
	case Time:
		text, ok = canonicalTime(text)
	}
	return jsonw.String(text), ok
}

// compare orders two canonical values.
func (n *Node) compare(a, b string) int {
	switch n.Kind {
	case Integer:
		x, y := a[0] == '-', b[0] == '-'
		order := cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
		switch {
		case x && y:
			return -order
		case x:
			return -1
		case y:
			return 1
		}
		return order
	case Duration:
		x, _ := time.ParseDuration(jsonw.Text(a))
		y, _ := time.ParseDuration(jsonw.Text(b))
		return cmp.Compare(x, y)
	case Time:
		x, _ := time.Parse(time.RFC3339, jsonw.Text(a))
		y, _ := time.Parse(time.RFC3339, jsonw.Text(b))
		return x.Compare(y)
	}
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	return cmp.Compare(x, y)
}

// Bounds returns the least and greatest value as JSON, or "" where only the
// size of a 64-bit number limits it.
func (n *Node) Bounds() (low, high string) {
	if n.Kind == Integer && n.Unsigned {
		low = "0"
	}
	if n.Kind == Integer && n.Bits > 0 && n.Bits < 64 {
		if high = strconv.FormatUint(math.MaxUint64>>(64-n.Bits), 10); !n.Unsigned {
			low, high = strconv.FormatInt(-1<<(n.Bits-1), 10), strconv.FormatInt(1<<(n.Bits-1)-1, 10)
		}
	}
	return cmp.Or(n.Min, low), cmp.Or(n.Max, high)
}

// describe completes "must be …".
func (n *Node) describe() string {
	what := [...]string{
		String: "a string", Boolean: "true or false", Integer: "a decimal integer", Number: "a finite number",
		Duration: "a duration such as 30s, 1h30m or 7d", Time: "a time such as 2026-01-31 or 2026-01-31T12:00:00Z",
		Array: "a JSON array", Object: "a JSON object", Any: "JSON",
	}[n.Kind]
	low, high := n.Bounds()
	switch low, high = jsonw.Text(low), jsonw.Text(high); {
	case low != "" && high != "":
		return what + ", from " + low + " to " + high
	case low != "":
		return what + ", at least " + low
	case high != "":
		return what + ", at most " + high
	case n.Kind == Integer:
		return what + " of at most 64 bits"
	}
	return what
}
