package openapi

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"
)

// A role says what a part of a description is, and so what the library gets of it.
type role int

const (
	skipped  role = iota // It plays no part in a request, as an example doesn't.
	verbatim             // The library gets all of it.
	number               // It may stand in quotes.
	pathItem
	operationObject
	parameterList
	parameterObject
	bodyObject
	contentMap
	mediaObject
	encodingMap
	encodingObject
	schemaObject
	schemaGroup // It is a list or a map of schemas.
	schemeObject
)

// methods are the keys of a path item that hold operations.
var methods = []string{"delete", "get", "head", "options", "patch", "post", "put", "trace"}

// of returns the role of a member or an element.
func (r role) of(key string) role {
	is := func(keys ...string) bool { return slices.Contains(keys, key) }
	// In Swagger, a parameter has the keywords of a schema itself.
	hasKeywords := r == schemaObject || r == parameterObject
	switch {
	case r == verbatim:
		return verbatim
	case r == parameterList:
		return parameterObject
	case r == contentMap:
		return mediaObject
	case r == encodingMap:
		return encodingObject
	case r == schemaGroup:
		return schemaObject
	case r == pathItem && is(methods...):
		return operationObject
	case (r == pathItem || r == operationObject) && is("parameters"):
		return parameterList
	case r == operationObject && is("requestBody"):
		return bodyObject
	case (r == bodyObject || r == parameterObject) && is("content"):
		return contentMap
	case r == mediaObject && is("encoding"):
		return encodingMap
	case (r == mediaObject || r == parameterObject) && is("schema"), hasKeywords && is("items", "additionalProperties"):
		return schemaObject
	case r == schemaObject && is("properties", "allOf", "anyOf", "oneOf"):
		return schemaGroup
	case hasKeywords && is("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"):
		return number
	case r == pathItem && is("servers"),
		r == operationObject && is("operationId", "tags", "summary", "description", "deprecated", "servers", "security", "consumes"),
		r == parameterObject && is("name", "in", "style", "explode", "allowReserved", "collectionFormat"),
		r == bodyObject && is("description", "required"),
		r == encodingObject && is("contentType", "style", "explode", "allowReserved"),
		r == schemaObject && is("$ref", "nullable", "x-nullable", "readOnly", "const"),
		hasKeywords && is("type", "format", "description", "pattern", "enum", "default", "required"),
		r == schemeObject && is("type", "name", "in", "scheme", "flow"):
		return verbatim
	}
	return skipped
}

// section returns the section of the components from which a reference to such a
// part is replaced by the part itself, or "". Schemas are shared, and may contain
// themselves, so their references are linked once they are decoded.
func (r role) section() string {
	switch r {
	case parameterObject:
		return "parameters"
	case bodyObject:
		return "requestBodies"
	case schemeObject:
		return "securitySchemes"
	}
	return ""
}

// excerpt returns what the library gets of a part. It is a YAML node, since the
// library decodes those in one pass, and JSON once for each level of nesting.
func (d *description) excerpt(doc string, r role) (*yaml.Node, error) {
	switch {
	case isArray(doc):
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, element := range gjson.Parse(doc).ForEach {
			node, err := d.excerpt(element.Raw, r.ofElement())
			if err != nil {
				return nil, err
			}
			list.Content = append(list.Content, node)
		}
		return list, nil
	case !isObject(doc):
		return scalarNode(gjson.Parse(doc), r), nil
	case r.section() != "":
		parts, err := d.follow(doc, r.section())
		if err != nil {
			return nil, err
		}
		return d.excerptMembers(parts, r)
	}
	return d.excerptMembers(membersOf(doc), r)
}

// ofElement is of for an array. One that stands where none belongs is left for the library to refuse.
func (r role) ofElement() role {
	if element := r.of(""); element != skipped {
		return element
	}
	return verbatim
}

func (d *description) excerptMembers(parts members, r role) (*yaml.Node, error) {
	maps.DeleteFunc(parts, func(key, _ string) bool { return r.of(key) == skipped })
	if r == schemaObject && parts["$ref"] != "" && len(parts) > 1 {
		parts = d.separateReference(parts)
	}
	object := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range slices.Sorted(maps.Keys(parts)) {
		node, err := d.excerpt(parts[key], r.of(key))
		if err != nil {
			return nil, err
		}
		object.Content = append(object.Content, textNode(key), node)
	}
	return object, nil
}

// separateReference rewrites a schema that has keywords beside its $ref. They count
// only since OpenAPI 3.1.
func (d *description) separateReference(parts members) members {
	if !d.is("3.1") {
		return members{"$ref": parts["$ref"]}
	}
	all := `{"$ref":` + parts["$ref"] + "}"
	if parts["allOf"] != "" {
		all += `,{"allOf":` + parts["allOf"] + "}"
	}
	delete(parts, "$ref")
	parts["allOf"] = "[" + all + "]"
	return parts
}

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func scalarNode(v gjson.Result, r role) *yaml.Node {
	if r == number && v.Type == gjson.String && gjson.Valid(v.Str) {
		v = gjson.Parse(v.Str)
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: v.Raw}
	switch _, notWhole := strconv.ParseInt(v.Raw, 10, 64); {
	case v.Type == gjson.Null:
		node.Tag = "!!null"
	case v.IsBool():
		node.Tag = "!!bool"
	case v.Type != gjson.Number:
		return textNode(v.String())
	case notWhole != nil:
		node.Tag = "!!float"
	default:
		node.Tag = "!!int"
	}
	return node
}

