package openapi

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/agcli-go/agcli/extend"
)

// References can nest or multiply without end, so a published schema has as many
// whole levels as fit these limits. Below them it admits any value of the type.
const (
	maxSchemaDepth = 8
	maxSchemaBytes = 4 << 10
)

// A view is a shape down to some depth.
type view struct {
	*shape
	depth int
	brief bool // types only
	inner bool // inside another, so it has its own description and null
}

// A rendering is the schema of a view. It has no patterns, whose dialects differ.
type rendering struct {
	schema *extend.Schema // nil if it is too large
	size   int            // of its JSON, or more than maxSchemaBytes if it is too large
	cut    bool           // it has more levels
	err    error
}

// publish returns the schema of a flag that takes JSON. A brief one names the
// members and their types only.
func (c schemas) publish(s *shape, brief bool) (json.RawMessage, error) {
	best := c.render(view{shape: s, depth: 1, brief: brief})
	for depth := 2; depth <= maxSchemaDepth && best.cut && !brief; depth++ {
		deeper := c.render(view{shape: s, depth: depth})
		if deeper.schema == nil {
			break
		}
		best = deeper
	}
	return best.schema.JSON(), best.err
}

func (c schemas) render(v view) rendering {
	if v.scalar() && v.variants == nil {
		v.depth = 0 // the same at any
	}
	if r, done := c.published[v]; done {
		return r
	}
	hasParts := v.items != nil || v.rest != nil || v.properties != nil || v.variants != nil
	r := rendering{size: maxSchemaBytes + 1, cut: v.depth == 0 && hasParts, err: v.err}
	sizeOfParts := 0
	fits := func() bool { return sizeOfParts <= maxSchemaBytes || v.depth <= 1 }
	schema := c.convert(v, func(s *shape) *extend.Schema {
		if !fits() {
			return nil
		}
		part := c.render(view{s, v.depth - 1, v.brief, true})
		sizeOfParts += part.size
		r.cut = r.cut || part.cut
		r.err = cmp.Or(r.err, part.err)
		return part.schema
	})
	if fits() {
		// A flag of one type has no null. In a union, the word null must not pass for text.
		schema.Nullable = v.nullable && (v.inner || v.kind == "")
		if v.inner && !v.brief {
			schema.Description = firstSentence(v.description)
		}
		r.schema = schema
		r.size = len(schema.JSON())
	}
	c.published[v] = r
	return r
}

func (s *shape) typeOnly() *extend.Schema {
	switch {
	case s.kind == "array":
		return &extend.Schema{Type: s.kind, Items: &extend.Schema{}}
	case s.scalar() || s.kind == "object":
		return &extend.Schema{Type: s.kind}
	}
	return &extend.Schema{}
}

// convert returns one level of a view, and leaves those below it to part.
func (c schemas) convert(v view, part func(*shape) *extend.Schema) *extend.Schema {
	schema := v.typeOnly()
	switch {
	case v.scalar() && !v.brief:
		v.constrain(schema)
	case v.kind == "array" && v.depth == 0:
		item := c.shape(v.items)
		schema.Items = item.typeOnly()
		schema.Items.Nullable = item.nullable
	case v.kind == "array":
		schema.Items = part(c.shape(v.items))
	case v.kind == "object" && v.depth > 0:
		schema.Properties = map[string]*extend.Schema{}
		for _, name := range c.writable(v.shape) {
			schema.Properties[name] = part(c.member(v.shape, name))
			if slices.Contains(v.required, name) {
				schema.Required = append(schema.Required, name)
			}
		}
		if v.rest != nil {
			schema.Additional = part(c.shape(v.rest))
		}
	}
	if v.depth > 0 {
		for _, ref := range v.variants {
			schema.AnyOf = append(schema.AnyOf, part(c.shape(ref)))
		}
	}
	if v.kind == "" && v.variants == nil {
		for _, kind := range v.kinds {
			schema.AnyOf = append(schema.AnyOf, (&shape{kind: kind}).typeOnly())
		}
	}
	return schema
}

// constrain gives a scalar's schema its bounds, format and choices.
func (s *shape) constrain(schema *extend.Schema) {
	// Text and finite numbers always encode.
	low, high := s.bounds()
	if low != nil {
		schema.Minimum, _ = json.Marshal(low)
	}
	if high != nil {
		schema.Maximum, _ = json.Marshal(high)
	}
	if slices.Contains([]string{"date-time", "date", "time", "email", "uri", "uuid"}, s.format) {
		schema.Format = s.format
	}
	for _, text := range s.choices() {
		choice := json.RawMessage(text)
		if !s.numeric() {
			choice, _ = json.Marshal(text)
		}
		schema.Enum = append(schema.Enum, choice)
	}
}
