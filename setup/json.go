package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/agcli-go/agcli/internal/jsonw"
)

const (
	whiteSpace = " \t\r\n"
	// maxBrackets bounds the depth of a file, which the parser doesn't.
	maxBrackets = 100_000
)

// A jsonDocument is an object in JSON that may have comments and trailing commas.
// What is added follows the file's own indentation and line ends.
type jsonDocument struct {
	root        hujson.Value
	indent, end string
}

func parseJSON(content string) (*jsonDocument, error) {
	d := &jsonDocument{indent: "  ", end: lineEnd(content)}
	if strings.Count(content, "[")+strings.Count(content, "{") > maxBrackets {
		return nil, fmt.Errorf("it has over %d brackets", maxBrackets)
	}
	// The parser wants a line end after a last comment.
	root, err := hujson.Parse([]byte(content + "\n"))
	if err == nil {
		root.AfterExtra = root.AfterExtra[:len(root.AfterExtra)-1]
	} else if empty, notEmpty := hujson.Parse([]byte(content + "{}" + d.end)); notEmpty == nil {
		root = empty // The file has no value yet.
	} else {
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":") // The rest may quote a secret.
		return nil, errors.New("it is not valid JSON at " + place)
	}
	d.root = root
	object, isObject := root.Value.(*hujson.Object)
	if !isObject {
		return nil, errors.New("it is not a JSON object")
	}
	if len(object.Members) > 0 {
		if indent, onOwnLine := indentOf(object.Members[0].Name.BeforeExtra); onOwnLine {
			d.indent = indent
		}
	}
	return d, nil
}

// indentOf returns the white space that starts the last line of the text before a value.
func indentOf(before hujson.Extra) (indent string, onOwnLine bool) {
	start := bytes.LastIndexByte(before, '\n') + 1
	line := before[start:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))]), start > 0
}

// A container is an object or a list, seen as a row of items.
type container struct {
	value   *hujson.Value
	items   []hujson.ObjectMember // In a list they have no name, but Name holds the text before them.
	closing *hujson.Extra         // the text before the closing bracket
}

// open returns the container that a value is, or nil.
func open(value *hujson.Value) *container {
	switch v := value.Value.(type) {
	case *hujson.Object:
		return &container{value, v.Members, &v.AfterExtra}
	case *hujson.Array:
		c := &container{value: value, closing: &v.AfterExtra}
		for _, element := range v.Elements {
			name := hujson.Value{BeforeExtra: element.BeforeExtra}
			element.BeforeExtra = nil
			c.items = append(c.items, hujson.ObjectMember{Name: name, Value: element})
		}
		return c
	}
	return nil
}

// store writes the items back to the value.
func (c *container) store() {
	switch v := c.value.Value.(type) {
	case *hujson.Object:
		v.Members = c.items
	case *hujson.Array:
		v.Elements = nil
		for _, item := range c.items {
			item.Value.BeforeExtra = item.Name.BeforeExtra
			v.Elements = append(v.Elements, item.Value)
		}
	}
}

// index returns the place of an entry, or -1. Of two members with one key, hosts read the last.
func (c *container) index(e entry) int {
	for i, item := range slices.Backward(c.items) {
		literal, text := item.Name.Value, e.Key
		if e.Key == "" {
			literal, text = item.Value.Value, e.text()
		}
		if s, ok := literal.(hujson.Literal); ok && s.Kind() == '"' && s.String() == text {
			return i
		}
	}
	return -1
}

// endsWithComma relies on hujson, which writes a trailing comma if the last value has text after it.
func (c *container) endsWithComma() bool {
	return len(c.items) > 0 && c.items[len(c.items)-1].Value.AfterExtra != nil
}

// reach returns the container at a path, or nil if it is missing. A list is
// expected there if isList is set, and objects on the way.
func (d *jsonDocument) reach(path []string, isList bool) (*container, error) {
	c := open(&d.root)
	for depth, key := range path {
		i := c.index(entry{Key: key})
		if i < 0 {
			return nil, nil
		}
		value := &c.items[i].Value
		kind, name := hujson.Kind('{'), "an object"
		if isList && depth == len(path)-1 {
			kind, name = '[', "a list"
		}
		if value.Value.Kind() != kind {
			return nil, fmt.Errorf("%s is not %s", strings.Join(path[:depth+1], "."), name)
		}
		c = open(value)
	}
	return c, nil
}

func (d *jsonDocument) find(e entry) (json.RawMessage, error) {
	c, err := d.reach(e.In, e.Key == "")
	if c == nil {
		return nil, err
	}
	i := c.index(e)
	if i < 0 {
		return nil, nil
	}
	value := c.items[i].Value.Clone()
	value.Minimize()
	return value.Pack(), nil
}

