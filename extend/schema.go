package extend

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/agcli-go/agcli/internal/portable"
)

// A Schema is a JSON Schema that is portable by construction. Some MCP clients and
// model APIs refuse references, lists of types or boolean schemas, so it has no way
// to hold them. Its JSON is meant for the Schema field of an agcli.Param. The MCP
// server makes it stricter still, with one type for each part.
//
// Every field is optional, and the zero Schema admits any value. Schemas may share
// their parts, but none may contain itself.
type Schema struct {
	// Type is the name of one JSON type, such as "string".
	Type string
	// Nullable admits null beside the values that the other fields admit.
	Nullable bool
	// Format and Description are the keywords of those names.
	Format, Description string
	// Enum lists the values that are admitted, each as JSON.
	Enum []json.RawMessage
	// Minimum and Maximum are inclusive bounds, each a JSON number.
	Minimum, Maximum json.RawMessage

	// Items is the schema of an array's elements.
	Items *Schema
	// Properties holds the schemas of an object's members, which are written in
	// the order of their names. Required names the members that must be present.
	Properties map[string]*Schema
	Required   []string
	// Additional is the schema of the members that Properties does not name.
	Additional *Schema

	// AnyOf lists alternatives, of which a value must match at least one.
	AnyOf []*Schema
}

// JSON returns the schema as compact JSON, written by the same rules as the
// schemas of Go types. How those spell null or a choice follows what clients take,
// and may change from one release to the next.
func (s *Schema) JSON() json.RawMessage { return json.RawMessage(s.convert().JSON()) }

// convert returns the schema in the form that is written. A nil schema admits any value.
func (s *Schema) convert() *portable.Schema {
	if s == nil {
		return &portable.Schema{}
	}
	p := &portable.Schema{Type: s.Type, Format: s.Format, Minimum: string(s.Minimum), Maximum: string(s.Maximum)}
	for _, value := range s.Enum {
		p.Enum = append(p.Enum, string(value))
	}
	if s.Items != nil {
		p.Items = s.Items.convert()
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		p.Properties = append(p.Properties, portable.Property{Name: name, Schema: s.Properties[name].convert()})
	}
	if len(s.Required) > 0 {
		p.Required = s.Required
	}
	if s.Additional != nil {
		p.Additional = s.Additional.convert()
	}
	for _, alternative := range s.AnyOf {
		p.AnyOf = append(p.AnyOf, alternative.convert())
	}
	// Only these keywords can refuse null.
	if s.Nullable && (p.Type != "" || p.Enum != nil || p.AnyOf != nil) {
		p = p.OrNull()
	}
	p.Description = s.Description
	return p
}
