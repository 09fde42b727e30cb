package toon_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/testenv"
)

// The reference decoder is strict by default: it checks counts and indentation.
const referenceDecoder = `
import { readFileSync } from "node:fs";
import { decode } from "@toon-format/toon";
const read = (text) => { try { return decode(text) } catch (e) { return "refused: " + e.message } };
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(read)));
`

func TestReferenceDecoderReadsItBack(t *testing.T) {
	dir := testenv.Peers(t, "@toon-format/toon")
	g := generator{rand.New(rand.NewPCG(1, 2))}
	docs := []string{strings.Repeat(`{"a":[`, 130) + "1" + strings.Repeat("]}", 130)}
	for range 3000 {
		docs = append(docs, g.object(g.keys(), func(string) string { return g.value(3) }))
	}
	texts := make([]string, len(docs))
	for i, doc := range docs {
		texts[i] = encode(t, doc)
		checkEncoding(t, []byte(doc))
	}
	all := strings.Join(texts, "")
	for _, form := range []string{"]{", ":]{", "}}:", "- [", "-\n", ": []"} {
		require.Greater(t, strings.Count(all, form), 100, "too few documents have %q", form)
	}

	var stderr bytes.Buffer
	node := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", referenceDecoder)
	node.Dir, node.Stdin, node.Stderr = dir, strings.NewReader(marshal(texts)), &stderr
	out, err := node.Output()
	require.NoError(t, err, stderr.String())
	var decoded []json.RawMessage
	require.NoError(t, json.Unmarshal(out, &decoded))
	require.Len(t, decoded, len(docs))
	for i, doc := range docs {
		require.JSONEq(t, doc, string(decoded[i]), texts[i])
	}
}

func marshal(v any) string {
	out, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(out)
}

// A generator makes JSON that is rich in tables, near misses and TOON's syntax.
type generator struct{ *rand.Rand }

func (g generator) text() string {
	pieces := []string{
		"a", "id", "B_1", "e", "0", "7", ".", "+", "-", "- ", "#", " ", ",", "|", ":", ": ", `"`, `\`, "[", "]", "[]", "[2]", "{", "}",
		"true", "null", "1e3", "\n", "\r", "\t", "\x00", "\x1b", "\x7f", "\u0085", "\u00a0", "\u2028", "\u202e", "\ufeff", "\ufffd", "é", "🚀", "<", "__proto__",
	}
	var s string
	for range g.IntN(4) {
		s += pieces[g.IntN(len(pieces))]
	}
	return s
}

func (g generator) primitive() string {
	switch g.IntN(8) {
	case 0:
		return []string{"true", "false", "null", "0", "-0.0"}[g.IntN(5)]
	case 1:
		return marshal(g.NormFloat64() * math.Pow10(g.IntN(60)-30))
	case 2:
		return fmt.Sprintf("%d.%03dE%d", g.IntN(200)-100, g.IntN(200), g.IntN(60)-30)
	default:
		return marshal(g.text())
	}
}

func (g generator) keys() (keys []string) {
	seen := map[string]bool{}
	for range g.IntN(5) {
		if key := g.text(); !seen[key] {
			seen[key] = true
			keys = append(keys, key)
		}
	}
	return keys
}

func (g generator) object(keys []string, value func(key string) string) string {
	members := make([]string, len(keys))
	for i, key := range keys {
		members[i] = marshal(key) + ":" + value(key)
	}
	if g.IntN(4) == 0 {
		g.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	}
	return "{" + strings.Join(members, ",") + "}"
}

// shape returns a source of objects that nearly always match each other.
func (g generator) shape(depth int) func() string {
	keys, columns := g.keys(), map[string]func() string{}
	for _, key := range keys {
		columns[key] = g.primitive
		if depth > 0 && g.IntN(4) == 0 {
			columns[key] = g.shape(depth - 1)
		}
	}
	return func() string {
		return g.object(keys, func(key string) string {
			if g.IntN(40) == 0 {
				return g.value(1)
			}
			return columns[key]()
		})
	}
}

func (g generator) value(depth int) string {
	if depth == 0 || g.IntN(4) == 0 {
		return g.primitive()
	}
	child := func() string { return g.value(depth - 1) }
	if g.IntN(2) == 0 {
		child = g.shape(2)
	}
	if g.IntN(2) == 0 {
		return g.object(g.keys(), func(string) string { return child() })
	}
	items := make([]string, g.IntN(4))
	for i := range items {
		items[i] = child()
	}
	return "[" + strings.Join(items, ",") + "]"
}
