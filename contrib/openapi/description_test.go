package openapi_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/contrib/openapi"
)

func TestFaultsOutsideARequestCostNothing(t *testing.T) {
	r := serve(t, testdata(t, "wrong-kind-ref.yaml"), nil)
	r.run(0, "good")
	r.run(0, "bad")

	r = serve(t, spec(`
components: {examples: {a: null}, schemas: {Empty: null}, responses: {empty: null}}
paths:
  x-note: 1
  /none: null
  /x:
    post:
      operationId: op
      parameters:
        - {name: a, in: query, examples: {one: null}, schema: {type: integer, maxLength: -1}, content: {text/plain: {schema: {type: integer}}}}
      requestBody: {content: {application/json: {examples: {one: null}, schema: {properties: {b: true, c: {type: string, example: null}}}}}}
      responses: {'200': null}`), nil)
	assert.Empty(t, r.app.Audit(t.Context()))
	r.run(0, "op --confirm --a 1 --b 2 --c 3")
	assert.Equal(t, `/x?a=1 {"b":2,"c":"3"}`, r.last().uri+" "+r.last().body)
}

func TestNameWithoutAValueStillCounts(t *testing.T) {
	r := serve(t, spec(`
components: {securitySchemes: {auth: {type: http, scheme: bearer}}}
paths:
  /a: {post: {description: , requestBody: {content: {application/json: }}}}
  /b: {post: {requestBody: {content: {application/json: {schema: {properties: {name: }}}}}}}
  /c: {get: {security: [{auth: }]}}`), nil)
	r.run(0, "post-a --confirm --body [1]")
	r.run(0, "post-b --confirm --name x")
	assert.Equal(t, `{"name":"x"}`, r.last().body)
	r.run(4, "get-c")
}

func TestNumbersInQuotes(t *testing.T) {
	r := serve(t, one("get", "/x", `parameters: [{name: n, in: query, schema: {type: integer, minimum: "1", exclusiveMaximum: "1e1", maxLength: "2"}}]`), nil)
	r.run(2, "op --n 0")
	r.run(2, "op --n 10")
	r.run(0, "op --n 9")
}

func TestReferences(t *testing.T) {
	r := serve(t, spec(`
x-shared: &shared {in: query, required: true, name: overridden}
components:
  pathItems: {item: {get: {operationId: op, parameters: [{$ref: '#/components/parameters/alias', description: Mine}, {<<: *shared, name: m}]}}}
  parameters:
    alias: {$ref: '#/components/parameters/a%20b'}
    a b: {name: n, in: query, description: Theirs, schema: {$ref: '#/components/schemas/Alias', maximum: 0x10}}
  schemas:
    Alias: {$ref: '#/components/schemas/List/anyOf/1'}
    List: {anyOf: [{type: string}, {type: integer, minimum: 1}]}
paths: {/x: {$ref: '#/components/pathItems/item'}}`), nil)
	assert.Equal(t, "t api op [--n <integer>] --m <string> [--dry-run]", r.describe("op").Usage)
	n := r.describe("op").Inputs[0]
	assert.Equal(t, []string{"Mine", "1", "16"}, []string{n.Help, n.Min, n.Max})
}

func TestPathWithAQueryOrAFragment(t *testing.T) {
	r := serve(t, testdata(t, "path-query.yaml"), nil)
	r.run(0, "beta")
	assert.Equal(t, "/responses?beta=true", r.last().uri)
	r.run(0, "link --id a#b --confirm")
	assert.Equal(t, "/files/a%23b", r.last().uri)

	r = serve(t, one("get", "/x?acl&v=1&q={q}&of={id}#{note}", "parameters: [{name: v, in: query}, {name: q, in: query}, {name: id, in: path}]"), nil)
	r.run(0, "op --id a&b")
	assert.Equal(t, "/x?acl&v=1&of=a%26b", r.last().uri)
	r.run(0, "op --id a --v 2 --q c")
	assert.Equal(t, "/x?acl&of=a&v=2&q=c", r.last().uri)

	r = serve(t, spec("paths: {'/pets/all?v=2': {get: {}}, '/pets/{id}#one': {get: {operationId: op, parameters: [{name: id, in: path}]}}}"), nil)
	assert.Contains(t, r.run(2, "op --id all").Get("error.message").Str, "another operation")
}

