package mcp

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// member returns a member of an object by a key that may hold any character.
func member(of gjson.Result, key string) gjson.Result { return of.Get(gjson.Escape(key)) }

// renamed returns an object with the keys that names maps replaced. Any other
// value is returned as it is.
func renamed(doc json.RawMessage, names map[string]string) json.RawMessage {
	if len(names) == 0 || !gjson.ParseBytes(doc).IsObject() {
		return doc
	}
	out := jsonw.Object()
	for key, value := range gjson.ParseBytes(doc).ForEach {
		name, ok := names[key.Str]
		if !ok {
			name = key.Str
		}
		out.Raw(name, value.Raw)
	}
	return json.RawMessage(out.End('}'))
}
