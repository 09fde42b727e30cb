package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// A member is a field of a struct, or of one that it embeds, before its type is read.
type member struct {
	Field
	typ     reflect.Type
	options string // what follows the name in its json tag
	tagged  bool   // the tag gives its name
	rival   string // the Go name of a field that has as much right to its name
}

// fields lists a struct's members as encoding/json does. Those that no tag names
// get the name that rename gives.
func (r *Reflector) fields(t reflect.Type, rename func(string) string) ([]Field, error) {
	w := fieldWalker{Reflector: r, rename: rename, members: make([]member, 0, t.NumField())}
	if err := w.walk(t, nil, nil); err != nil {
		return nil, err
	}
	fields := make([]Field, len(w.members))
	for i := range w.members {
		m := &w.members[i]
		if m.rival != "" && !r.Output {
			return nil, fmt.Errorf("fields %s and %s are both named %q", m.GoName, m.rival, m.Name)
		}
		if err := r.complete(m); err != nil {
			return nil, fmt.Errorf("field %s: %w", m.GoName, err)
		}
		fields[i] = m.Field
	}
	return fields, nil
}

// A fieldWalker collects the members of one struct.
type fieldWalker struct {
	*Reflector
	rename  func(string) string
	members []member
}

// walk adds the fields of t, which is embedded at index, inside the structs outer.
func (w *fieldWalker) walk(t reflect.Type, index []int, outer []reflect.Type) error {
	for i := range t.NumField() {
		sf := t.Field(i)
		tag := sf.Tag.Get("json")
		if tag == "-" {
			continue
		}
		if index != nil {
			sf.Index = append(slices.Clip(index), i)
		}
		name, options, _ := strings.Cut(tag, ",")
		tagged := isTagName(name)
		if !tagged {
			name = w.rename(sf.Name)
		}
		embedded := w.embeddedStruct(&sf)
		unsettable := !w.Output && !sf.IsExported() && sf.Type.Kind() == reflect.Pointer
		switch {
		case embedded == nil && !sf.IsExported():
		case embedded == nil || tagged:
			if !unsettable {
				f := Field{Name: name, GoName: sf.Name, Index: sf.Index, Tag: sf.Tag}
				w.add(member{Field: f, typ: sf.Type, options: options, tagged: tagged})
			}
		case unsettable:
			return fmt.Errorf("field %s: an embedded pointer to an unexported type can't be set", sf.Name)
		case embedded != t && !slices.Contains(outer, embedded):
			if err := w.walk(embedded, sf.Index, append(outer, t)); err != nil {
				return err
			}
		}
	}
	return nil
}

// embeddedStruct returns the struct that a field embeds, or nil. In an argument, a
// struct that decodes itself is a value like any other.
func (r *Reflector) embeddedStruct(sf *reflect.StructField) reflect.Type {
	t := sf.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if !sf.Anonymous || t.Kind() != reflect.Struct || !r.Output && r.special(t) != nil {
		return nil
	}
	return t
}

// isTagName reports whether encoding/json takes a name from a tag.
func isTagName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", c)
	})
}

// add adds a member, unless one with a better right has its name. The shallower has
// that right. At one depth in an argument, a tag has it over a Go name.
func (w *fieldWalker) add(m member) {
	i := slices.IndexFunc(w.members, func(other member) bool { return other.Name == m.Name })
	if i < 0 {
		w.members = append(w.members, m)
		return
	}
	held := &w.members[i]
	beats := func(a, b *member) bool {
		if len(a.Index) != len(b.Index) {
			return len(a.Index) < len(b.Index)
		}
		return !w.Output && a.tagged && !b.tagged && b.Name == b.GoName
	}
	switch {
	case beats(&m, held):
		*held = m
	case !beats(held, &m):
		held.rival = m.GoName
	}
}

// complete fills in a member's node, and what its tags declare.
func (r *Reflector) complete(m *member) (err error) {
	m.Node, err = r.Node(m.typ)
	if err != nil {
		return err
	}
	m.Meta.Help = m.tag("help")
	quoted := m.options != "" && slices.Contains(strings.Split(m.options, ","), "string")
	if r.Output {
		if quoted || m.rival != "" {
			m.Node = &Node{Kind: Any}
		}
		return nil
	}
	m.Quoted = quoted && jsonw.IsQuotable(m.typ)
	if err := m.readRules(); err != nil {
		return err
	}
	if m.Meta.Split && len(r.open) > 0 {
		return errors.New("only a parameter can be split at commas, not a field inside one")
	}
	if err := m.Meta.Text.Compile(r.Compile); err != nil {
		return err
	}
	m.Node, err = m.Node.Constrain(&m.Meta)
	return err
}

// findField returns the field that a key names: the one of that name, or else the
// first that differs from it only in letter case. It returns nil if there is none.
func findField(fields []Field, key string) *Field {
	var folded *Field
	for i := range fields {
		f := &fields[i]
		if f.Name == key {
			return f
		}
		if folded == nil && strings.EqualFold(f.Name, key) {
			folded = f
		}
	}
	return folded
}

// unquote returns the JSON that the option ",string" has put inside a string. Any
// other value, such as one that an author wrote into a map, stays as it is.
func (f *Field) unquote(raw string) string {
	if !f.Quoted || raw[0] != '"' {
		return raw
	}
	inner, err := Compact(jsonw.Text(raw))
	if err != nil || (inner[0] == '"') != (f.Node.Kind == String) {
		return raw
	}
	return inner
}
