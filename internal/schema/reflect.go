package schema

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/kebab"
)

// A Reflector derives nodes from Go types.
type Reflector struct {
	// Output asks for what encoding/json writes, not for what Decode reads.
	Output bool
	// Secret is the type that always holds a secret.
	Secret reflect.Type

	open map[reflect.Type]*Node // the types being derived, for recursion
}

// Arguments returns the fields of the struct t as a command's parameters. Those
// without a JSON name get their Go name in kebab case.
func (r *Reflector) Arguments(t reflect.Type) ([]Field, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("the input type %s is not a struct", t)
	}
	return r.fields(t, kebab.Case)
}

// Node returns the node for t.
func (r *Reflector) Node(t reflect.Type) (*Node, error) {
	if n := r.open[t]; n != nil {
		return n, nil
	}
	if t.Kind() == reflect.Pointer {
		if t.Name() != "" {
			return nil, fmt.Errorf("the named pointer type %s is not supported", t)
		}
		n, err := r.Node(t.Elem())
		if err == nil && r.Output {
			n = &Node{Kind: Any, Nullable: true, Elem: n}
		}
		return n, err
	}
	if n := r.special(t); n != nil {
		return n, nil
	}
	n := &Node{}
	switch kind := t.Kind(); {
	case kind == reflect.String:
	case kind == reflect.Bool:
		n.Kind = Boolean
	case reflect.Int <= kind && kind <= reflect.Uintptr:
		n.Kind, n.Bits, n.Unsigned = Integer, t.Bits(), kind >= reflect.Uint
	case kind == reflect.Float32 || kind == reflect.Float64:
		n.Kind, n.Bits = Number, t.Bits()
	case kind == reflect.Interface && (r.Output || t.NumMethod() == 0):
		n.Kind = Any
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		n.Nullable = r.Output
		n.Check = func(raw string) error {
			_, err := base64.StdEncoding.DecodeString(jsonw.Text(raw))
			return err
		}
	case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Struct,
		kind == reflect.Map && (r.Output || t.Key().Kind() == reflect.String):
		return n, r.composite(n, t)
	default:
		return nil, fmt.Errorf("the type %s can't be written as JSON", t)
	}
	return n, nil
}

func (r *Reflector) composite(n *Node, t reflect.Type) (err error) {
	if r.open == nil {
		r.open = map[reflect.Type]*Node{}
	}
	r.open[t] = n
	defer delete(r.open, t)
	switch t.Kind() {
	case reflect.Struct:
		n.Kind, n.Struct = Object, true
		n.Fields, err = r.fields(t, func(name string) string { return name })
		return err
	case reflect.Map:
		n.Kind, n.Nullable = Object, r.Output
	case reflect.Slice:
		n.Kind, n.Nullable = Array, r.Output
	default:
		n.Kind, n.Len = Array, t.Len()
	}
	n.Elem, err = r.Node(t.Elem())
	return err
}

// special returns the node of a type that has its own encoding, or nil.
func (r *Reflector) special(t reflect.Type) *Node {
	if t.PkgPath() == "" && t.Kind() != reflect.Struct {
		return nil
	}
	pointer := reflect.PointerTo(t)
	check := func(raw string) error { return decodeSelf(reflect.New(t), raw) }
	switch {
	case t == reflect.TypeFor[time.Time]():
		return &Node{Kind: Time}
	case t == reflect.TypeFor[json.Number]():
		return &Node{Kind: Number}
	case t == r.Secret:
		return &Node{Secret: true}
	case r.Output && pointer.Implements(reflect.TypeFor[json.Marshaler]()):
		return &Node{Kind: Any}
	case r.Output && t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return &Node{}
	case r.Output && pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return &Node{Kind: Any} // text only where the value is addressable
	case r.Output:
	case t == reflect.TypeFor[time.Duration]():
		return &Node{Kind: Duration}
	case pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return &Node{Check: check}
	case pointer.Implements(reflect.TypeFor[json.Unmarshaler]()):
		return &Node{Kind: Any, Check: check}
	}
	return nil
}

// fields lists a struct's members. As in encoding/json, embedded structs are
// flattened and a shallower field hides a deeper one.
func (r *Reflector) fields(t reflect.Type, rename func(string) string) ([]Field, error) {
	list := make([]Field, 0, t.NumField())
	var visit func(t reflect.Type, index []int, outer []reflect.Type) error
	visit = func(t reflect.Type, index []int, outer []reflect.Type) error {
		for i := range t.NumField() {
			sf := t.Field(i)
			tag := sf.Tag.Get("json")
			name, options, _ := strings.Cut(tag, ",")
			f := Field{Name: name, GoName: sf.Name, Index: sf.Index, Tag: sf.Tag}
			if index != nil {
				f.Index = append(slices.Clip(index), i)
			}
			inner := sf.Type
			if inner.Kind() == reflect.Pointer {
				inner = inner.Elem()
			}
			if sf.Anonymous && name == "" && inner.Kind() == reflect.Struct && r.special(inner) == nil {
				if !r.Output && !sf.IsExported() && inner != sf.Type {
					return fmt.Errorf("field %s: an embedded pointer to an unexported type can't be set", sf.Name)
				}
				if inner == t || slices.Contains(outer, inner) {
					continue
				}
				if err := visit(inner, f.Index, append(outer, t)); err != nil {
					return err
				}
				continue
			}
			if tag == "-" || !sf.IsExported() {
				continue
			}
			if name == "" {
				f.Name = rename(sf.Name)
			}
			if err := r.field(&f, &sf, options); err != nil {
				return fmt.Errorf("field %s: %w", sf.Name, err)
			}
			switch j := slices.IndexFunc(list, func(g Field) bool { return g.Name == f.Name }); {
			case j < 0:
				list = append(list, f)
			case len(f.Index) < len(list[j].Index):
				list[j] = f
			case len(f.Index) == len(list[j].Index) && r.Output:
				list[j].Node = &Node{Kind: Any}
			case len(f.Index) == len(list[j].Index):
				return fmt.Errorf("fields %s and %s are both named %q", list[j].GoName, f.GoName, f.Name)
			}
		}
		return nil
	}
	err := visit(t, nil, nil)
	return list, err
}

// field fills in a field's node and what its tags declare.
func (r *Reflector) field(f *Field, sf *reflect.StructField, options string) (err error) {
	if f.Node, err = r.Node(sf.Type); err != nil {
		return err
	}
	get := func(key string) string {
		if !strings.Contains(string(sf.Tag), key) { // much quicker than parsing the tag
			return ""
		}
		return sf.Tag.Get(key)
	}
	m := &f.Meta
	m.Help = get("help")
	if r.Output {
		if slices.Contains(strings.Split(options, ","), "string") {
			f.Node = &Node{Kind: Any}
		}
		return nil
	}
	m.Default, m.Min, m.Max, m.Env = get("default"), get("min"), get("max"), get("env")
	if choices := get("choices"); choices != "" {
		m.Choices = strings.Split(choices, "|")
	}
	secrecy, stdin := get("secret"), get("stdin")
	m.Secret, m.NotSecret, m.Stdin = secrecy == "true", secrecy == "false", stdin == "true"
	if secrecy != "" && !m.Secret && !m.NotSecret || stdin != "" && !m.Stdin {
		return fmt.Errorf(`the secret tag is "true" or "false", and the stdin tag is "true"`)
	}
	f.Node, err = f.Node.Constrain(m)
	return err
}
