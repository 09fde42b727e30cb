package toon

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/tidwall/gjson"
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

// A node is one JSON value. Its descendants follow it directly in tree.nodes.
type node struct {
	key   string // of an object's member
	value string // of a primitive: a string's content, and any other as it is written
	size  uint32 // nodes in the subtree, counting this one
	kind  kind

	// flat is true of what fits in a table's row: a primitive, or an object with
	// at least one member and only flat ones.
	flat bool
}

// A tree indexes a JSON document. A TOON header states the length and shape of
// what follows it, and looking ahead in the text for those would read each byte
// again at every level of nesting.
type tree struct {
	nodes []node
}

// index returns the tree of doc.
func index(doc string) (*tree, error) {
	if len(doc) > math.MaxInt32 {
		return nil, errors.New("the document is 2 GiB or larger")
	}
	// Every value but the root follows one of these bytes. The cap is for
	// documents where most of them are inside strings.
	values := 1 + strings.Count(doc, ",") + strings.Count(doc, "[") + strings.Count(doc, "{")
	t := &tree{nodes: make([]node, 0, min(values, len(doc)/8))}
	if _, err := t.add("", skipSeparators(doc), 0); err != nil {
		return nil, err
	}
	// gjson.Valid has no limit on depth, so it must come after add, which has one.
	if !gjson.Valid(doc) {
		return nil, errSyntax
	}
	return t, checkSurrogates(doc)
}

// add appends the value that starts doc, and returns the text from the next
// token on. It takes one token at a time from gjson.Parse, because gjson's
// iterators read to the end of a collection before they yield it, and so would
// read each byte once for every collection around it.
func (t *tree) add(key, doc string, depth int) (rest string, err error) {
	v := gjson.Parse(doc)
	n := node{key: key, value: v.Raw, size: 1, flat: true}
	switch {
	case v.Raw == "":
		return "", errSyntax
	case v.Type == gjson.JSON:
		return t.addCollection(key, doc, depth+1)
	case v.Type == gjson.Number:
		n.kind = number
	case v.Type == gjson.String:
		n.kind = text
		n.value = v.Str
	}
	t.nodes = append(t.nodes, n)
	return skipSeparators(doc[len(v.Raw):]), nil
}

// addCollection is add for an array or an object.
func (t *tree) addCollection(key, doc string, depth int) (rest string, err error) {
	if depth > maxDepth {
		return "", fmt.Errorf("the document is nested more than %d levels deep", maxDepth)
	}
	n := node{key: key, kind: array}
	closer := "]"
	if doc[0] == '{' {
		n = node{key: key, kind: object, flat: true}
		closer = "}"
	}
	self := len(t.nodes)
	t.nodes = append(t.nodes, n)
	rest = skipSeparators(doc[1:])
	for !strings.HasPrefix(rest, closer) {
		var name string
		if n.kind == object {
			token := gjson.Parse(rest)
			name = token.Str
			rest = skipSeparators(rest[len(token.Raw):])
		}
		child := len(t.nodes)
		if rest, err = t.add(name, rest, depth); err != nil {
			return "", err
		}
		n.flat = n.flat && t.nodes[child].flat
	}
	n.size = uint32(len(t.nodes) - self)
	n.flat = n.flat && n.size > 1
	t.nodes[self] = n
	return skipSeparators(rest[1:]), nil
}

// skipSeparators returns s without its leading white space, commas and colons.
func skipSeparators(s string) string {
	for s != "" && (s[0] <= ' ' || s[0] == ',' || s[0] == ':') {
		s = s[1:]
	}
	return s
}

// checkSurrogates fails if a string in doc, which is valid JSON, holds half of
// a surrogate pair. gjson replaces such a half with U+FFFD and doesn't report it.
func checkSurrogates(doc string) error {
	const width = len(`\u0000`)
	for {
		i := strings.IndexByte(doc, '\\')
		if i < 0 {
			return nil
		}
		doc = doc[i:]
		switch r := codeUnit(doc); {
		case !utf16.IsSurrogate(r):
			doc = doc[2:] // The escaped character may be a backslash itself.
		case utf16.DecodeRune(r, codeUnit(doc[width:])) == unicode.ReplacementChar:
			return fmt.Errorf(`a string holds \u%04x, half of a surrogate pair`, r)
		default:
			doc = doc[2*width:]
		}
	}
}

// codeUnit returns the value of the \uXXXX escape that starts s, or -1 if none
// does. s is the rest of a valid document.
func codeUnit(s string) rune {
	if !strings.HasPrefix(s, `\u`) {
		return -1
	}
	r, _ := strconv.ParseUint(s[2:6], 16, 16)
	return rune(r)
}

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
		first = make([]string, 0, few)
		rest  map[string]bool
	)
	for c := range t.children(i) {
		key := t.nodes[c].key
		switch {
		case slices.Contains(first, key) || rest[key]:
			return fmt.Errorf("an object repeats the key %.80q", key)
		case len(first) < few:
			first = append(first, key)
		case rest == nil:
			rest = map[string]bool{key: true}
		default:
			rest[key] = true
		}
	}
	return nil
}
