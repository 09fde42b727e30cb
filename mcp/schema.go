package mcp

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/portable"
)

// A schema is cut off at some depth, and after some number of parts for one
// argument: references can make a small one endless. Another server's gets less
// room than one of the app's own.
const (
	maxSchemaDepth, maxOwnSchemaDepth = 12, 128
	maxSchemaParts, maxOwnSchemaParts = 500, 10000
)

// readSchema returns a part of another server's schema so that it can stand alone.
// References are followed inside root, and keywords that are not portable are dropped.
func readSchema(root, part gjson.Result) *portable.Schema {
	r := schemaReader{root: root, maxDepth: maxSchemaDepth, maxParts: maxSchemaParts}
	return r.read(part)
}

// readOwnSchema reads a schema of the app's catalog, with all the keywords that a
// plain schema can keep.
func readOwnSchema(source gjson.Result) *portable.Schema {
	r := schemaReader{root: source, own: true, maxDepth: maxOwnSchemaDepth, maxParts: maxOwnSchemaParts}
	return r.read(source)
}

type schemaReader struct {
	root               gjson.Result
	own                bool
	maxDepth, maxParts int

	open  []string // for each schema that is being read, its reference or ""
	parts int      // how many schemas were read
}

func (r *schemaReader) read(source gjson.Result) *portable.Schema {
	if source.Type == gjson.False || r.own && source.Get("not").Raw == "{}" {
		return &portable.Schema{Never: true}
	}
	ref := member(source, "$ref").Str
	source = resolved(r.root, source)
	r.parts++
	recursive := ref != "" && slices.Contains(r.open, ref)
	deeper := !recursive && len(r.open) < r.maxDepth && r.parts <= r.maxParts
	r.open = append(r.open, ref)
	defer func() { r.open = r.open[:len(r.open)-1] }()

	s := &portable.Schema{}
	if types := source.Get("type"); types.IsArray() && !source.Get("anyOf").Exists() {
		s = portable.Types(stringsOf(types)...)
	}
	for keyword, value := range source.ForEach {
		readPlainKeyword(s, keyword.Str, value)
		if deeper {
			r.readInnerSchemas(s, keyword.Str, value)
		}
	}
	// Beside a keyword that was dropped, these would refuse what that one admitted.
	if !deeper || source.Get("patternProperties").Exists() {
		s.Additional = nil
		s.AllowAdditional = nil
	}
	if source.Get("prefixItems").Exists() {
		s.Items = nil
	}
	if r.own {
		s.Verbatim = otherKeywords(source)
	}
	return s
}

// otherKeywords returns an object of the keywords that hold no schema and that a
// [portable.Schema] has no field for, or "" if there are none.
func otherKeywords(source gjson.Result) string {
	known := []string{
		"exclusiveMinimum", "exclusiveMaximum", "multipleOf", "uniqueItems", "minProperties", "maxProperties",
		"contentEncoding", "contentMediaType", "examples", "deprecated", "readOnly",
	}
	var members jsonw.Buffer
	for keyword, value := range source.ForEach {
		if slices.Contains(known, keyword.Str) || strings.HasPrefix(keyword.Str, "x-") {
			members.Raw(keyword.Str, value.Raw)
		}
	}
	if members == nil {
		return ""
	}
	return "{" + members.End('}')
}

// readPlainKeyword reads a keyword into s, if it is one whose value holds no schema.
func readPlainKeyword(s *portable.Schema, keyword string, value gjson.Result) {
	switch keyword {
	case "type":
		s.Type = value.Str
	case "pattern":
		s.Pattern = value.Str
	case "format":
		s.Format = value.Str
	case "enum":
		if value.IsArray() {
			s.Enum = append([]string{}, jsonw.Elements(value.Raw)...)
		}
	case "const":
		s.Const = value.Raw
	case "minimum":
		s.Minimum = numberOf(value)
	case "maximum":
		s.Maximum = numberOf(value)
	case "minLength":
		s.MinLength = numberOf(value)
	case "maxLength":
		s.MaxLength = numberOf(value)
	case "minItems":
		s.MinItems = numberOf(value)
	case "maxItems":
		s.MaxItems = numberOf(value)
	case "required":
		s.Required = stringsOf(value)
	case "additionalProperties":
		if value.IsBool() {
			s.AllowAdditional = new(value.Bool())
		}
	case "writeOnly":
		s.WriteOnly = value.Bool()
	case "title":
		s.Title = value.Str
	case "description":
		s.Description = value.Str
	case "default":
		s.Default = value.Raw
	}
}

// readInnerSchemas reads a keyword into s, if it is one whose value holds schemas.
func (r *schemaReader) readInnerSchemas(s *portable.Schema, keyword string, value gjson.Result) {
	switch keyword {
	case "properties":
		s.Properties = []portable.Property{}
		for name, inner := range value.ForEach {
			s.Properties = append(s.Properties, portable.Property{Name: name.Str, Schema: r.read(inner)})
		}
	case "items":
		if value.IsObject() {
			s.Items = r.read(value)
		}
	case "additionalProperties":
		if value.IsObject() {
			s.Additional = r.read(value)
		}
	case "anyOf":
		s.AnyOf = r.readList(value)
	case "oneOf":
		s.OneOf = r.readList(value)
	case "allOf":
		s.AllOf = r.readList(value)
	}
}

func (r *schemaReader) readList(sources gjson.Result) []*portable.Schema {
	var list []*portable.Schema
	for _, source := range sources.Array() {
		list = append(list, r.read(source))
	}
	return list
}

// numberOf returns the text of a number, or "" for any other value.
func numberOf(value gjson.Result) string {
	if value.Type != gjson.Number {
		return ""
	}
	return value.Raw
}

// stringsOf returns the strings in an array, or nil for any other value.
func stringsOf(value gjson.Result) []string {
	if !value.IsArray() {
		return nil
	}
	list := []string{}
	for _, element := range value.Array() {
		if element.Type == gjson.String {
			list = append(list, element.Str)
		}
	}
	return list
}

// resolved returns schema with the keywords of what it refers to inside root, also
// through an allOf of one. A reference to anywhere else is not followed.
func resolved(root, schema gjson.Result) gjson.Result {
	for range maxSchemaDepth {
		if all := schema.Get("allOf").Array(); len(all) == 1 {
			schema = merged(schema, "allOf", all[0])
			continue
		}
		pointer, local := strings.CutPrefix(member(schema, "$ref").Str, "#")
		if !local {
			break
		}
		target := root
		for _, step := range strings.Split(pointer, "/")[1:] {
			target = member(target, strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		}
		schema = merged(schema, "$ref", target)
	}
	if !schema.IsObject() {
		return gjson.Parse("{}")
	}
	return schema
}

// merged returns schema with the keywords of other in place of one of its own.
func merged(schema gjson.Result, keyword string, other gjson.Result) gjson.Result {
	out := jsonw.Object()
	seen := map[string]bool{}
	for key, value := range schema.ForEach {
		if key.Str != keyword {
			seen[key.Str] = true
			out.Raw(key.Str, value.Raw)
		}
	}
	for key, value := range other.ForEach {
		if key.Type == gjson.String && !seen[key.Str] {
			out.Raw(key.Str, value.Raw)
		}
	}
	return gjson.Parse(out.End('}'))
}