func TestSwagger(t *testing.T) {
	r := serve(t, testdata(t, "swagger.yaml"), nil)
	r.env["T_API_KEY"] = "key-123456"
	assert.Equal(t, "t api set --id <integer> (--body <object> | --name <string> [--friend <object>]) [--with-headers] [--dry-run]", r.describe("set").Usage)
	for line, want := range map[string]string{
		"list --tags a --tags b --ids 1 --ids 2 --accept text/csv": "/pets?tags=a,b&ids=1&ids=2  ",
		`set --id 1 --name Rex --friend {"name":"Tom"} --confirm`:  `/pets/1 application/json {"name":"Rex","friend":{"name":"Tom"}}`,
		"tag --id 1 --tags a --tags b --confirm":                   "/pets/1 application/x-www-form-urlencoded tags=a%7Cb",
	} {
		r.run(0, line)
		assert.Equal(t, want, r.last().uri+" "+r.sent())
		assert.Equal(t, "key-123456", r.last().header.Get("X-Key"))
	}
	r.run(0, "photo --id 1 --confirm --photo", tempFile(t, "a.png", "image"))
	assert.Equal(t, []string{"photo|a.png|image/png|image"}, partsOf(t, r.last()))
	r.run(2, "set --id 0 --name Rex --confirm")
	r.run(2, "tag --id 1 --confirm")

	report := r.app.Audit(t.Context())
	require.Len(t, report, 1)
	assert.Contains(t, report[0].Message, `collectionFormat "tsv"`)

	r.app = &agcli.App{Name: "t", Commands: []*agcli.Command{openapi.Command(&openapi.Options{File: "testdata/swagger.yaml"})}}
	assert.Equal(t, "https://shop.example/v1/pets", r.run(0, "list --dry-run").Get("result.url").Str)
}

func TestNameDoesNotRepeatItsGroup(t *testing.T) {
	description := spec(`
paths:
  /a: {get: {operationId: issues/list, tags: [issues]}, post: {operationId: issues, tags: [issues]}, put: {operationId: issuesful, tags: [issues]}}
  /b: {get: {operationId: Shield_information_barrier_segments_get, tags: [Shield information barrier segments], description: '<p>Gets <code>one</code> &amp; all.</p><p>More</p>'}}`)
	r := serve(t, description, nil)
	assert.Equal(t, []string{"issues issues", "issues issuesful", "issues list", "shield-information-barrier-segments get"}, r.commands())
	assert.Equal(t, "Gets one & all", r.describe("shield-information-barrier-segments get").Summary)

	r = newRig(t, true, openapi.Options{Description: description, Select: func(op *openapi.Operation) bool {
		if op.Method == "PUT" {
			op.Name = "issues-set"
		} else {
			op.Group = ""
		}
		return op.Path == "/a" && op.Method != "POST"
	}}, nil)
	assert.Equal(t, []string{"issues issues-set", "issues-list"}, r.commands())
}

func TestOperationsAreReadSideBySide(t *testing.T) {
	r := newRig(t, true, openapi.Options{Description: large(3)}, nil)
	var calls sync.WaitGroup
	for i := range 40 {
		calls.Go(func() {
			op := fmt.Sprintf("api group%d add-thing%d", i%20, i)
			answer := r.app.Invoke(t.Context(), agcli.Request{Op: op, Args: []byte(`{"name":"a","link0":[{"name":"b"}],"confirm":true}`)})
			assert.True(t, answer.OK, "%s", answer.JSON)
		})
	}
	calls.Wait()
	assert.Len(t, r.all(), 40)
}
