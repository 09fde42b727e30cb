// Package layout holds what the formats for readers share.
package layout

import (
	"slices"

	"github.com/tidwall/gjson"
)

// A Member is one key of an object, with its value.
type Member struct{ Key, Value gjson.Result }

// An Object holds the members that are still to be written. A layout takes those
// that it knows and writes the rest as they are, so that a new one is never lost.
type Object struct{ Members []Member }

// ObjectOf returns the members of v, of which anything but an object has none.
func ObjectOf(v gjson.Result) *Object {
	var o Object
	if !v.IsObject() {
		return &o
	}
	for key, value := range v.ForEach {
		o.Members = append(o.Members, Member{key, value})
	}
	return &o
}

// IsEmpty reports whether no member is left.
func (o *Object) IsEmpty() bool { return len(o.Members) == 0 }

// TakeIf removes and returns the member with the key, if its value passes the test.
func (o *Object) TakeIf(key string, test func(gjson.Result) bool) gjson.Result {
	for i, m := range o.Members {
		if m.Key.Str == key && test(m.Value) {
			o.Members = slices.Delete(o.Members, i, i+1)
			return m.Value
		}
	}
	return gjson.Result{}
}

// Take removes and returns the member with the key.
func (o *Object) Take(key string) gjson.Result { return o.TakeIf(key, gjson.Result.Exists) }

// Drop removes the members with the keys.
func (o *Object) Drop(keys ...string) {
	for _, key := range keys {
		o.Take(key)
	}
}
