package portable

import (
	"cmp"
	"slices"
	"strings"
)

// The types of JSON. An integer is a number.
const (
	stringType = iota
	numberType
	booleanType
	objectType
	arrayType
	nullType
	typeCount
)

var typeNames = [typeCount]string{"string", "number", "boolean", "object", "array", "null"}

// typeNamed returns the type that a schema's keyword names, or -1.
func typeNamed(name string) int {
	if name == "integer" {
		return numberType
	}
	return slices.Index(typeNames[:], name)
}

// typeOf returns the type of a JSON value.
func typeOf(value string) int {
	switch value[0] {
	case '"':
		return stringType
	case 't', 'f':
		return booleanType
	case '{':
		return objectType
	case '[':
		return arrayType
	case 'n':
		return nullType
	}
	return numberType
}

// A split is what a schema admits of each type, or nil where it admits nothing. It
// may admit more than the schema does.
type split [typeCount]*option

// An option is a schema of one type, without AnyOf, OneOf or AllOf of its own.
// The schemas inside it may still have those.
type option struct {
	Schema
	// needs holds the required members of each object that was merged into it.
	needs [][]string
}

// split sorts what s admits by type. A nil schema admits any value.
func (s *Schema) split() split {
	if s == nil {
		s = &Schema{}
	}
	if s.Never {
		return split{}
	}
	all := s.splitOwnKeywords()
	for _, alternatives := range [][]*Schema{s.AnyOf, s.OneOf} {
		if len(alternatives) == 0 {
			continue
		}
		var either split
		for _, alternative := range alternatives {
			either = either.or(alternative.split())
		}
		all = all.and(either)
	}
	for _, part := range s.AllOf {
		all = all.and(part.split())
	}
	return all
}

func (s *Schema) splitOwnKeywords() (all split) {
	only := typeNamed(s.Type)
	switch { // Authors leave out a type that the other keywords imply.
	case only >= 0:
	case s.Properties != nil || s.Additional != nil:
		only = objectType
	case s.Items != nil:
		only = arrayType
	}
	values := s.Enum
	if s.Const != "" {
		values = []string{s.Const}
	}
	var choices [typeCount][]string
	for _, value := range values {
		choices[typeOf(value)] = append(choices[typeOf(value)], value)
	}
	for t := range all {
		if t == only || only < 0 && (len(values) == 0 || choices[t] != nil) {
			all[t] = s.optionOf(t)
			all[t].Enum = choices[t]
		}
	}
	return all
}

// optionOf returns the keywords of s that say something about one type.
func (s *Schema) optionOf(t int) *option {
	o := Schema{Type: typeNames[t], WriteOnly: s.WriteOnly, Title: s.Title, Description: s.Description, Default: s.Default, Verbatim: s.Verbatim}
	switch t {
	case stringType:
		o.Pattern, o.Format = s.Pattern, s.Format
		o.MinLength, o.MaxLength = s.MinLength, s.MaxLength
	case numberType:
		o.Minimum, o.Maximum = s.Minimum, s.Maximum
		o.Format = s.Format
		if s.Type == "integer" {
			o.Type = s.Type
		}
	case objectType:
		o.Properties, o.Required = s.Properties, s.Required
		o.Additional, o.AllowAdditional = s.Additional, s.AllowAdditional
	case arrayType:
		o.Items = s.Items
		o.MinItems, o.MaxItems = s.MinItems, s.MaxItems
	}
	return &option{Schema: o}
}

// and returns what both admit. A schema is not enforced on arguments, so if they
// contradict each other, it returns s rather than refuse everything.
func (s split) and(other split) (both split) {
	for t := range s {
		if s[t] != nil && other[t] != nil {
			both[t] = s[t].and(other[t])
		}
	}
	if both == (split{}) {
		return s
	}
	return both
}

// or returns what either admits.
func (s split) or(other split) split {
	for t := range s {
		if s[t] != nil && other[t] != nil {
			s[t] = s[t].or(other[t])
		} else {
			s[t] = cmp.Or(s[t], other[t])
		}
	}
	return s
}