// decode gives a node to the library. place says where it stands in the description.
func decode(node *yaml.Node, place string, into any) error {
	err := node.Decode(into)
	if faults, ok := errors.AsType[*yaml.LoadErrors](err); ok && len(faults.Errors) > 0 {
		err = errors.New(faults.Errors[0].Message) // It has no line that could be named.
	}
	return malformed(place, err)
}

func malformed(place string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the description is malformed at %s: %w", place, err)
}

// defaults returns the servers and the security of the operations that name none. A
// guess at those could misdirect a request, so a fault in them costs the whole API.
func (d *description) defaults() (servers openapi3.Servers, security openapi3.SecurityRequirements, err error) {
	read := func(key string, into any) error {
		if d.root[key] == "" {
			return nil
		}
		node, _ := d.excerpt(d.root[key], verbatim) // Only a reference can fail.
		return decode(node, "#/"+key, into)
	}
	if d.isSwagger() {
		servers, err = d.swaggerServers()
	} else {
		err = read("servers", &servers)
	}
	if err == nil {
		err = read("security", &security)
	}
	return servers, security, err
}

// securityScheme decodes the scheme with the given key.
func (d *description) securityScheme(id, doc string) (*openapi3.SecurityScheme, error) {
	node, err := d.excerpt(doc, schemeObject)
	if err != nil {
		return nil, err
	}
	place := "the security scheme " + id
	if d.isSwagger() {
		return swaggerScheme(node, place)
	}
	var scheme openapi3.SecurityScheme
	return &scheme, decode(node, place, &scheme)
}

// pathItem decodes a path with only one of its operations, and the schemas that its request needs.
func (d *description) pathItem(e *entry) (*openapi3.PathItem, error) {
	method := strings.ToLower(e.Method)
	parts := maps.Clone(e.item)
	maps.DeleteFunc(parts, func(key, _ string) bool { return key != method && slices.Contains(methods, key) })
	node, err := d.excerptMembers(parts, pathItem)
	if err != nil {
		return nil, err
	}
	place := "paths " + e.Path + " " + method
	item := new(openapi3.PathItem)
	if d.isSwagger() {
		item, err = d.swaggerPathItem(node, place, e.Method)
	} else {
		err = decode(node, place, item)
	}
	if err != nil {
		return nil, err
	}

	spec := item.GetOperation(e.Method)
	for _, p := range slices.Concat(item.Parameters, spec.Parameters) {
		if p == nil || p.Value == nil {
			return nil, errors.New("one of its parameters is empty")
		}
		d.link(p.Value.Schema)
		d.linkContent(p.Value.Content)
	}
	if spec.RequestBody != nil && spec.RequestBody.Value != nil {
		d.linkContent(spec.RequestBody.Value.Content)
	}
	return item, nil
}

func (d *description) linkContent(content openapi3.Content) {
	for _, media := range content {
		d.link(media.Schema)
	}
}

// link gives a value to every reference in a schema that was just decoded.
func (d *description) link(ref *openapi3.SchemaRef) {
	switch {
	case ref == nil:
	case ref.Ref != "":
		ref.Value = d.schemaAt(ref.Ref)
	case ref.Value != nil:
		s := ref.Value
		d.link(s.Items)
		d.link(s.AdditionalProperties.Schema)
		for _, part := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf, slices.Collect(maps.Values(s.Properties))) {
			d.link(part)
		}
	}
}

// faultKey is the extension that holds the error of a schema that can't be read.
// That fails only the operations whose flags depend on the schema.
const faultKey = "x-fault"

func faultOf(s *openapi3.Schema) error {
	err, _ := s.Extensions[faultKey].(error)
	return err
}

// schemaAt returns the schema that a reference leads to, which is decoded once.
func (d *description) schemaAt(ref string) *openapi3.Schema {
	if s := d.schemas[ref]; s != nil {
		return s
	}
	decoded, err := d.decodeSchema(ref)
	var s *openapi3.Schema
	switch {
	case err != nil:
		s = &openapi3.Schema{Extensions: map[string]any{faultKey: err}}
	case decoded.Value == nil: // It is a reference itself.
		s = &openapi3.Schema{AllOf: openapi3.SchemaRefs{decoded}}
	default:
		s = decoded.Value
	}
	d.schemas[ref] = s // It comes first, for a schema that contains itself.
	d.link(&openapi3.SchemaRef{Value: s})
	return s
}

func (d *description) decodeSchema(ref string) (*openapi3.SchemaRef, error) {
	if d.isSwagger() {
		return d.swaggerSchema(ref)
	}
	node, err := d.schemaExcerpt(ref)
	if err != nil {
		return nil, err
	}
	var schema openapi3.SchemaRef
	return &schema, decode(node, ref, &schema)
}

func (d *description) schemaExcerpt(ref string) (*yaml.Node, error) {
	doc, err := d.target(ref, "schemas")
	if err != nil {
		return nil, err
	}
	return d.excerpt(doc, schemaObject)
}
