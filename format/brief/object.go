package brief

import (
	"slices"

	"github.com/tidwall/gjson"
)

type member struct{ key, value gjson.Result }

// An object holds the members that are still to be written. A layout takes those
// that it knows and writes the rest as they are, so that a new one is never lost.
type object struct{ members []member }

// objectOf returns the members of v, of which anything but an object has none.
func objectOf(v gjson.Result) *object {
	var o object
	if !v.IsObject() {
		return &o
	}
	for key, value := range v.ForEach {
		o.members = append(o.members, member{key, value})
	}
	return &o
}

func (o *object) isEmpty() bool { return len(o.members) == 0 }

// takeIf removes and returns the member with the key, if its value passes the test.
func (o *object) takeIf(key string, test func(gjson.Result) bool) gjson.Result {
	for i, m := range o.members {
		if m.key.Str == key && test(m.value) {
			o.members = slices.Delete(o.members, i, i+1)
			return m.value
		}
	}
	return gjson.Result{}
}

func (o *object) take(key string) gjson.Result { return o.takeIf(key, gjson.Result.Exists) }

func (o *object) drop(keys ...string) {
	for _, key := range keys {
		o.take(key)
	}
}

func isNumber(v gjson.Result) bool { return v.Type == gjson.Number }

// notes returns the members as phrases, such as "stream" and "needs --confirm".
func (o *object) notes() []string {
	var notes []string
	for _, m := range o.members {
		switch name := prose(m.key.Str); m.value.Type {
		case gjson.True:
			notes = append(notes, name)
		case gjson.String:
			notes = append(notes, name+" "+phrase(m.value))
		default:
			notes = append(notes, name+" "+inline(m.value))
		}
	}
	return notes
}

// describe returns the description followed by the other members as notes.
func (o *object) describe() string {
	description := prose(o.take("description").Str)
	return joinNotes(append([]string{description}, o.notes()...))
}
