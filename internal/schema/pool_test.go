package schema_test

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// This file generates types and their values. reflect.StructOf can't give a type
// methods or embed one that has them, so such types are declared here.

// A hue is a byte that is text in both directions.
type hue uint8

func (h hue) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "hue%d", h), nil }

func (h *hue) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(strings.TrimPrefix(string(text), "hue"), 10, 8)
	*h = hue(n)
	return err
}

// A shade is a byte that is text only where it is addressable.
type shade uint8

func (s *shade) MarshalText() ([]byte, error)    { return hue(*s).MarshalText() }
func (s *shade) UnmarshalText(text []byte) error { return (*hue)(s).UnmarshalText(text) }

// A boxed is a byte that is a JSON array.
type boxed uint8

func (b boxed) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, "[%d]", b), nil }

func (b *boxed) UnmarshalJSON(data []byte) error {
	var box [1]uint8
	err := json.Unmarshal(data, &box)
	*b = boxed(box[0])
	return err
}

// A shown is a byte that can be written as text, but not read from it.
type shown uint8

func (s shown) MarshalText() ([]byte, error) { return hue(s).MarshalText() }

// A shout is a string that changes when it is read.
type shout string

func (s *shout) UnmarshalText(text []byte) error {
	*s = shout(strings.ToUpper(string(text)))
	return nil
}

// A pair is a struct that is text.
type pair struct{ X, Y int8 }

func (p pair) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%d:%d", p.X, p.Y), nil }

func (p *pair) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%d:%d", &p.X, &p.Y)
	return err
}

type (
	plainByte uint8
	blob      []byte
	hues      []hue
	nest      []nest
	chain     struct {
		A    int
		Next *chain `json:",omitempty"`
	}
	hidden struct{ A, B int }

	stamped      struct{ time.Time }
	embedsHidden struct{ hidden }
	namesHidden  struct {
		hidden `json:"h"`
	}
	embedsByte      struct{ PlainNumber }
	PlainNumber     int
	twoTextEmbedded struct {
		pair
		netip.Addr
	}
)

// poolOfBoth lists the types that are tried as arguments and as results.
var poolOfBoth = []any{
	"", false, 0, int8(0), uint8(0), uint16(0), uint64(0), uintptr(0), float32(0), 0.0, []byte{}, new(any),
	hue(0), shade(0), boxed(0), shown(0), plainByte(0), shout(""), pair{}, blob{}, hues{}, nest{}, chain{},
	[]hue{}, []shade{}, []boxed{}, []shown{}, []plainByte{},
	time.Time{}, time.Duration(0), json.Number(""), json.RawMessage{}, netip.Addr{}, big.Int{},
	stamped{}, embedsHidden{}, namesHidden{}, embedsByte{},
}

// poolOfResults lists the types that can't be arguments, or that are by other rules than encoding/json's.
var poolOfResults = []any{new(encoding.TextMarshaler), new(json.Marshaler), twoTextEmbedded{}}

var poolOfKeys = []any{"", "", 0, uint8(0), hue(0), shout(""), pair{}, time.Duration(0)}

// A generator makes types and values.
type generator struct {
	*rand.Rand
	pool []any
	// nils says that values may hold nil.
	nils bool
}

func pick[T any](g generator, list ...T) T { return list[g.IntN(len(list))] }

