package yaml_test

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
	goyaml "go.yaml.in/yaml/v4"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/format/yaml"
	"github.com/agcli-go/agcli/internal/testenv"
)

func formats() []agcli.Format { return []agcli.Format{yaml.Format(), yaml.Flow(), yaml.Block()} }

func TestReadsBackInGo(t *testing.T) {
	for _, doc := range documents() {
		for _, f := range formats() {
			text := encode(t, f, doc)
			var root goyaml.Node
			require.NoError(t, goyaml.Load([]byte(text), &root), text)
			require.Equal(t, doc, toJSON(t, root.Content[0]), text)
		}
	}
}

// toJSON keeps the order of keys and the text of numbers.
func toJSON(t *testing.T, n *goyaml.Node) string {
	var parts []string
	for i, child := range n.Content {
		if n.Kind == goyaml.MappingNode && i%2 == 1 {
			parts[i/2] += ":" + toJSON(t, child)
		} else {
			parts = append(parts, toJSON(t, child))
		}
	}
	switch n.ShortTag() {
	case "!!map":
		return "{" + strings.Join(parts, ",") + "}"
	case "!!seq":
		return "[" + strings.Join(parts, ",") + "]"
	case "!!str":
		return marshal(n.Value)
	}
	require.Contains(t, []string{"!!null", "!!bool", "!!int", "!!float"}, n.ShortTag(), n.Value)
	return n.Value
}

// The reader refuses a key that is no string, and a date, which JSON would hide.
const nodeReader = `
import { readFileSync } from "node:fs";
import { parse } from "yaml";
const plain = (v) => {
	if (v instanceof Map && [...v.keys()].every((k) => typeof k == "string")) return Object.fromEntries([...v].map(([k, x]) => [k, plain(x)]));
	if (Array.isArray(v)) return v.map(plain);
	if (v && typeof v == "object") throw new Error("no JSON: " + v);
	return v;
};
const read = (text) => { try { return plain(parse(text, { version: process.argv[1], mapAsMap: true })) } catch (e) { return "refused: " + e.message } };
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(read)));
`

func TestReadsBackInBothVersions(t *testing.T) {
	dir := testenv.Peers(t, "yaml")
	var docs, texts []string
	for _, doc := range documents() {
		for _, f := range formats() {
			docs, texts = append(docs, doc), append(texts, encode(t, f, doc))
		}
	}
	for _, version := range []string{"1.1", "1.2"} {
		t.Run(version, func(t *testing.T) {
			var stderr bytes.Buffer
			node := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", nodeReader, version)
			node.Dir, node.Stdin, node.Stderr = dir, strings.NewReader(marshal(texts)), &stderr
			out, err := node.Output()
			require.NoError(t, err, stderr.String())
			var decoded []json.RawMessage
			require.NoError(t, json.Unmarshal(out, &decoded))
			require.Len(t, decoded, len(docs))
			for i, doc := range docs {
				require.JSONEq(t, doc, string(decoded[i]), "%q", texts[i])
			}
		})
	}
}

func TestPiecesJoinUp(t *testing.T) {
	for _, doc := range documents() {
		whole, err := yaml.InPieces(doc, math.MaxInt32)
		require.NoError(t, err)
		for _, size := range []int{0, 7} {
			joined, err := yaml.InPieces(doc, size)
			require.NoError(t, err)
			require.Equal(t, whole, joined)
		}
	}
}

func marshal(v any) string {
	out, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(out)
}

// documents returns the same compact JSON objects each time.
func documents() []string {
	docs := []string{
		strings.Repeat(`{"a":[`, 130) + "1" + strings.Repeat("]}", 130),
		`{"a":[[` + strings.Repeat(`"",`, 600) + `1]],"b":2}`,
		`{"` + strings.Repeat("k", 1100) + `":[` + strings.Repeat(`{"a":"b\n\n"},`, 200) + `1]}`,
	}
	g := generator{rand.New(rand.NewPCG(1, 2))}
	for range 600 {
		docs = append(docs, g.object(3))
	}
	return docs
}

// A generator makes JSON that is rich in YAML's syntax.
type generator struct{ *rand.Rand }

func (g generator) text() string {
	if g.IntN(4) == 0 {
		return lookalikes[g.IntN(len(lookalikes))]
	}
	pieces := []string{
		"a", "word", "e", "x", "0", "7", "_", ".", "+", "-", "- ", "---", "...", "#", " ", " ", ",", ":", ": ", "?", "|", ">", "&", "*", "!", "%", "@",
		"`", "'", `"`, `\`, "[", "]", "{", "}", "\n", "\n", "\n", "\n", "\r", "\t", "\x00", "\x1b", "\x7f", "\u0085", "\u009b", "\u00a0",
		"\u2028", "\u202e", "\ufeff", "\ufffd", "\uffff", "é", "🚀", strings.Repeat("long ", 27),
	}
	var s string
	for range 1 + g.IntN(5) {
		s += pieces[g.IntN(len(pieces))]
	}
	return s
}

func (g generator) object(depth int) string {
	var members []string
	seen := map[string]bool{}
	for range g.IntN(5) {
		if key := g.text(); !seen[key] {
			seen[key] = true
			members = append(members, marshal(key)+":"+g.value(depth))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (g generator) value(depth int) string {
	switch n := g.IntN(12); {
	case n < 2 && depth > 0:
		return g.object(depth - 1)
	case n < 4 && depth > 0:
		items := make([]string, g.IntN(5))
		for i := range items {
			items[i] = g.value(depth - 1)
		}
		return "[" + strings.Join(items, ",") + "]"
	case n == 4:
		return []string{"true", "false", "null", "0", "1.50", "12345678901234567890123"}[g.IntN(6)]
	case n == 5:
		return marshal(g.NormFloat64() * math.Pow10(g.IntN(60)-30))
	case n == 6:
		return fmt.Sprintf("%de%d", g.IntN(200)-100, g.IntN(60)-30)
	default:
		return marshal(g.text())
	}
}
