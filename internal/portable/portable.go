// Package portable writes JSON Schemas that MCP clients and model APIs take. Some
// of those refuse references, lists of types or boolean schemas, so a [Schema] has
// no way to hold them.
//
// Other packages read their own sources, such as Go types, into a Schema, and
// [Schema.JSON] writes it for the catalog. MCP publishes a stricter form of it,
// which [Schema.PlainInput] and [Schema.PlainOutput] make.
package portable

import (
	"cmp"
	"slices"
)

// A Schema is a JSON Schema. The zero Schema admits any value. An empty field is
// left out, except that Enum, Properties and Required are left out only when nil.
// Schemas may share their parts, but none may contain itself.
type Schema struct {
	// Type is the name of one JSON type. [Types] makes a schema of several.
	Type string
	// Never says that no value is admitted, as the boolean schema false does.
	Never bool

	Pattern, Format string
	// Enum and Const hold values as JSON.
	Enum  []string
	Const string
	// The bounds are JSON numbers.
	Minimum, Maximum     string
	MinLength, MaxLength string
	MinItems, MaxItems   string

	Items      *Schema
	Properties []Property
	Required   []string
	// Additional is the schema of the members that Properties does not name. Where
	// there is none, AllowAdditional can say whether such members are allowed.
	Additional      *Schema
	AllowAdditional *bool

	AnyOf, OneOf, AllOf []*Schema

	WriteOnly          bool
	Title, Description string
	// Default is a value as JSON.
	Default string

	// Verbatim is a JSON object of keywords that an author wrote and answers for.
	// It takes the place of all fields but Description and Default, which replace
	// the keywords of those names.
	Verbatim string
}

// A Property is a member of an object.
type Property struct {
	Name   string
	Schema *Schema
}

// Types returns the schema of a value that has one of the named types.
func Types(names ...string) *Schema {
	s := &Schema{}
	for _, name := range names {
		s.AnyOf = append(s.AnyOf, &Schema{Type: name})
	}
	return s
}

// AnyOutput returns the schema of any value in a result. It lists the types,
// since some clients refuse a schema that has none.
func AnyOutput() *Schema {
	s := AnyItem()
	s.AnyOf = append(s.AnyOf, &Schema{Type: "array"})
	return s
}

// AnyInput returns the schema of any value in an argument. There the items of an
// array must have types too, so it leaves out arrays directly inside arrays.
func AnyInput() *Schema {
	s := AnyItem()
	s.AnyOf = append(s.AnyOf, &Schema{Type: "array", Items: AnyItem()})
	return s
}

// AnyItem returns the schema of any value other than an array.
func AnyItem() *Schema { return Types("string", "number", "boolean", "object", "null") }

// OrNull returns a schema that admits null beside what s admits.
func (s *Schema) OrNull() *Schema {
	return &Schema{AnyOf: []*Schema{s, {Type: "null"}}}
}

// WithoutNull reports whether null is one of the alternatives of s. If there is
// just one other, it returns that with the keywords of s, and otherwise s itself.
func (s *Schema) WithoutNull() (_ *Schema, nullable bool) {
	outer := *s
	for _, alternatives := range []*[]*Schema{&outer.AnyOf, &outer.OneOf} {
		others := slices.DeleteFunc(slices.Clone(*alternatives), func(a *Schema) bool { return a.Type == "null" })
		if len(others) < len(*alternatives) {
			nullable = true
		}
		if len(others) == 1 {
			*alternatives = nil
			outer.inherit(others[0])
			return &outer, nullable
		}
	}
	return s, nullable
}

// inherit gives s the keywords of other that it does not have itself.
func (s *Schema) inherit(other *Schema) {
	s.Type = cmp.Or(s.Type, other.Type)
	s.Never = s.Never || other.Never
	s.Pattern = cmp.Or(s.Pattern, other.Pattern)
	s.Format = cmp.Or(s.Format, other.Format)
	s.Enum = listOr(s.Enum, other.Enum)
	s.Const = cmp.Or(s.Const, other.Const)
	s.Minimum = cmp.Or(s.Minimum, other.Minimum)
	s.Maximum = cmp.Or(s.Maximum, other.Maximum)
	s.MinLength = cmp.Or(s.MinLength, other.MinLength)
	s.MaxLength = cmp.Or(s.MaxLength, other.MaxLength)
	s.MinItems = cmp.Or(s.MinItems, other.MinItems)
	s.MaxItems = cmp.Or(s.MaxItems, other.MaxItems)
	s.Items = cmp.Or(s.Items, other.Items)
	s.Properties = listOr(s.Properties, other.Properties)
	s.Required = listOr(s.Required, other.Required)
	if s.Additional == nil && s.AllowAdditional == nil {
		s.Additional = other.Additional
		s.AllowAdditional = other.AllowAdditional
	}
	s.AnyOf = listOr(s.AnyOf, other.AnyOf)
	s.OneOf = listOr(s.OneOf, other.OneOf)
	s.AllOf = listOr(s.AllOf, other.AllOf)
	s.WriteOnly = s.WriteOnly || other.WriteOnly
	s.Title = cmp.Or(s.Title, other.Title)
	s.Description = cmp.Or(s.Description, other.Description)
	s.Default = cmp.Or(s.Default, other.Default)
	s.Verbatim = cmp.Or(s.Verbatim, other.Verbatim)
}

// listOr returns list, or fallback if list is nil.
func listOr[T any](list, fallback []T) []T {
	if list == nil {
		return fallback
	}
	return list
}
