package schema

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// DecodeFields sets the struct v from the members of a checked object. Members
// without a field are passed over.
func DecodeFields(fields []Field, v reflect.Value, raw string) (err error) {
	jsonw.Each(raw, func(key, member string) bool {
		for i := range fields {
			if f := &fields[i]; f.Name == key {
				field := v
				for _, index := range f.Index {
					field = allocate(field).Field(index)
				}
				err = decode(f.Node, field, member)
			}
		}
		return err == nil
	})
	return err
}

func allocate(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer {
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = v.Elem()
	}
	return v
}

func decode(n *Node, v reflect.Value, raw string) (err error) {
	if raw == "null" && v.Kind() == reflect.Pointer {
		return nil
	}
	v = allocate(v)
	switch {
	case n.Check != nil || n.Secret || n.Kind == Time || n.Kind == Any:
		return decodeSelf(v.Addr(), raw)
	case n.Struct:
		return DecodeFields(n.Fields, v, raw)
	case n.Kind == Duration:
		d, err := time.ParseDuration(jsonw.Text(raw))
		v.SetInt(int64(d))
		return err
	case v.Kind() == reflect.String:
		v.SetString(jsonw.Text(raw))
	case n.Kind == Boolean:
		v.SetBool(raw == "true")
	case n.Kind == Number:
		f, err := strconv.ParseFloat(raw, n.Bits)
		v.SetFloat(f)
		return err
	case n.Unsigned:
		u, err := strconv.ParseUint(raw, 10, n.Bits)
		v.SetUint(u)
		return err
	case n.Kind == Integer:
		i, err := strconv.ParseInt(raw, 10, n.Bits)
		v.SetInt(i)
		return err
	case n.Kind == Array:
		elements := jsonw.Elements(raw)
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), len(elements), len(elements)))
		}
		for i := 0; i < min(len(elements), v.Len()) && err == nil; i++ {
			err = decode(n.Elem, v.Index(i), elements[i])
		}
	default:
		v.Set(reflect.MakeMap(v.Type()))
		jsonw.Each(raw, func(key, member string) bool {
			err = decodeEntry(n, v, key, member)
			return err == nil
		})
	}
	return err
}

// decodeEntry adds one member to the map m, whose node is n.
func decodeEntry(n *Node, m reflect.Value, name, member string) error {
	keyNode, rawKey := cmp.Or(n.Key, &Text), name
	if keyNode.Kind == String {
		rawKey = jsonw.String(name)
	}
	key := reflect.New(m.Type().Key()).Elem()
	if err := decode(keyNode, key, rawKey); err != nil {
		return err
	}
	if m.MapIndex(key).IsValid() { // A key's own decoder can make one of two spellings.
		return errors.New("a key of a map is given twice")
	}
	element := reflect.New(m.Type().Elem()).Elem()
	if err := decode(n.Elem, element, member); err != nil {
		return err
	}
	m.SetMapIndex(key, element)
	return nil
}

// decodeSelf leaves the work to the type that pointer points to, or to
// encoding/json, with numbers kept exact.
func decodeSelf(pointer reflect.Value, raw string) error {
	if u, ok := pointer.Interface().(encoding.TextUnmarshaler); ok {
		return u.UnmarshalText([]byte(jsonw.Text(raw)))
	}
	dec := json.NewDecoder(strings.NewReader(raw))
	dec.UseNumber()
	return dec.Decode(pointer.Interface())
}
