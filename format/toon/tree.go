package toon

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli/internal/quote"
)

// maxDepth is the nesting that encoding/json accepts.
const maxDepth = 10000

var errSyntax = errors.New("the document is not JSON")

// A kind is a JSON type. Those before array are the primitives.
type kind uint8

const (
	literal kind = iota // true, false or null
	number
	text
	array
	object
)

// A span locates bytes in the document or, past its end, in tree.unescaped.
type span struct{ from, to uint32 }

// A node is one JSON value. Its descendants follow it directly in tree.nodes.
type node struct {
	key   span   // of an object's member
	value span   // of a primitive
	size  uint32 // nodes in the subtree, counting this one
	kind  kind

	// flat is true of what fits in a table's row: a primitive, or an object with
	// at least one member and only flat ones.
	flat bool
}

// A tree indexes a JSON document. A TOON header states the length and shape of
// what follows it, and looking ahead in the text for those would read each byte
// again at every level of nesting, as gjson's iterators do.
type tree struct {
	doc       []byte
	unescaped []byte
	nodes     []node
}

// parse indexes doc, which the caller knows to be valid. It checks only as much
// as it takes to stay within bounds.
func parse(doc []byte) (*tree, error) {
	if len(doc) > math.MaxInt32 {
		return nil, errors.New("the document is 2 GiB or larger")
	}
	// Every value but the root follows one of these bytes. The cap is for
	// documents where most of them are inside strings.
	values := 1 + bytes.Count(doc, []byte(",")) + bytes.Count(doc, []byte("[")) + bytes.Count(doc, []byte("{"))
	t := &tree{doc: doc, nodes: make([]node, 0, min(values, len(doc)/8))}
	_, err := t.parseValue(0, span{}, 0)
	return t, err
}

// peek returns the first byte from pos on that is not white space, and its
// position. At the end of the document the byte is 0.
func (t *tree) peek(pos int) (byte, int) {
	for ; pos < len(t.doc); pos++ {
		if c := t.doc[pos]; c > ' ' {
			return c, pos
		}
	}
	return 0, pos
}

// parseValue adds the value at pos and returns the position after it.
func (t *tree) parseValue(pos int, key span, depth int) (end int, err error) {
	n := node{key: key, size: 1, flat: true}
	c, pos := t.peek(pos)
	switch c {
	case '[':
		return t.parseCollection(pos+1, node{key: key, kind: array}, ']', depth+1)
	case '{':
		return t.parseCollection(pos+1, node{key: key, kind: object, flat: true}, '}', depth+1)
	case '"':
		n.kind = text
		n.value, end, err = t.parseString(pos + 1)
	default:
		if c == '-' || quote.IsDigit(c) {
			n.kind = number
		}
		for end = pos; end < len(t.doc); end++ {
			if c := t.doc[end]; c == ',' || c == '}' || c == ']' || c <= ' ' {
				break
			}
		}
		if end == pos {
			return 0, errSyntax
		}
		n.value = span{uint32(pos), uint32(end)}
	}
	t.nodes = append(t.nodes, n)
	return end, err
}

func (t *tree) parseCollection(pos int, n node, closer byte, depth int) (end int, err error) {
	if depth > maxDepth {
		return 0, fmt.Errorf("the document is nested more than %d levels deep", maxDepth)
	}
	self := len(t.nodes)
	t.nodes = append(t.nodes, n)
	c, pos := t.peek(pos)
	for c != closer {
		var key span
		if n.kind == object {
			if c != '"' {
				return 0, errSyntax
			}
			if key, pos, err = t.parseString(pos + 1); err != nil {
				return 0, err
			}
			_, pos = t.peek(pos)
			pos++ // the colon
		}
		child := len(t.nodes)
		if pos, err = t.parseValue(pos, key, depth); err != nil {
			return 0, err
		}
		n.flat = n.flat && t.nodes[child].flat
		if c, pos = t.peek(pos); c == ',' {
			c, pos = t.peek(pos + 1)
		}
	}
	n.size = uint32(len(t.nodes) - self)
	n.flat = n.flat && n.size > 1
	t.nodes[self] = n
	return pos + 1, nil
}

// parseString reads a string from just after its opening quote.
func (t *tree) parseString(pos int) (s span, end int, err error) {
	for i, c := range t.doc[pos:] {
		switch c {
		case '"':
			return span{uint32(pos), uint32(pos + i)}, pos + i + 1, nil
		case '\\':
			return t.unescape(pos)
		}
	}
	return span{}, 0, errSyntax
}

// unescape is parseString for a string with escapes, which gjson decodes.
func (t *tree) unescape(pos int) (s span, end int, err error) {
	for end = pos; end < len(t.doc) && t.doc[end] != '"'; end++ {
		if t.doc[end] != '\\' {
			continue
		}
		// gjson would replace half of a surrogate pair without a word.
		if half := codeUnit(t.doc[end:]); utf16.IsSurrogate(half) {
			end += len(`\u0000`)
			if utf16.DecodeRune(half, codeUnit(t.doc[end:])) == utf8.RuneError {
				return span{}, 0, fmt.Errorf(`a string holds \u%04x, half of a surrogate pair`, half)
			}
		}
		end++ // The escaped character may be a quote.
	}
	if end >= len(t.doc) {
		return span{}, 0, errSyntax
	}
	end++
	s.from = uint32(len(t.doc) + len(t.unescaped))
	t.unescaped = append(t.unescaped, gjson.ParseBytes(t.doc[pos-1:end]).Str...)
	s.to = uint32(len(t.doc) + len(t.unescaped))
	return s, end, nil
}

// codeUnit returns the value of the \uXXXX escape that starts b, or -1.
func codeUnit(b []byte) rune {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return -1
	}
	r, err := strconv.ParseUint(string(b[2:6]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(r)
}

func (t *tree) bytes(s span) []byte {
	if n := uint32(len(t.doc)); s.from >= n {
		return t.unescaped[s.from-n : s.to-n]
	}
	return t.doc[s.from:s.to]
}

func (t *tree) key(i int) []byte { return t.bytes(t.nodes[i].key) }

// children yields the elements of an array or the members of an object.
func (t *tree) children(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		end := i + int(t.nodes[i].size)
		for c := i + 1; c < end; c += int(t.nodes[c].size) {
			if !yield(c) {
				return
			}
		}
	}
}

func (t *tree) length(i int) (n int) {
	for range t.children(i) {
		n++
	}
	return n
}

// checkKeys fails if object i repeats a key.
func (t *tree) checkKeys(i int) error {
	const few = 16 // up to here, comparing every pair is quicker than a map
	var (
		first = make([][]byte, 0, few)
		rest  map[string]bool
	)
	for c := range t.children(i) {
		key := t.key(c)
		repeated := rest[string(key)]
		for _, earlier := range first {
			repeated = repeated || bytes.Equal(key, earlier)
		}
		switch {
		case repeated:
			return fmt.Errorf("an object repeats the key %.80q", key)
		case len(first) < few:
			first = append(first, key)
		case rest == nil:
			rest = map[string]bool{string(key): true}
		default:
			rest[string(key)] = true
		}
	}
	return nil
}
