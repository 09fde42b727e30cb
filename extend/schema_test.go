package extend_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli/extend"
)

func TestSchemaJSON(t *testing.T) {
	text := &extend.Schema{Type: "string"}
	for _, c := range []struct {
		schema *extend.Schema
		want   string
	}{
		{nil, `{}`},
		{&extend.Schema{Nullable: true}, `{}`},
		{&extend.Schema{Enum: []json.RawMessage{}, Properties: map[string]*extend.Schema{}, Required: []string{}}, `{}`},
		{&extend.Schema{Enum: []json.RawMessage{[]byte("1")}, Nullable: true}, `{"anyOf":[{"enum":[1]},{"type":"null"}]}`},
		{&extend.Schema{Type: "number", Minimum: []byte("0"), Maximum: []byte("1.5")}, `{"type":"number","minimum":0,"maximum":1.5}`},
		{&extend.Schema{Type: "array", Items: text}, `{"type":"array","items":{"type":"string"}}`},
		{&extend.Schema{Properties: map[string]*extend.Schema{"a": nil}, Additional: text}, `{"properties":{"a":{}},"additionalProperties":{"type":"string"}}`},
		{&extend.Schema{AnyOf: []*extend.Schema{text, {Format: "uri"}}}, `{"anyOf":[{"type":"string"},{"format":"uri"}]}`},
	} {
		assert.Equal(t, c.want, string(c.schema.JSON()))
	}
}