// typeOf returns the type of a sample, for which a pointer stands if it is an interface.
func typeOf(sample any) reflect.Type {
	t := reflect.TypeOf(sample)
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func (g generator) anyType(depth int) reflect.Type {
	if depth == 0 {
		return typeOf(pick(g, g.pool...))
	}
	switch g.IntN(9) {
	case 0:
		return reflect.PointerTo(g.anyType(depth - 1))
	case 1:
		return reflect.SliceOf(g.anyType(depth - 1))
	case 2:
		return reflect.ArrayOf(g.IntN(3), g.anyType(depth-1))
	case 3:
		return reflect.MapOf(typeOf(pick(g, poolOfKeys...)), g.anyType(depth-1))
	case 4:
		return g.structType(depth - 1)
	}
	return g.anyType(0)
}

// structType returns a struct whose names are few, so that they often conflict.
func (g generator) structType(depth int) reflect.Type {
	var fields []reflect.StructField
	for _, i := range g.Perm(5)[:1+g.IntN(4)] {
		f := reflect.StructField{Name: string(rune('A' + i)), Type: g.anyType(depth)}
		name := pick(g, "", "", "", "", "", "a", "b", "A", "B", "-", "x y", "é", `bad\name`)
		if depth > 0 && g.IntN(3) == 0 {
			f.Anonymous = true
			f.Type = g.structType(depth - 1)
			f.Type = pick(g, f.Type, reflect.PointerTo(f.Type))
			name = pick(g, "", "", "", name)
		}
		f.Tag = reflect.StructTag("json:" + strconv.Quote(name+pick(g, "", "", "", ",", ",omitempty", ",omitzero", ",string")))
		fields = append(fields, f)
	}
	return reflect.StructOf(fields)
}

// fill gives v a random value.
func (g generator) fill(v reflect.Value, depth int) {
	if sample := g.sample(v.Type()); sample != nil {
		if v.Kind() != reflect.Interface || !g.nils || g.IntN(2) == 0 {
			v.Set(reflect.ValueOf(sample))
		}
		return
	}
	size := g.IntN(3)
	if depth > 8 {
		size = 0
	}
	switch kind := v.Kind(); {
	case v.CanInt():
		v.SetInt(pick(g, 0, -1, 100, g.Int64()))
	case v.CanUint():
		v.SetUint(pick(g, 0, 1, g.Uint64()))
	case v.CanFloat():
		v.SetFloat(pick(g, 0, 1, 1e21, g.NormFloat64()))
	case kind == reflect.Bool:
		v.SetBool(size > 0)
	case kind == reflect.String:
		v.SetString(pick(g, "", "blue", "5", "null", `"q"`, "[1]", "é\n\u202e"))
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() || field.Anonymous {
				g.fill(value, depth+1)
			}
		}
	case kind == reflect.Array:
		for i := range v.Len() {
			g.fill(v.Index(i), depth+1)
		}
	case size == 0 && (g.nils || v.Type() == reflect.TypeFor[*chain]() && depth > 8):
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		g.fill(v.Elem(), depth+1)
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), size, size))
		for i := range size {
			g.fill(v.Index(i), depth+1)
		}
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range size {
			v.SetMapIndex(g.value(v.Type().Key(), depth+1), g.value(v.Type().Elem(), depth+1))
		}
	}
}

func (g generator) value(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	g.fill(v, depth)
	return v
}

// sample returns a value of a type that fill can't build from its parts, or nil.
func (g generator) sample(t reflect.Type) any {
	switch t {
	case reflect.TypeFor[any]():
		return pick[any](g, "text", 1.5, true, []any{1, nil}, map[string]any{"k": []any{}})
	case reflect.TypeFor[encoding.TextMarshaler]():
		return hue(1)
	case reflect.TypeFor[json.Marshaler]():
		return boxed(1)
	case reflect.TypeFor[time.Time]():
		return time.Unix(g.Int64N(1<<32), g.Int64N(1e9)).UTC()
	case reflect.TypeFor[json.Number]():
		return pick[json.Number](g, "1", "-1.50", "9007199254740993")
	case reflect.TypeFor[json.RawMessage]():
		return json.RawMessage(pick(g, `1`, `"a"`, `{"a":[1]}`))
	case reflect.TypeFor[netip.Addr]():
		return netip.IPv6Loopback()
	case reflect.TypeFor[big.Int]():
		return *big.NewInt(g.Int64())
	}
	return nil
}
