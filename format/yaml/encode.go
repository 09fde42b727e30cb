package yaml

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/agcli-go/agcli/internal/jsonw"
)

const (
	// pieceSize is about how many nodes are given to the library at once.
	pieceSize = 256

	// flowWidth is the library's limit for a small collection, in bytes.
	flowWidth = 80
)

// An encoder turns JSON into nodes, and has the library write them in pieces.
// The library keeps an event for every node until it has finished, which for a
// whole document takes about a hundred times the size of the JSON.
type encoder struct {
	layout    layout
	pieceSize int
	dec       *json.Decoder
	out       []byte

	top     yaml.Node    // the document
	open    []*yaml.Node // top and the collections being read, outermost first
	pending int          // nodes that are not yet in out
	written int          // bytes at the start of top's text that are already in out
}

func encode(doc []byte, l layout, pieceSize int) ([]byte, error) {
	if err := checkSurrogates(doc); err != nil {
		return nil, err
	}
	e := &encoder{layout: l, pieceSize: pieceSize, dec: json.NewDecoder(bytes.NewReader(doc)), top: yaml.Node{Kind: yaml.DocumentNode}}
	e.dec.UseNumber()
	e.open = append(e.open, &e.top)
	if _, err := e.value(); err != nil {
		return nil, err
	}
	text, err := e.dump()
	if err != nil {
		return nil, err
	}
	e.out = append(e.out, text[e.written:]...)
	// The library leaves direction controls as they are. They stand only in double
	// quotes, where YAML reads JSON's escapes.
	return []byte(jsonw.Escape(string(e.out))), nil
}

// value reads one value or key into the innermost open collection.
func (e *encoder) value() (*yaml.Node, error) {
	token, err := e.dec.Token()
	if err != nil {
		return nil, err
	}
	var n *yaml.Node
	switch token {
	case json.Delim('{'):
		n = &yaml.Node{Kind: yaml.MappingNode}
	case json.Delim('['):
		n = &yaml.Node{Kind: yaml.SequenceNode}
	default:
		n = scalarNode(token)
	}
	parent := e.open[len(e.open)-1]
	parent.Content = append(parent.Content, n)
	e.pending++
	if n.Kind == yaml.ScalarNode {
		return n, nil
	}
	return n, e.collection(n)
}

func (e *encoder) collection(n *yaml.Node) error {
	if e.layout == flow {
		n.Style = yaml.FlowStyle
	}
	e.open = append(e.open, n)
	keys := map[string]bool{}
	for e.dec.More() {
		if n.Kind == yaml.MappingNode {
			key, err := e.value()
			if err != nil {
				return err
			}
			if keys[key.Value] {
				return fmt.Errorf("an object repeats the key %.80q", key.Value)
			}
			keys[key.Value] = true
		}
		child, err := e.value()
		if err != nil {
			return err
		}
		// A piece can end only where n is known not to be a small collection. It
		// outweighs the text that it repeats, so that the work stays linear.
		if (child.Kind != yaml.ScalarNode || len(n.Content) > flowWidth) && e.pending > e.pieceSize+e.written/8 {
			if err := e.flush(); err != nil {
				return err
			}
		}
	}
	e.open = e.open[:len(e.open)-1]
	_, err := e.dec.Token()
	return err
}

// flush writes the pending nodes and forgets them. What remains is the path to
// the innermost collection, and there a stand-in for the entries so far: with
// those before it, the next piece gets the right indentation and separators.
func (e *encoder) flush() error {
	text, err := e.dump()
	if err != nil {
		return err
	}
	e.out = append(e.out, text[e.written:]...)

	innermost := e.open[len(e.open)-1]
	innermost.Content = append(innermost.Content, scalarNode(nil), &yaml.Node{Kind: yaml.SequenceNode})
	for _, n := range e.open {
		entry := 1
		if n.Kind == yaml.MappingNode {
			entry = 2
		}
		n.Content = slices.Delete(n.Content, 0, len(n.Content)-entry)
	}
	text, err = e.dump()
	e.pending, e.written = 0, len(text)
	return err
}

// dump returns the text of the nodes at hand, leaving open collections open.
func (e *encoder) dump() ([]byte, error) {
	text, err := yaml.Dump(&e.top, yaml.WithV4Defaults(), yaml.WithLineWidth(-1),
		yaml.WithQuotePreference(yaml.QuoteDouble), yaml.WithFlowSimpleCollections(e.layout == mixed))
	if brackets := len(e.open) - 1; err == nil && e.layout == flow && brackets > 0 {
		text = text[:len(text)-brackets-len("\n")]
	}
	return text, err
}

// checkSurrogates fails if valid JSON has an escape for half of a surrogate
// pair, which encoding/json would replace without a word.
func checkSurrogates(doc []byte) error {
	next := func() rune { // the escape that starts doc, if it is a \uXXXX
		if len(doc) < 6 || doc[0] != '\\' || doc[1] != 'u' {
			doc = doc[min(2, len(doc)):]
			return 0
		}
		r, _ := strconv.ParseUint(string(doc[2:6]), 16, 16)
		doc = doc[6:]
		return rune(r)
	}
	for {
		i := bytes.IndexByte(doc, '\\')
		if i < 0 {
			return nil
		}
		doc = doc[i:]
		if r := next(); utf16.IsSurrogate(r) && utf16.DecodeRune(r, next()) == utf8.RuneError {
			return fmt.Errorf(`a string holds \u%04x, half of a surrogate pair`, r)
		}
	}
}
