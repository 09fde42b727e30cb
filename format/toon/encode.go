package toon

import (
	"bytes"
	"strconv"

	"github.com/agcli-go/agcli/internal/quote"
)

// An encoder lays out a tree. Its methods take a node's index and the depth of
// the line they continue, and leave their last line open. Section numbers are
// those of the specification.
type encoder struct {
	*tree
	out       []byte
	delimiter byte
	indent    int
}

func encode(doc []byte, delimiter byte, indent int) ([]byte, error) {
	t, err := parse(doc)
	if err != nil {
		return nil, err
	}
	// A table is shorter than its JSON, and an indented list somewhat longer.
	e := encoder{tree: t, out: make([]byte, 0, len(doc)+len(doc)/3), delimiter: delimiter, indent: indent}
	if err := e.root(); err != nil {
		return nil, err
	}
	return append(e.out, '\n'), nil
}

func (e *encoder) write(s string) { e.out = append(e.out, s...) }

func (e *encoder) newline(depth int) {
	e.out = append(e.out, '\n')
	for range depth * e.indent {
		e.out = append(e.out, ' ')
	}
}

// root writes the document (§5).
func (e *encoder) root() error {
	switch n := e.nodes[0]; {
	case n.kind == text && bytes.HasPrefix(e.bytes(n.value), []byte("\ufeff")):
		e.out = quote.Append(e.out, e.bytes(n.value)) // or it reads as a byte order mark
	case n.kind < array:
		e.primitive(0)
	case n.kind == array && n.size == 1:
		e.write("[]")
	case e.table(0, 0):
	case n.kind == array:
		return e.list(0, 0)
	default:
		return e.members(0, 0)
	}
	return nil
}

// members writes the members of an object, the first on the current line (§8).
func (e *encoder) members(i, depth int) error {
	if err := e.checkKeys(i); err != nil {
		return err
	}
	for c := range e.children(i) {
		if c > i+1 {
			e.newline(depth)
		}
		if err := e.member(c, depth); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) member(i, depth int) error {
	e.out = quote.AppendKey(e.out, e.key(i))
	switch n := e.nodes[i]; {
	case n.kind < array:
		e.write(": ")
		e.primitive(i)
	case n.kind == array && n.size == 1:
		e.write(": []")
	case n.size == 1:
		e.write(":")
	case e.table(i, depth):
	case n.kind == array:
		return e.list(i, depth)
	default:
		e.write(":")
		e.newline(depth + 1)
		return e.members(i, depth+1)
	}
	return nil
}

// count writes the brackets that open a header (§6).
func (e *encoder) count(i int) {
	e.write("[")
	e.out = strconv.AppendInt(e.out, int64(e.length(i)), 10)
	if e.nodes[i].kind == object {
		e.write(":")
	}
	if e.delimiter != ',' {
		e.out = append(e.out, e.delimiter)
	}
	e.write("]")
}

// list writes an array that is no table: on one line if it holds only
// primitives (§9.1), and otherwise an item to a line (§9.2, §9.4).
func (e *encoder) list(i, depth int) error {
	e.count(i)
	e.write(":")
	if e.onlyPrimitives(i) {
		separator := byte(' ')
		for c := range e.children(i) {
			e.out = append(e.out, separator)
			e.primitive(c)
			separator = e.delimiter
		}
		return nil
	}
	for c := range e.children(i) {
		e.newline(depth + 1)
		if err := e.item(c, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) onlyPrimitives(i int) bool {
	for c := range e.children(i) {
		if e.nodes[c].kind >= array {
			return false
		}
	}
	return true
}

// item writes an element of a list (§10). It is never a table itself: only the
// root may be a table without a key.
func (e *encoder) item(i, depth int) error {
	n := e.nodes[i]
	if n.kind == object && n.size == 1 {
		e.write("-")
		return nil
	}
	e.write("- ")
	switch n.kind {
	case array:
		return e.list(i, depth)
	case object:
		return e.members(i, depth+1)
	default:
		e.primitive(i)
		return nil
	}
}

func (e *encoder) primitive(i int) {
	n := &e.nodes[i]
	switch b := e.bytes(n.value); {
	case n.kind == number:
		e.out = appendNumber(e.out, b)
	case n.kind == text && quote.Needed(b, e.delimiter):
		e.out = quote.Append(e.out, b)
	default:
		e.out = append(e.out, b...)
	}
}
