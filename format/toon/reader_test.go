package toon_test

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A reader is a strict TOON decoder for the fuzz target, which can't wait for
// Node on each input and needs numbers unrounded.
type reader struct {
	t    *testing.T
	rest string
}

const quoted = `"(?:[^"\\\n]|\\[\\"nrt]|\\u[0-9a-f]{4})*"`

var (
	keyToken    = regexp.MustCompile(`^(?:` + quoted + `|[A-Za-z_][\w.]*)`)
	memberStart = regexp.MustCompile(keyToken.String() + `[:\[]`)
	valueToken  = regexp.MustCompile(`^(?:` + quoted + `|-\d[\d.e+-]*|[^-# ,:"\\\[\]{}\n][^,:"\\\[\]{}\n]*)`)
	countToken  = regexp.MustCompile(`^\d+`)
)

func readTOON(t *testing.T, text string) (v any) {
	r := reader{t, text}
	require.False(t, strings.HasPrefix(text, "\ufeff"), "starts with a byte order mark")
	switch {
	case text == "\n":
		v = map[string]any{}
	case r.take("[]"):
		v = []any{}
	case r.take("["):
		v = r.counted(0, true)
	case memberStart.MatchString(text):
		v = r.members(0)
	default:
		v = r.primitive()
	}
	require.Equal(t, "\n", r.rest, "left over in %q", text)
	return v
}

func (r *reader) take(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *reader) expect(prefix string) {
	if !r.take(prefix) {
		r.t.Fatalf("want %q at %q", prefix, r.rest)
	}
}

func (r *reader) token(re *regexp.Regexp) string {
	token := re.FindString(r.rest)
	if token == "" {
		r.t.Fatalf("want %s at %q", re, r.rest)
	}
	r.rest = r.rest[len(token):]
	return token
}

func line(depth int) string { return "\n" + strings.Repeat("  ", depth) }

// nextLine moves to the next line if there is one at this depth.
func (r *reader) nextLine(depth int) bool { return r.rest != "\n" && r.take(line(depth)) }

func (r *reader) unquote(token string) string {
	if token[0] == '"' {
		require.NoError(r.t, json.Unmarshal([]byte(token), &token))
	}
	return token
}

func (r *reader) key() string { return r.unquote(r.token(keyToken)) }

func (r *reader) primitive() any {
	switch token := r.token(valueToken); {
	case token == "null":
		return nil
	case token == "true" || token == "false":
		return token == "true"
	case numberParts.MatchString(token):
		return exactly(token)
	default:
		return r.unquote(strings.TrimRight(token, " "))
	}
}

func (r *reader) members(depth int) map[string]any {
	m := map[string]any{}
	for more := true; more; more = r.nextLine(depth) {
		switch key := r.key(); {
		case r.take("["):
			m[key] = r.counted(depth, true)
		case r.take(": []"):
			m[key] = []any{}
		case r.take(": "):
			m[key] = r.primitive()
		default:
			r.expect(":")
			m[key] = map[string]any{}
			if r.nextLine(depth + 1) {
				m[key] = r.members(depth + 1)
			}
		}
	}
	return m
}

// counted reads a header from after its opening bracket, and what it announces.
func (r *reader) counted(depth int, mayBeTable bool) any {
	n, err := strconv.Atoi(r.token(countToken))
	require.NoError(r.t, err)
	items := make([]any, n)
	switch {
	case mayBeTable && r.take(":]{"):
		row, entries := r.fields(), map[string]any{}
		r.expect(":")
		for range n {
			r.expect(line(depth + 1))
			key := r.key()
			r.expect(": ")
			entries[key] = row()
		}
		return entries
	case mayBeTable && r.take("]{"):
		row := r.fields()
		r.expect(":")
		for i := range items {
			r.expect(line(depth + 1))
			items[i] = row()
		}
	case r.take("]: "):
		for i := range items {
			if i > 0 {
				r.expect(",")
			}
			items[i] = r.primitive()
		}
	default:
		r.expect("]:")
		for i := range items {
			r.expect(line(depth+1) + "-")
			items[i] = r.item(depth + 1)
		}
	}
	return items
}

func (r *reader) item(depth int) any {
	switch {
	case !r.take(" "):
		return map[string]any{}
	case r.take("["):
		return r.counted(depth, false)
	case memberStart.MatchString(r.rest):
		return r.members(depth + 1)
	default:
		return r.primitive()
	}
}

// fields reads a header's fields, and returns a function that reads one row.
func (r *reader) fields() func() any {
	var (
		keys  []string
		cells []func() any
	)
	for more := true; more; more = r.take(",") {
		keys = append(keys, r.key())
		cell := r.primitive
		if r.take("{") {
			cell = r.fields()
		}
		cells = append(cells, cell)
	}
	r.expect("}")
	return func() any {
		row := map[string]any{}
		for i, key := range keys {
			if i > 0 {
				r.expect(",")
			}
			row[key] = cells[i]()
		}
		return row
	}
}
