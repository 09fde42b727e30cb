package jobs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/riverqueue/river"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/extend"
)

// declared yields the name, or an alias, and the type of each kind of job that q knows.
func (q *Queue[TTx]) declared() iter.Seq2[string, reflect.Type] {
	var types []reflect.Type
	for _, k := range q.Kinds {
		types = append(types, k.args)
	}
	for _, r := range q.Recurring {
		if r.Args != nil {
			types = append(types, reflect.TypeOf(r.Args))
		}
	}
	return func(yield func(string, reflect.Type) bool) {
		for _, t := range types {
			for _, name := range namesOf(zero(t)) {
				if !yield(name, t) {
					return
				}
			}
		}
	}
}

// namesOf returns the name of a kind, and those that it had before.
func namesOf(args river.JobArgs) []string {
	names := []string{args.Kind()}
	if renamed, ok := args.(river.JobArgsWithKindAliases); ok {
		names = append(names, renamed.KindAliases()...)
	}
	return names
}

// typeOf returns the type of a kind's arguments, or nil.
func (q *Queue[TTx]) typeOf(kind string) reflect.Type {
	for name, t := range q.declared() {
		if name == kind {
			return t
		}
	}
	return nil
}

func (q *Queue[TTx]) kindNames() (names []string) {
	for name := range q.declared() {
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// storable refuses arguments that hold an agcli.Secret, which JSON would lose.
// Encoding it here would not help: the application's own inserts would still lose it.
func storable(args reflect.Type) error {
	seen := map[reflect.Type]bool{}
	var check func(t reflect.Type, path string) error
	check = func(t reflect.Type, path string) error {
		if t == reflect.TypeFor[agcli.Secret]() {
			return agcli.BadDefinition(`%s is an agcli.Secret, which River would store as "<redacted>": make it a string with the tag secret:"true"`, path)
		}
		if seen[t] {
			return nil
		}
		switch seen[t] = true; t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			return check(t.Elem(), path)
		case reflect.Struct:
			for f := range t.Fields() {
				if (f.IsExported() || f.Anonymous) && f.Tag.Get("json") != "-" {
					if err := check(f.Type, path+"."+f.Name); err != nil {
						return err
					}
				}
			}
		}
		return nil
	}
	return check(args, args.String())
}

// redacted is what stands in for a value that is withheld.
var redacted = agcli.Secret{}

// A redactor takes the secrets out of one job. Its arguments go first, since
// they tell what must not show in the worker's errors and output either.
type redactor struct {
	mask extend.Mask
	// withheld holds the numbers among the arguments that are not shown, each as its
	// name, a colon and its digits. The mask leaves numbers alone.
	withheld []string
}

// args returns encoded arguments without their secrets. t is their type, or nil.
func (r *redactor) args(encoded []byte, t reflect.Type) any {
	value := decode(encoded)
	leaves("", value, func(_, text string, _ bool) { r.mask.AddInside(text) })
	if t == nil { // No declaration tells which of them are secret.
		return r.withhold("", value)
	}
	return r.value(value, t)
}

func decode(encoded []byte) (value any) {
	d := json.NewDecoder(bytes.NewReader(encoded))
	d.UseNumber()
	_ = d.Decode(&value) // what is not JSON is not shown
	return value
}

func (r *redactor) value(value any, t reflect.Type) any {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	elem := reflect.TypeFor[any]()
	if k := t.Kind(); k == reflect.Slice || k == reflect.Array || k == reflect.Map {
		elem = t.Elem()
	}
	switch v := value.(type) {
	case string:
		return agcli.Redact("", v)
	case []any:
		for i := range v {
			v[i] = r.value(v[i], elem)
		}
	case map[string]any:
		for key, member := range v {
			field, known := reflect.StructField{Type: elem}, true
			if t.Kind() == reflect.Struct {
				field, known = fieldOf(t, key)
			}
			_, isSwitch := member.(bool)
			_, isNumber := member.(json.Number)
			secretByName := !isSwitch && !isNumber && extend.IsSecretName(key)
			switch tag := field.Tag.Get("secret"); {
			case tag == "true", tag != "false" && secretByName, !known: // A field that the type has lost may have been secret.
				v[key] = r.withhold(key, member)
			default:
				v[key] = r.value(member, field.Type)
			}
		}
	}
	return value
}

// fieldOf returns the field that has a JSON name, and of several one that is secret.
func fieldOf(t reflect.Type, key string) (found reflect.StructField, ok bool) {
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if cmp.Or(name, f.Name) == key && (!ok || f.Tag.Get("secret") == "true") {
			found, ok = f, true
		}
	}
	return found, ok
}

// withhold notes a value as secret, and returns its stand-in.
func (r *redactor) withhold(name string, value any) any {
	leaves(name, value, func(name, text string, isNumber bool) {
		r.mask.Add(name, text)
		if isNumber {
			r.withheld = append(r.withheld, name+":"+text)
		}
	})
	return redacted
}

// leaves calls visit with each string and number in decoded JSON, and the name of
// the nearest member that holds it.
func leaves(name string, value any, visit func(name, text string, isNumber bool)) {
	switch v := value.(type) {
	case string:
		visit(name, v, false)
	case json.Number:
		visit(name, v.String(), true)
	case []any:
		for _, element := range v {
			leaves(name, element, visit)
		}
	case map[string]any:
		for key, member := range v {
			leaves(key, member, visit)
		}
	}
}

// output returns what a worker recorded without the job's secrets, and reports
// whether it held any.
func (r *redactor) output(encoded []byte) (output any, changed bool) {
	if len(encoded) == 0 {
		return nil, false
	}
	masked, changed := r.mask.Data(encoded)
	output = decode(masked)
	return output, r.hideNumbers(output) || changed
}

// hideNumbers replaces each member that repeats a withheld number under its name,
// and reports whether there was one.
func (r *redactor) hideNumbers(value any) (changed bool) {
	switch v := value.(type) {
	case []any:
		for _, element := range v {
			changed = r.hideNumbers(element) || changed
		}
	case map[string]any:
		for key, member := range v {
			if number, ok := member.(json.Number); ok && slices.Contains(r.withheld, key+":"+number.String()) {
				v[key] = redacted
				changed = true
			}
			changed = r.hideNumbers(member) || changed
		}
	}
	return changed
}