func (o *option) and(other *option) *option {
	both := *o
	both.inherit(&other.Schema)
	if other.Type == "integer" {
		both.Type = other.Type
	}
	both.needs = listOr(o.needs, other.needs)
	both.Required = union(o.Required, other.Required)
	if o.Items != nil && other.Items != nil {
		both.Items = &Schema{AllOf: []*Schema{o.Items, other.Items}}
	}
	if o.Properties != nil && other.Properties != nil {
		both.Properties = mergeProperties(o, other, func(a, b *Schema) *Schema { return &Schema{AllOf: []*Schema{a, b}} })
	}
	return &both
}

// or keeps the constraints that both options have, and joins their choices and members.
func (o *option) or(other *option) *option {
	anyOf := func(a, b *Schema) *Schema { return &Schema{AnyOf: []*Schema{a, b}} }
	either := &option{Schema: Schema{
		Type:    cmp.Or(same(o.Type, other.Type), "number"),
		Pattern: same(o.Pattern, other.Pattern), Format: same(o.Format, other.Format),
		Minimum: same(o.Minimum, other.Minimum), Maximum: same(o.Maximum, other.Maximum),
		MinLength: same(o.MinLength, other.MinLength), MaxLength: same(o.MaxLength, other.MaxLength),
		MinItems: same(o.MinItems, other.MinItems), MaxItems: same(o.MaxItems, other.MaxItems),
		Description: sentences(o.Description, other.Description),
	}}
	if o.Enum != nil && other.Enum != nil {
		either.Enum = union(o.Enum, other.Enum)
	}
	if o.Items != nil && other.Items != nil {
		either.Items = anyOf(o.Items, other.Items)
	}
	if o.Type != "object" {
		return either
	}
	if o.Additional != nil && other.Additional != nil {
		either.Additional = anyOf(o.Additional, other.Additional)
	}
	either.Properties = mergeProperties(o, other, anyOf)
	for _, name := range o.Required {
		if slices.Contains(other.Required, name) {
			either.Required = append(either.Required, name)
		}
	}
	either.needs = slices.Concat(listOr(o.needs, [][]string{o.Required}), listOr(other.needs, [][]string{other.Required}))
	return either
}

// mergeProperties returns the properties of both options. Where both say something
// about a member, join makes one schema of the two.
func mergeProperties(a, b *option, join func(a, b *Schema) *Schema) []Property {
	var merged []Property
	seen := map[string]bool{}
	for _, p := range slices.Concat(a.Properties, b.Properties) {
		if seen[p.Name] {
			continue
		}
		seen[p.Name] = true
		if inA, inB := a.member(p.Name), b.member(p.Name); inA != nil && inB != nil {
			p.Schema = join(inA, inB)
		}
		merged = append(merged, p)
	}
	return merged
}

// member returns the schema of an object's member, or nil if the object lists its
// members and this is none of them.
func (o *option) member(name string) *Schema {
	if i := slices.IndexFunc(o.Properties, func(p Property) bool { return p.Name == name }); i >= 0 {
		return o.Properties[i].Schema
	}
	if o.Properties == nil && o.Additional == nil {
		return &Schema{}
	}
	return o.Additional
}

// values returns the options other than null.
func (s split) values() []*option {
	return slices.DeleteFunc(s[:nullType], func(o *option) bool { return o == nil })
}

// isAny reports whether s says nothing that is worth knowing about a value.
func (s split) isAny() bool {
	return !slices.ContainsFunc(s[:arrayType], func(o *option) bool {
		return o == nil || o.Type == "integer" || o.Enum != nil || o.Properties != nil
	})
}

// description returns what the options say about the value.
func (s split) description() (text string) {
	for _, o := range s {
		if o != nil {
			text = sentences(text, cmp.Or(o.Description, o.Title))
		}
	}
	return text
}

func same(a, b string) string {
	if a != b {
		return ""
	}
	return a
}

func union(a, b []string) []string {
	a = slices.Clip(a)
	for _, s := range b {
		if !slices.Contains(a, s) {
			a = append(a, s)
		}
	}
	return a
}

// sentences returns text followed by more, unless it says that already.
func sentences(text, more string) string {
	switch {
	case strings.Contains(text, more):
		return text
	case text == "":
		return more
	}
	return strings.TrimSuffix(text, ".") + ". " + more
}
