package portable_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli/internal/portable"
)

// full returns a schema that has every field set, apart from Verbatim.
func full() *portable.Schema {
	text := &portable.Schema{Type: "string"}
	return &portable.Schema{
		Type: "object", Never: true, Pattern: "^<a>$", Format: "uri", Enum: []string{"1", `"b"`}, Const: "1",
		Minimum: "1", Maximum: "2", MinLength: "3", MaxLength: "4", MinItems: "5", MaxItems: "6",
		Items: text, Properties: []portable.Property{{"z", text}, {"a", text}}, Required: []string{"z"},
		Additional: text, AllowAdditional: new(true),
		AnyOf: []*portable.Schema{{}, {}}, OneOf: []*portable.Schema{{}, {}}, AllOf: []*portable.Schema{{}},
		WriteOnly: true, Title: "T", Description: "D", Default: "null",
	}
}

func TestJSON(t *testing.T) {
	const (
		items  = `{"type":"string"},{"type":"number"},{"type":"boolean"},{"type":"object"},{"type":"null"}`
		author = `{"description":"Own","$ref":"#","default":1}`
	)
	for _, c := range []struct {
		schema *portable.Schema
		want   string
	}{
		{&portable.Schema{}, `{}`},
		{portable.Types("integer", "string"), `{"anyOf":[{"type":"integer"},{"type":"string"}]}`},
		{(&portable.Schema{Type: "string"}).OrNull(), `{"anyOf":[{"type":"string"},{"type":"null"}]}`},
		{portable.AnyOutput(), `{"anyOf":[` + items + `,{"type":"array"}]}`},
		{portable.AnyInput(), `{"anyOf":[` + items + `,{"type":"array","items":{"anyOf":[` + items + `]}}]}`},
		{&portable.Schema{AllowAdditional: new(false)}, `{"additionalProperties":false}`},
		{
			&portable.Schema{Enum: []string{}, Properties: []portable.Property{}, Required: []string{}, AnyOf: []*portable.Schema{}},
			`{"enum":[],"properties":{},"required":[]}`,
		},
		{&portable.Schema{Verbatim: author, Type: "string"}, author},
		{&portable.Schema{Verbatim: author, Description: "New", Default: "2"}, `{"$ref":"#","description":"New","default":2}`},
		{full(), `{"type":"object","not":{},"pattern":"^<a>$","format":"uri","enum":[1,"b"],"const":1,"minimum":1,"maximum":2,` +
			`"minLength":3,"maxLength":4,"items":{"type":"string"},"minItems":5,"maxItems":6,` +
			`"properties":{"z":{"type":"string"},"a":{"type":"string"}},"required":["z"],"additionalProperties":{"type":"string"},` +
			`"anyOf":[{},{}],"oneOf":[{},{}],"allOf":[{}],"writeOnly":true,"title":"T","description":"D","default":null}`},
	} {
		assert.Equal(t, c.want, c.schema.JSON())
	}
}

func TestWithoutNull(t *testing.T) {
	null := &portable.Schema{Type: "null"}
	text := &portable.Schema{Type: "string", Title: "Inner", Description: "Inner"}
	for _, c := range []struct {
		schema   *portable.Schema
		want     string
		nullable bool
	}{
		{&portable.Schema{Type: "string"}, `{"type":"string"}`, false},
		{portable.Types("string"), `{"type":"string"}`, false},
		{portable.Types("null", "string"), `{"type":"string"}`, true},
		{portable.Types("number", "null", "string"), `{"anyOf":[{"type":"number"},{"type":"null"},{"type":"string"}]}`, true},
		{&portable.Schema{OneOf: []*portable.Schema{text, null}, Description: "Outer"}, `{"type":"string","title":"Inner","description":"Outer"}`, true},
	} {
		before := c.schema.JSON()
		got, nullable := c.schema.WithoutNull()
		assert.Equal(t, c.want, got.JSON(), before)
		assert.Equal(t, c.nullable, nullable, before)
		assert.Equal(t, before, c.schema.JSON(), "the schema is not changed")
	}
}

func TestWithoutNullKeepsEveryField(t *testing.T) {
	s := full()
	s.Verbatim = "{}"
	for field, value := range reflect.ValueOf(*s).Fields() {
		assert.False(t, value.IsZero(), "the test must set %s", field.Name)
	}
	got, _ := s.OrNull().WithoutNull()
	assert.Equal(t, s, got)
}
