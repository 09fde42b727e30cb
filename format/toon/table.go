package toon

import (
	"bytes"

	"github.com/agcli-go/agcli/internal/quote"
)

// A column is a field in a table's header. One that holds objects is a group of
// further columns, and so is the header as a whole.
type column struct {
	key    []byte
	group  []column
	byKey  map[string]*column // the group, indexed once a row has another order
	member int                // the node that fills this column in the current row
}

// table writes an array of like objects (§9.3), or an object with two or more
// like objects for values (§9.5). For any other collection it writes nothing
// and returns false. That includes one with a repeated key, which is reported
// when its object is written in the long form.
func (e *encoder) table(i, depth int) bool {
	keyed := e.nodes[i].kind == object
	if !e.mayBeRows(i) || keyed && (e.length(i) < 2 || e.checkKeys(i) != nil) {
		return false
	}
	group, ok := e.columns(i + 1)
	if !ok {
		return false
	}
	header := column{group: group}
	start := len(e.out)
	e.count(i)
	e.fields(header.group)
	e.write(":")
	for row := range e.children(i) {
		if !e.fill(&header, row) {
			e.out = e.out[:start]
			return false
		}
		e.newline(depth + 1)
		if keyed {
			e.out = quote.AppendKey(e.out, e.key(row))
			e.write(": ")
		}
		e.cells(header.group)
	}
	return true
}

// mayBeRows reports whether the children of i are flat objects of one size. It
// looks no deeper, so that nesting doesn't multiply the cost of finding tables.
func (e *encoder) mayBeRows(i int) bool {
	for c := range e.children(i) {
		if n := &e.nodes[c]; n.kind != object || !n.flat || n.size != e.nodes[i+1].size {
			return false
		}
	}
	return e.nodes[i].size > 1
}

// columns returns the columns for rows shaped like node i, of which a primitive
// has none, and whether their keys are distinct.
func (e *encoder) columns(i int) ([]column, bool) {
	group := make([]column, 0, e.length(i))
	for c := range e.children(i) {
		nested, ok := e.columns(c)
		if !ok {
			return nil, false
		}
		group = append(group, column{key: e.key(c), group: nested})
	}
	return group, e.checkKeys(i) == nil
}

// fill assigns the members of object i to the columns in parent's group, and
// reports whether they match one to one.
func (e *encoder) fill(parent *column, i int) bool {
	n := 0
	for c := range e.children(i) {
		col := parent.find(n, e.key(c))
		// Nodes are in document order, so a later one is from this same object.
		if col == nil || col.member > i {
			return false
		}
		col.member = c
		if (len(col.group) > 0 || e.nodes[c].kind == object) && !e.fill(col, c) {
			return false
		}
		n++
	}
	return n == len(parent.group)
}

// find returns the column for a key in c's group, where it is usually the nth.
func (c *column) find(n int, key []byte) *column {
	if n < len(c.group) && bytes.Equal(c.group[n].key, key) {
		return &c.group[n]
	}
	if c.byKey == nil {
		c.byKey = make(map[string]*column, len(c.group))
		for n := range c.group {
			c.byKey[string(c.group[n].key)] = &c.group[n]
		}
	}
	return c.byKey[string(key)]
}

func (e *encoder) fields(group []column) {
	separator := byte('{')
	for _, col := range group {
		e.out = quote.AppendKey(append(e.out, separator), col.key)
		if len(col.group) > 0 {
			e.fields(col.group)
		}
		separator = e.delimiter
	}
	e.write("}")
}

func (e *encoder) cells(group []column) {
	for n := range group {
		if n > 0 {
			e.out = append(e.out, e.delimiter)
		}
		if col := &group[n]; len(col.group) > 0 {
			e.cells(col.group)
		} else {
			e.primitive(col.member)
		}
	}
}
