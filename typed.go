package agcli

import (
	"context"
	"reflect"
	"slices"

	"github.com/agcli-go/agcli/internal/schema"
)

// Typed makes a handler of a function whose arguments are the fields of the
// struct In. The types give validation, help and JSON Schemas.
//
// A field joins the usage by its JSON name, or else by its Go name in kebab
// case. One that the usage omits becomes an optional flag, unless a group or the
// app declares it. Tags mean what the fields of [Param] do, and have their names
// in lower case:
//
//	Lines int `json:"lines" help:"How many" default:"20" min:"1"`
//
// A field can be a string, boolean, number, [time.Duration], [time.Time],
// [Secret] or any type with UnmarshalText; a slice of those; a pointer, which is
// nil when nothing was given; or a struct or map, which callers write as JSON or
// as key=value. Embedded structs are flattened.
func Typed[In, Out any](f func(context.Context, *Call, In) (Out, error)) Handler {
	return typedFunc[In, Out](f)
}

type typedFunc[In, Out any] func(context.Context, *Call, In) (Out, error)

// typedHandler keeps reflection out of programs that have no typed handler.
type typedHandler interface {
	signature(schema.Compiler) (*signature, error)
	resultShape() (paged, log bool)
	returnsFile() bool
}

// A signature is what a typed handler's types say.
type signature struct {
	fields []schema.Field
	// result is the type of the result or, for a Page, of its rows.
	result reflect.Type
}

func (typedFunc[In, Out]) signature(compile schema.Compiler) (*signature, error) {
	return newSignature(reflect.TypeFor[In](), reflect.TypeFor[Out](), compile)
}

func (typedFunc[In, Out]) resultShape() (paged, log bool) {
	var none Out
	_, paged = any(none).(pager)
	_, log = any(none).(logHolder)
	return paged, log
}

func (typedFunc[In, Out]) returnsFile() bool {
	switch any((*Out)(nil)).(type) {
	case *File, **File:
		return true
	}
	return false
}

func (f typedFunc[In, Out]) handle(ctx context.Context, c *Call) (any, error) {
	var in In
	if err := c.decodeInput(reflect.ValueOf(&in).Elem()); err != nil {
		return nil, err
	}
	return f(ctx, c, in)
}

func (c *Call) decodeInput(in reflect.Value) error {
	fields := c.inv.signature.fields
	c.session.record(func(n *notes) {
		n.read = slices.Grow(n.read, len(fields))
		for i := range fields {
			n.markRead(fields[i].Name)
		}
	})
	if err := schema.DecodeFields(fields, in, string(c.Args)); err != nil {
		return Errorf(ExitUsage, "the arguments don't fit the command's input: %w", err)
	}
	return nil
}

func newSignature(in, out reflect.Type, compile schema.Compiler) (*signature, error) {
	reflector := schema.Reflector{Secret: reflect.TypeFor[Secret](), Compile: compile}
	fields, err := reflector.Arguments(in)
	if err != nil {
		return nil, err
	}
	sig := &signature{fields: fields, result: out}
	if out.Kind() == reflect.Pointer {
		out = out.Elem()
	}
	if out == reflect.TypeFor[File]() {
		sig.result = reflect.TypeFor[SavedFile]()
	}
	if out.Kind() == reflect.Struct && out.Implements(reflect.TypeFor[pager]()) {
		items, _ := out.FieldByName("Items")
		sig.result = items.Type
	}
	return sig, nil
}

// resultNode describes the result. Only descriptions need that, so a call does not pay for it.
func (s *signature) resultNode() (*schema.Node, error) {
	reflector := schema.Reflector{Output: true, Secret: reflect.TypeFor[Secret]()}
	return reflector.Node(s.result)
}
