package portable

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// This file holds the rule for the schemas that MCP publishes. The strictest model
// APIs take only a plain schema: each part has one type and no alternatives, and
// only a string has an enum, in which no choice is empty. What a plain schema can't
// say goes into its description.
//
// In a schema that is made plain, Verbatim must hold only keywords that have no
// schemas in them. They are passed on wherever one type is left.

// PlainInput returns the plain schema of a call's arguments. A value that may have
// several types is published as a string, and the [Codec] says how one holds it.
func (s *Schema) PlainInput() (*Schema, *Codec) { return s.split().input() }

func (s split) input() (*Schema, *Codec) {
	values := s.values()
	if len(values) != 1 {
		return s.inputAsText()
	}
	o := values[0]
	plain := o.plain()
	if s[nullType] != nil {
		plain.Description = sentences(plain.Description, "May be null.")
	}
	var codec Codec
	switch o.Type {
	case "array":
		plain.Items, codec.items = o.Items.PlainInput()
	case "object":
		o.inputMembers(plain, &codec)
	}
	plain.Default = codec.Encode(plain.Default)
	return plain.withKeywords(o.Verbatim), codec.orNil()
}

// inputAsText returns the schema of a value that has no single type.
func (s split) inputAsText() (*Schema, *Codec) {
	what := "Any JSON value."
	if !s.isAny() && s != (split{}) {
		what = "JSON of the form " + s.sketch() + "."
	}
	plain := &Schema{Type: "string", Description: sentences(s.description(), what+" "+textHint)}
	codec := &Codec{asText: true}
	for _, o := range s.values() {
		plain.Default = cmp.Or(plain.Default, codec.Encode(o.Default))
	}
	return plain, codec
}

// inputMembers gives plain the members of an object, and codec the way to each of them.
func (o *option) inputMembers(plain *Schema, codec *Codec) {
	codec.members = map[string]*Codec{}
	for _, p := range o.Properties {
		if member := p.Schema.split(); member != (split{}) {
			p.Schema, codec.members[p.Name] = member.input()
			plain.Properties = append(plain.Properties, p)
		}
	}
	// Members that no schema describes can have any type, so they need no string to hold them.
	switch rest := o.Additional.split(); {
	case rest.isAny():
	case len(rest.values()) == 1 && rest[nullType] == nil:
		plain.Additional, codec.rest = rest.input()
	default:
		plain.Description = sentences(plain.Description, "Other members: "+rest.sketch()+".")
	}

	// Some APIs refuse a required member that is not among the properties.
	var unlisted []string
	for _, name := range o.Required {
		if _, listed := codec.members[name]; listed {
			plain.Required = append(plain.Required, name)
		} else {
			unlisted = append(unlisted, name)
		}
	}
	if unlisted != nil {
		plain.Description = sentences(plain.Description, "Needs "+strings.Join(unlisted, ", ")+".")
	}
	plain.Description = sentences(plain.Description, o.describeNeeds())
}

// describeNeeds says which members go together in an object that has several forms.
func (o *option) describeNeeds() string {
	var sets []string
	for _, names := range o.needs {
		if len(names) == 0 {
			return ""
		}
		sets = union(sets, []string{strings.Join(names, " and ")})
	}
	if len(sets) < 2 {
		return ""
	}
	return "Needs " + strings.Join(sets, ", or ") + "."
}

// PlainOutput returns the plain schema of a result, or nil if that has no single
// type. It refuses nothing that s admits: a part that has no single type is left
// out, and the description of the part around it says so.
func (s *Schema) PlainOutput() *Schema { return s.split().output() }

func (s split) output() *Schema {
	values := s.values()
	if len(values) != 1 || s[nullType] != nil {
		return nil
	}
	o := values[0]
	plain := o.plain()
	plain.AllowAdditional = nil
	if plain.Format != "" { // A string that was cut or masked has lost its format.
		plain.Description = sentences(plain.Description, "A "+plain.Format+".")
		plain.Format = ""
	}

	var leftOut []string
	part := func(name string, inner *Schema) *Schema {
		if inner == nil {
			return nil
		}
		value := inner.split()
		schema := value.output()
		if schema == nil {
			leftOut = append(leftOut, sketchMember(name, value))
		}
		return schema
	}
	plain.Items = part("each element", o.Items)
	for _, p := range o.Properties {
		if schema := part(p.Name, p.Schema); schema != nil {
			plain.Properties = append(plain.Properties, Property{p.Name, schema})
		}
	}
	if o.Properties == nil { // Otherwise it would also apply to the properties that were left out.
		plain.Additional = part("each member", o.Additional)
	}
	if leftOut != nil {
		plain.Description = sentences(plain.Description, "Of no single type: "+strings.Join(leftOut, ", ")+".")
	}
	return plain
}

// plain returns an option without the schemas inside it.
func (o *option) plain() *Schema {
	plain := o.Schema
	plain.Items = nil
	plain.Additional = nil
	plain.Required = nil
	plain.Verbatim = ""
	if o.Properties != nil {
		plain.Properties = []Property{}
	}
	if plain.Default == "null" {
		plain.Default = ""
	}
	if o.Enum != nil && (o.Type != "string" || slices.Contains(o.Enum, `""`)) {
		plain.Description = sentences(plain.Description, "One of "+strings.Join(o.Enum, ", ")+".")
		plain.Enum = nil
	}
	return &plain
}

// withKeywords returns s with the keywords of a JSON object added.
func (s *Schema) withKeywords(keywords string) *Schema {
	if keywords == "" {
		return s
	}
	all := jsonw.Object()
	for _, doc := range []string{s.JSON(), keywords} {
		jsonw.Each(doc, func(keyword, value string) bool {
			all.Raw(keyword, value)
			return true
		})
	}
	return &Schema{Verbatim: all.End('}')}
}
