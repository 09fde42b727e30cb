package jsonw

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
)

// This file looks inside Go values for what encoding/json does not report.

// parts yields the values inside v that encoding/json encodes one by one, each with
// its name in the JSON. The value behind a pointer, and an embedded struct, have none.
func parts(v reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		switch selfEncoder(v).(type) {
		case json.Marshaler, encoding.TextMarshaler:
			return
		}
		switch v.Kind() {
		case reflect.Pointer, reflect.Interface:
			if !v.IsNil() {
				yield("", v.Elem())
			}
		case reflect.Slice, reflect.Array:
			for i := range v.Len() {
				if !yield(strconv.Itoa(i), v.Index(i)) {
					return
				}
			}
		case reflect.Map:
			for entry := v.MapRange(); entry.Next(); {
				if !yield(fmt.Sprint(entry.Key()), entry.Value()) {
					return
				}
			}
		case reflect.Struct:
			for i := range v.NumField() {
				if name, encoded := fieldName(v.Type().Field(i)); encoded && !yield(name, v.Field(i)) {
					return
				}
			}
		}
	}
}

func fieldName(f reflect.StructField) (name string, encoded bool) {
	tag := f.Tag.Get("json")
	name, _, _ = strings.Cut(tag, ",")
	if f.Anonymous {
		return name, tag != "-"
	}
	return cmp.Or(name, f.Name), f.IsExported() && tag != "-"
}

// selfEncoder returns v with the methods that encoding/json would find on it, or nil.
func selfEncoder(v reflect.Value) any {
	switch {
	case !v.IsValid() || !v.CanInterface() || v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer && v.IsNil():
		return nil
	case v.CanAddr() && v.Kind() != reflect.Pointer:
		return v.Addr().Interface()
	}
	return v.Interface()
}

// hasBadText reports whether encoding/json meets a string in v that is not UTF-8.
func hasBadText(v reflect.Value, depth int) bool {
	const maxDepth = 1000 // A field that another hides may lead round in a circle.
	switch encoder := selfEncoder(v).(type) {
	case json.Marshaler:
		return false
	case encoding.TextMarshaler:
		text, _ := encoder.MarshalText() // It has just succeeded.
		return !utf8.Valid(text)
	}
	if v.Kind() == reflect.String {
		return !utf8.ValidString(v.String())
	}
	for name, part := range parts(v) {
		if !utf8.ValidString(name) || depth < maxDepth && hasBadText(part, depth+1) {
			return true
		}
	}
	return false
}

// FailingPath returns the names that lead to the part of value which can't be encoded.
func FailingPath(value any) []string {
	const maxSteps = 24 // A value may contain itself.
	var path []string
	v := reflect.ValueOf(value)
	for range maxSteps {
		name, part, found := failingPart(v)
		if !found {
			break
		}
		if name != "" {
			path = append(path, name)
		}
		v = part
	}
	return path
}

func failingPart(v reflect.Value) (name string, part reflect.Value, found bool) {
	for name, part := range parts(v) {
		if !part.CanInterface() { // An embedded struct of an unexported type can't be encoded alone.
			if name, inner, found := failingPart(part); found {
				return name, inner, true
			}
		} else if !encodes(part) {
			return name, part, true
		}
	}
	return "", reflect.Value{}, false
}

func encodes(v reflect.Value) (ok bool) {
	defer func() { ok = recover() == nil && ok }()
	if v.CanAddr() {
		v = v.Addr()
	}
	_, err := json.Marshal(v.Interface())
	return err == nil
}
