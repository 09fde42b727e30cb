package yaml

import (
	"encoding/json"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/agcli-go/agcli/internal/jsonw"
)

func scalarNode(token json.Token) *yaml.Node {
	switch v := token.(type) {
	case string:
		return stringNode(v)
	case json.Number:
		return numberNode(string(v))
	case bool:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatBool(v)}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	}
}

// numberNode tags a number with an exponent, unless it has the point and the
// exponent's sign by which YAML 1.1 knows a float.
func numberNode(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: s}
	if e := strings.IndexAny(s, "eE"); e >= 0 && (!strings.Contains(s, ".") || !strings.ContainsAny(s[e:], "+-")) {
		n.Tag, n.Style = "!!float", yaml.TaggedStyle
	}
	return n
}

// stringNode asks for the quotes that the library would leave out. It adds those
// that YAML's syntax needs, and writes text of several lines as a literal block.
func stringNode(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	if looksTyped(s) || needsEscapes(s) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// needsEscapes reports whether readers disagree on s when it is written as it
// stands, as on where a block's indentation ends, or whether it has an unsafe character.
func needsEscapes(s string) bool {
	unsafe := func(r rune) bool { return jsonw.Unsafe(r) && r != '\n' && r != '\t' }
	return strings.ContainsFunc(s, unsafe) || strings.IndexAny(s, " \t\n") == 0
}

// looksTyped reports whether a reader of YAML 1.1 or 1.2 might take a plain s for
// something other than a string. Readers differ on the details, so it goes by
// the characters that numbers and times are made of and not by their grammar.
func looksTyped(s string) bool {
	if s == "" {
		return true
	}
	if len(s) <= len("false") {
		switch strings.ToLower(s) {
		case "~", "null", "true", "false", "y", "n", "yes", "no", "on", "off", "<<", "=", ".inf", "+.inf", "-.inf", ".nan":
			return true
		}
	}
	const digits = "0123456789"
	only := func(s, set string) bool { return strings.TrimLeft(s, set) == "" }
	switch u := strings.TrimLeft(s, "+-"); {
	case len(u) > 2 && u[0] == '0' && strings.Contains("xXoObB", u[1:2]):
		return only(u[2:], digits+"abcdefABCDEF_,+-")
	case len(s) > 4 && s[4] == '-' && only(s[:4], digits):
		return only(s, digits+"-+:.,tTZ ")
	default:
		return only(s, digits+"_.,:+-eE") && strings.ContainsAny(s, digits+"._")
	}
}