func (d *jsonDocument) add(e entry) (made [][]string, err error) {
	c := open(&d.root)
	for depth, key := range e.In {
		if c.index(entry{Key: key}) < 0 {
			empty := entry{Key: key, Value: json.RawMessage("{}")}
			if e.Key == "" && depth == len(e.In)-1 {
				empty.Value = json.RawMessage("[]")
			}
			if err := d.appendItem(c, depth, empty); err != nil {
				return nil, err
			}
			made = append(made, e.In[:depth+1])
		}
		c = open(&c.items[c.index(entry{Key: key})].Value)
	}
	return made, d.appendItem(c, len(e.In), e)
}

// appendItem puts an entry at the end of a container that is depth levels below the root.
func (d *jsonDocument) appendItem(c *container, depth int, e entry) error {
	indent, onOwnLine := strings.Repeat(d.indent, depth+1), true
	if len(c.items) > 0 {
		indent, onOwnLine = indentOf(c.items[len(c.items)-1].Name.BeforeExtra)
	}
	// A comment before the bracket stays with the item that it follows.
	comments := strings.TrimRight(string(*c.closing), whiteSpace)
	space := string(*c.closing)[len(comments):]
	lead := " "
	text := []byte(e.Value)
	if onOwnLine || strings.Contains(comments, "//") {
		lead = d.end + indent
		var indented bytes.Buffer
		if err := json.Indent(&indented, e.Value, indent, d.indent); err != nil {
			return err
		}
		text = bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte(d.end))
	}
	if len(c.items) == 0 && !strings.Contains(space, "\n") {
		space = d.end + strings.Repeat(d.indent, depth)
	}
	value, err := hujson.Parse(text)
	if err != nil {
		return err
	}
	item := hujson.ObjectMember{Name: hujson.Value{BeforeExtra: hujson.Extra(comments + lead)}, Value: value}
	if e.Key != "" {
		item.Name.Value = hujson.Literal(jsonw.String(e.Key))
		item.Value.BeforeExtra = hujson.Extra(" ")
	}
	if c.endsWithComma() {
		item.Value.AfterExtra = hujson.Extra{}
	}
	*c.closing = hujson.Extra(space)
	c.items = append(c.items, item)
	c.store()
	return nil
}

func (d *jsonDocument) remove(e entry) error {
	c, err := d.reach(e.In, e.Key == "")
	if err == nil {
		d.removeItem(c, c.index(e))
	}
	return err
}

// removeItem takes out an item, and hands the comments around and inside it to what follows.
func (d *jsonDocument) removeItem(c *container, i int) {
	item := c.items[i]
	extras := []hujson.Extra{item.Name.BeforeExtra, item.Name.AfterExtra}
	for inner := range item.Value.All() {
		extras = append(extras, inner.BeforeExtra, inner.AfterExtra)
		if innerContainer := open(inner); innerContainer != nil {
			extras = append(extras, *innerContainer.closing)
		}
	}
	hadComma := c.endsWithComma()
	c.items = slices.Delete(c.items, i, i+1)
	next := c.closing
	if i < len(c.items) {
		next = &c.items[i].Name.BeforeExtra
	} else if i > 0 && !hadComma {
		last := &c.items[i-1].Value
		extras = slices.Insert(extras, 0, last.AfterExtra)
		last.AfterExtra = nil
	} else if i > 0 && !c.endsWithComma() {
		c.items[i-1].Value.AfterExtra = hujson.Extra{}
	}
	for _, extra := range slices.Backward(extras) {
		comments := strings.TrimRight(string(extra), whiteSpace)
		lineEnds := bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n"))
		if strings.Contains(comments, "//") && !lineEnds {
			comments += d.end
		}
		*next = append(hujson.Extra(comments), *next...)
	}
	if len(c.items) == 0 && len(bytes.TrimSpace(*c.closing)) == 0 {
		*c.closing = nil
	}
	c.store()
}

func (d *jsonDocument) prune(path []string) bool {
	if len(path) == 0 {
		return true
	}
	last := len(path) - 1
	parent, _ := d.reach(path[:last], false)
	if parent == nil {
		return true
	}
	i := parent.index(entry{Key: path[last]})
	if i < 0 {
		return true
	}
	if c := open(&parent.items[i].Value); c == nil || len(c.items) > 0 {
		return false
	}
	d.removeItem(parent, i)
	return true
}

func (d *jsonDocument) text() string { return d.root.String() }
