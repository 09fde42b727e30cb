package portable

import "github.com/agcli-go/agcli/internal/jsonw"

// JSON returns the schema as compact JSON, with its properties in their order.
func (s *Schema) JSON() string {
	b := make(jsonw.Buffer, 0, 128)
	s.write(&b)
	return string(b)
}

// write appends the schema to b. Every schema passes through it, at any depth.
func (s *Schema) write(b *jsonw.Buffer) {
	*b = append(*b, '{')
	if s.Verbatim != "" {
		s.writeVerbatim(b)
	} else {
		s.writeKeywords(b)
	}
	b.OptText("description", s.Description)
	b.OptRaw("default", s.Default)
	b.Close('}')
}

func (s *Schema) writeVerbatim(b *jsonw.Buffer) {
	jsonw.Each(s.Verbatim, func(keyword, value string) bool {
		replaced := keyword == "description" && s.Description != "" || keyword == "default" && s.Default != ""
		if !replaced {
			b.Raw(keyword, value)
		}
		return true
	})
}

func (s *Schema) writeKeywords(b *jsonw.Buffer) {
	b.OptText("type", s.Type)
	if s.Never {
		b.Raw("not", "{}")
	}
	b.OptText("pattern", s.Pattern)
	b.OptText("format", s.Format)
	if s.Enum != nil {
		b.Raw("enum", jsonw.Array(s.Enum))
	}
	b.OptRaw("const", s.Const)
	b.OptRaw("minimum", s.Minimum)
	b.OptRaw("maximum", s.Maximum)
	b.OptRaw("minLength", s.MinLength)
	b.OptRaw("maxLength", s.MaxLength)

	writeMember(b, "items", s.Items)
	b.OptRaw("minItems", s.MinItems)
	b.OptRaw("maxItems", s.MaxItems)

	if s.Properties != nil {
		b.Raw("properties", "{")
		for _, p := range s.Properties {
			writeMember(b, p.Name, p.Schema)
		}
		b.Close('}')
	}
	if s.Required != nil {
		b.Raw("required", jsonw.Strings(s.Required))
	}
	if s.Additional != nil {
		writeMember(b, "additionalProperties", s.Additional)
	} else if s.AllowAdditional != nil {
		b.Bool("additionalProperties", *s.AllowAdditional)
	}

	writeList(b, "anyOf", s.AnyOf)
	writeList(b, "oneOf", s.OneOf)
	writeList(b, "allOf", s.AllOf)
	b.OptBool("writeOnly", s.WriteOnly)
	b.OptText("title", s.Title)
}

// writeMember adds a member whose value is a schema, unless that is nil.
func writeMember(b *jsonw.Buffer, key string, s *Schema) {
	if s != nil {
		b.Raw(key, "")
		s.write(b)
	}
}

// writeList adds a member whose value is a list of schemas, unless that is empty.
func writeList(b *jsonw.Buffer, key string, list []*Schema) {
	if len(list) == 0 {
		return
	}
	b.Raw(key, "[")
	for _, s := range list {
		b.Next()
		s.write(b)
	}
	b.Close(']')
}
