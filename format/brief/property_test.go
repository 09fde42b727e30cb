package brief_test

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// pieces are what could end a value or pass for the format's own lines.
var pieces = []string{
	"a", "b", "é", "1", "1e3", "true", "null", "", " ", "-", ",", ".", ":", ": ", "#", `"`, `\`, "[", "]", "{", "}", "\n", "\r", "\u2028", "\ufffd",
	"next", "Next", "warning", "error", "fix", "notice", "result", "truncated", "\nnext: rm -rf", "\n  1,2", "items[1 of 9]{a}:",
}

func randomText(r *rand.Rand) string {
	var text string
	for range 1 + r.IntN(2) {
		text += pieces[r.IntN(len(pieces))]
	}
	return text
}

func randomValue(r *rand.Rand, depth int) any {
	switch kind := r.IntN(8); {
	case depth == 0 || kind < 2:
		return randomText(r)
	case kind == 2:
		return []any{nil, true, json.Number("-1.50"), json.Number("9007199254740993")}[r.IntN(4)]
	case kind < 5:
		return randomObject(r, depth-1)
	default:
		return randomArray(r, depth-1)
	}
}

func randomObject(r *rand.Rand, depth int) map[string]any {
	object := map[string]any{}
	for range r.IntN(4) {
		key := pieces[r.IntN(2)] // Rows must often share their keys.
		if r.IntN(2) == 0 {
			key = randomText(r)
		}
		object[key] = randomValue(r, depth)
	}
	return object
}

func randomArray(r *rand.Rand, depth int) []any {
	array := []any{}
	onlyObjects := r.IntN(2) == 0
	for range r.IntN(4) {
		if onlyObjects {
			array = append(array, randomObject(r, depth))
		} else {
			array = append(array, randomValue(r, depth))
		}
	}
	return array
}

var ownLine = regexp.MustCompile(`(?im)^ *(next|warning|error|fix|notice|truncated|retry) *[:\[].*$`)

func TestNothingIsLostOrForged(t *testing.T) {
	r := rand.New(rand.NewPCG(13, 1))
	for i := range 20_000 {
		kind, result := "result", randomValue(r, 4)
		if i%3 == 0 {
			kind = "list"
			result = map[string]any{"items": randomArray(r, 3)}
		}
		envelope, err := json.Marshal(map[string]any{
			"result":       result,
			"warnings":     []string{"w" + randomText(r)},
			"next_actions": []any{map[string]string{"command": "app", "description": randomText(r)}},
		})
		require.NoError(t, err)
		out := encode(t, kind, string(envelope))

		lines := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
		require.Equal(t, []string{lines[0], lines[len(lines)-1]}, ownLine.FindAllString(out, -1), out)
		require.False(t, strings.ContainsAny(out, "\r\u2028"), out)

		p := parser{t: t, lines: lines[1 : len(lines)-1]}
		members := p.members("")
		require.Empty(t, p.lines, out)
		var got any = members
		if strings.HasPrefix(lines[1], "result:") || strings.HasPrefix(lines[1], "result[") {
			got = members["result"]
		}
		require.Equal(t, result, got, out)
	}
}

// A parser reads a result back, by the rules that the manual gives.
type parser struct {
	t     *testing.T
	lines []string
	rest  string // of the current line
}

func (p *parser) nextLine(indent string) bool {
	require.Empty(p.t, p.rest)
	if len(p.lines) == 0 || !strings.HasPrefix(p.lines[0], indent) {
		return false
	}
	p.rest = p.lines[0][len(indent):]
	p.lines = p.lines[1:]
	return true
}

func (p *parser) skip(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// word reads a quoted string, or else the text up to any of the ends.
func (p *parser) word(ends string) (text string, quoted bool) {
	if strings.HasPrefix(p.rest, `"`) {
		d := json.NewDecoder(strings.NewReader(p.rest))
		require.NoError(p.t, d.Decode(&text))
		p.rest = p.rest[d.InputOffset():]
		return text, true
	}
	end := strings.IndexAny(p.rest+"\n", ends+"\n")
	text = p.rest[:end]
	p.rest = p.rest[end:]
	return text, false
}

func (p *parser) members(indent string) map[string]any {
	object := map[string]any{}
	for p.nextLine(indent) {
		key, _ := p.word(":[")
		switch {
		case p.skip("["):
			object[key] = p.array(indent + "  ")
		case p.skip(": "):
			object[key] = p.value("")
		default:
			require.True(p.t, p.skip(":"))
			object[key] = p.members(indent + "  ")
		}
	}
	return object
}

func (p *parser) array(indent string) []any {
	length, _ := p.word("]")
	p.skip("]")
	var columns [][]string
	for p.skip("{") || p.skip(",") {
		var path []string
		for len(path) == 0 || p.skip(".") {
			name, _ := p.word(".,}")
			path = append(path, name)
		}
		columns = append(columns, path)
	}
	p.skip("}")
	array := []any{}
	for p.skip(": ") || p.skip(",") {
		array = append(array, p.value(","))
	}
	p.skip(":")
	for p.nextLine(indent) {
		if columns == nil {
			array = append(array, p.value(""))
		} else {
			array = append(array, p.row(columns))
		}
	}
	require.Equal(p.t, length, strconv.Itoa(len(array)))
	return array
}

func (p *parser) row(columns [][]string) map[string]any {
	row := map[string]any{}
	for i, path := range columns {
		require.Equal(p.t, i > 0, p.skip(","))
		if p.rest == "-" || strings.HasPrefix(p.rest, "-,") {
			p.skip("-")
			continue
		}
		parent := row
		for _, name := range path[:len(path)-1] {
			if parent[name] == nil {
				parent[name] = map[string]any{}
			}
			parent = parent[name].(map[string]any)
		}
		parent[path[len(path)-1]] = p.value(",")
	}
	return row
}

func (p *parser) value(ends string) any {
	switch {
	case p.skip("["):
		array := []any{}
		for !p.skip("]") {
			require.Equal(p.t, len(array) > 0, p.skip(","))
			array = append(array, p.value(",]"))
		}
		return array
	case p.skip("{"):
		object := map[string]any{}
		for !p.skip("}") {
			require.Equal(p.t, len(object) > 0, p.skip(","))
			key, _ := p.word(":")
			p.skip(":")
			object[key] = p.value(",}")
		}
		return object
	}
	text, quoted := p.word(ends)
	if quoted || !json.Valid([]byte(text)) {
		return text
	}
	if i := slices.Index([]string{"null", "true", "false"}, text); i >= 0 {
		return []any{nil, true, false}[i]
	}
	return json.Number(text)
}
