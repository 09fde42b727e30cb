package schema

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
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
	// Compile reads the patterns in tags. It may be nil.
	Compile Compiler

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
	case jsonw.IsBytes(t) && (r.Output || r.special(t.Elem()) == nil):
		n.Nullable = r.Output
		n.Check = func(raw string) error {
			_, err := base64.StdEncoding.DecodeString(jsonw.Text(raw))
			return err
		}
	case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Struct, kind == reflect.Map:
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
		n.Key, err = r.key(t)
		if err != nil {
			return err
		}
	case reflect.Slice:
		n.Kind, n.Nullable = Array, r.Output
	default:
		n.Kind, n.Sized, n.Len = Array, true, t.Len()
	}
	n.Elem, err = r.Node(t.Elem())
	return err
}

// key returns the node of a map's keys, or nil if they may be any text.
func (r *Reflector) key(m reflect.Type) (*Node, error) {
	t := m.Key()
	switch kind := t.Kind(); {
	case r.Output && t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return nil, nil
	case !r.Output && reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return &Node{Check: checkOf(t)}, nil
	case kind == reflect.String:
		return nil, nil
	case reflect.Int <= kind && kind <= reflect.Uintptr:
		return &Node{Kind: Integer, Bits: t.Bits(), Unsigned: kind >= reflect.Uint}, nil
	}
	return nil, fmt.Errorf("the type %s can't be written as JSON", m)
}

// checkOf returns the check of a type that decodes itself.
func checkOf(t reflect.Type) func(string) error {
	return func(raw string) error { return decodeSelf(reflect.New(t), raw) }
}

// special returns the node of a type that has its own encoding, or nil.
func (r *Reflector) special(t reflect.Type) *Node {
	if t.PkgPath() == "" && t.Kind() != reflect.Struct || t.Kind() == reflect.Interface {
		return nil
	}
	pointer := reflect.PointerTo(t)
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
		return &Node{Check: checkOf(t)}
	case pointer.Implements(reflect.TypeFor[json.Unmarshaler]()):
		return &Node{Kind: Any, Check: checkOf(t)}
	}
	return nil
}
