package main

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/tidwall/gjson"
)

// load is the library's own way to read all of a description.
func load(data []byte, isSwagger bool) (*openapi3.T, error) {
	if !isSwagger {
		return openapi3.NewLoader().LoadFromData(data)
	}
	var swagger openapi2.T
	if err := json.Unmarshal(data, &swagger); err != nil {
		return nil, err
	}
	return openapi2conv.ToV3(&swagger)
}

func isSwagger(data []byte) bool { return gjson.GetBytes(data, "swagger").Exists() }

// A mock answers 400 to a request that the library's validator refuses.
type mock struct {
	doc   *openapi3.T
	route *routers.Route // that the next request must have
}

func newMock(file string) (*mock, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var tree any
	if err := json.Unmarshal(data, &tree); err != nil {
		return nil, err
	}
	relax(tree, false)
	data, err = json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	doc, err := load(data, isSwagger(data))
	return &mock{doc: doc}, err
}

// relax takes out of a description what the library can't load and a request doesn't
// need, and the rules that made-up values can't meet and that only a server checks.
// isMap says that the keys of tree are names, and not keywords.
func relax(tree any, isMap bool) {
	switch tree := tree.(type) {
	case []any:
		for _, element := range tree {
			relax(element, false)
		}
	case map[string]any:
		if !isMap {
			for _, keyword := range []string{"responses", "examples", "discriminator", "pattern", "format", "minLength", "maxLength", "minItems"} {
				delete(tree, keyword)
			}
			if tree["oneOf"] != nil {
				tree["anyOf"] = tree["oneOf"]
				delete(tree, "oneOf")
			}
		}
		for key, member := range tree {
			relax(member, !isMap && (key == "properties" || key == "schemas" || key == "definitions" || key == "parameters"))
		}
	}
}

func (m *mock) countOperations() (n int) {
	for _, item := range m.doc.Paths.Map() {
		n += len(item.Operations())
	}
	return n
}

// expect says which operation is called next, such as "GET /pets/{id}".
func (m *mock) expect(route string) {
	method, path, _ := strings.Cut(route, " ")
	item := m.doc.Paths.Value(path)
	m.route = &routers.Route{Spec: m.doc, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)}
	dropDeepLists(m.route.Operation)
}

// dropDeepLists keeps the validator from refusing lists in the style deepObject, which it can't read.
func dropDeepLists(op *openapi3.Operation) {
	isList := func(schema *openapi3.SchemaRef) bool { return schema.Value.Type.Is("array") }
	op.Parameters = slices.DeleteFunc(op.Parameters, func(p *openapi3.ParameterRef) bool {
		return p.Value.Style == openapi3.SerializationDeepObject && isList(p.Value.Schema)
	})
	if op.RequestBody == nil {
		return
	}
	for _, media := range op.RequestBody.Value.Content {
		for name, encoding := range media.Encoding {
			form := media.Schema.Value
			field := form.Properties[name]
			if encoding.Style == openapi3.SerializationDeepObject && field != nil && isList(field) {
				delete(form.Properties, name)
				form.Required = slices.DeleteFunc(form.Required, func(other string) bool { return other == name })
			}
		}
	}
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	variables, fits := match(m.route.Path, r.URL)
	if !fits || r.Method != m.route.Method {
		http.Error(w, "it went to "+r.Method+" "+r.RequestURI, http.StatusBadRequest)
		return
	}
	err := openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
		Request: r, PathParams: variables, Route: m.route,
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

// match returns the values that a URL gives the variables of a path. The library's
// routers can't tell apart paths that differ only in a fragment.
func match(path string, u *url.URL) (variables map[string]string, fits bool) {
	path, _, _ = strings.Cut(path, "#")
	path, _, _ = strings.Cut(path, "?")
	variable := regexp.MustCompile(`\\\{(.*?)\\\}`)
	quoted := regexp.QuoteMeta(path)
	values := regexp.MustCompile("^" + variable.ReplaceAllString(quoted, "([^/]+)") + "$").FindStringSubmatch(u.Path)
	if values == nil {
		return nil, false
	}
	variables = map[string]string{}
	for i, name := range variable.FindAllStringSubmatch(quoted, -1) {
		variables[strings.ReplaceAll(name[1], `\`, "")] = values[i+1]
	}
	return variables, true
}
