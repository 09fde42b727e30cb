package mcp_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/mcp"
)

type mixed struct {
	Size   int              `json:"size" choices:"1|2" help:"How large"`
	Sizes  []float64        `json:"sizes" choices:"1|2.5"`
	Value  any              `json:"value" default:"[1]"`
	Values []any            `json:"values"`
	ByName map[string]any   `json:"by-name"`
	Inner  *mixedInner      `json:"inner"`
	Lists  map[string][]any `json:"lists"`
}

type mixedInner struct {
	Raw  json.RawMessage `json:"raw,omitempty"`
	At   time.Time       `json:"at,omitzero"`
	Next *mixedInner     `json:"next,omitempty"`
}

// awkwardCommands returns commands whose schemas in the catalog are not plain.
func awkwardCommands() []*agcli.Command {
	schema := func(kind, doc string) agcli.Param { return agcli.Param{Type: kind, Schema: json.RawMessage(doc)} }
	return []*agcli.Command{
		{Usage: "typed", Safety: agcli.Confirm, Handler: agcli.Typed(func(_ context.Context, _ *agcli.Call, in mixed) (mixed, error) { return in, nil })},
		{Usage: "pointer", Handler: agcli.Typed(func(context.Context, *agcli.Call, struct{}) (*mixedInner, error) { return nil, nil })},
		{
			Usage:   "given [--tree <t>] [--a.b <v>] [--level <n>] [--name <n>] [--tuple <t>] [--open <o>] [--sep <s>]",
			Handler: do(func(_ context.Context, c *agcli.Call) (any, error) { return c.Args, nil }),
			Params: map[string]agcli.Param{
				"tree":  schema("object", `{"$ref":"#/$defs/n","$defs":{"n":{"properties":{"kid":{"$ref":"#/$defs/n"},"n":{"type":["integer","null"]},"any":true,"no":false}}}}`),
				"a.b":   schema("json", `{"oneOf":[{"type":"boolean"},{"type":"array"}]}`),
				"level": schema("integer", `{"enum":[1,2],"exclusiveMinimum":0}`),
				"name":  schema("", `{"type":["string","integer"],"enum":[],"x-mcp-header":"Name"}`),
				"tuple": schema("array", `{"type":"array","prefixItems":[{"type":"string"}],"items":{"type":"integer"}}`),
				"open":  schema("object", `{"type":"object","patternProperties":{"^x":{}},"additionalProperties":false}`),
				"sep":   {Choices: []string{"", ","}},
			},
		},
	}
}

func awkward(opts *mcp.Options) *agcli.App {
	app := mounting(fake(""))
	app.Commands = append(append(awkwardCommands(), mcp.Command(opts)), app.Commands[1:]...)
	return app
}

// assertPlain checks a schema, and those inside it, by the rule that the manual gives.
func assertPlain(t *testing.T, schema gjson.Result, path string) {
	t.Helper()
	assert.Contains(t, strings.Fields("string integer number boolean object array"), schema.Get("type").Str, path)
	for keyword, value := range schema.ForEach {
		assert.NotContains(t, strings.Fields("anyOf oneOf allOf not $ref const"), keyword.Str, path)
		switch {
		case keyword.Str == "enum":
			assert.Equal(t, "string", schema.Get("type").Str, path)
			assert.NotEmpty(t, value.Array(), path)
			assert.NotContains(t, texts(value), "", path)
		case keyword.Str == "properties":
			for name, inner := range value.ForEach {
				assertPlain(t, inner, path+"."+name.Str)
			}
		case keyword.Str == "items", keyword.Str == "additionalProperties" && value.Type != gjson.False:
			assertPlain(t, value, path+".*")
		}
	}
}

func assertFits(t *testing.T, schema gjson.Result, doc string) {
	t.Helper()
	parse := func(raw string) any {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(raw))
		require.NoError(t, err)
		return value
	}
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("schema.json", parse(schema.Raw)))
	assert.NoError(t, compiler.MustCompile("schema.json").Validate(parse(doc)), doc)
}

func TestPublishedSchemasArePlain(t *testing.T) {
	listed, found := connect(t, awkward(nil)), connect(t, awkward(&mcp.Options{MaxTools: -1}))
	for _, tool := range listed.tools().Array() {
		name := tool.Get("name").Str
		described := found.call("describe", `{"command":"`+name+`"}`).Get("result")
		assert.Equal(t, tool.Get("inputSchema").Raw, described.Get("input_schema").Raw)
		for _, schema := range []gjson.Result{tool.Get("inputSchema"), tool.Get("outputSchema"), described.Get("result_schema")} {
			if schema.Exists() {
				assertPlain(t, schema, name)
			}
		}
	}
	for _, tool := range found.tools().Array() {
		assertPlain(t, tool.Get("inputSchema"), tool.Get("name").Str)
	}

	for path, want := range map[string]string{
		`#(name=="typed").inputSchema.properties.size.description`:               "How large. One of 1, 2.",
		`#(name=="typed").inputSchema.properties.value.description`:              "Any JSON value.",
		`#(name=="typed").outputSchema.description`:                              "size: integer (How large), sizes: [number] | null, value: any",
		`#(name=="given").inputSchema.properties.tree.properties.n`:              `{"type":"integer","description":"May be null."}`,
		`#(name=="given").inputSchema.properties.level`:                          `{"type":"integer","description":"One of 1, 2.","exclusiveMinimum":0}`,
		`#(name=="given").inputSchema.properties.name`:                           `{"type":"string","x-mcp-header":"Name"}`,
		`#(name=="r_echo").inputSchema.properties.either.description`:            "string | integer",
		`#(name=="r_echo").inputSchema.properties.tree.properties.n.description`: "May be null.",
	} {
		assert.Contains(t, listed.tools().Get(path).String(), want)
	}
	assert.Contains(t, found.call("describe", `{"command":"pointer"}`).Get("result.result").Str, "} | null")
	assertFits(t, found.call("describe", `{"command":"typed"}`).Get("result.result_schema"), listed.call("typed", `{"confirm":true}`).Get("result").Raw)
}

func TestEveryValueCanBeSentAsItIsOrAsTheSchemaSays(t *testing.T) {
	listed, found := connect(t, awkward(nil)), connect(t, awkward(&mcp.Options{MaxTools: -1}))
	for _, c := range []struct{ tool, asItIs, bySchema string }{
		{"typed", `{"confirm":true,"value":"5"}`, `{"confirm":true,"value":"5"}`},
		{"typed", `{"confirm":true,"value":{"a":[[null]]}}`, `{"confirm":true,"value":"json:{\"a\":[[null]]}"}`},
		{"typed", `{"confirm":true,"values":[1,"a",null],"by-name":{"k":2}}`, `{"confirm":true,"values":["json:1","a","json:null"],"by-name":{"k":2}}`},
		{"typed", `{"confirm":true,"inner":{"raw":true},"lists":{"k":[1]}}`, `{"confirm":true,"inner":{"raw":"json:true"},"lists":{"k":["json:1"]}}`},
		{"given", `{"a_b":[1],"tuple":["a",1],"open":{"x":1},"sep":""}`, `{"a_b":"json:[1]","tuple":["a","json:1"],"open":{"x":1},"sep":""}`},
		{"r_echo", `{"id":1,"either":5,"tree":{"any":{}}}`, `{"id":1,"either":"json:5","tree":{"any":"json:{}"}}`},
	} {
		assertFits(t, listed.tools().Get(`#(name=="`+c.tool+`").inputSchema`), c.bySchema)
		want := listed.call(c.tool, c.asItIs).Get("result")
		require.True(t, want.Exists(), c.asItIs)
		assert.Equal(t, want.Raw, listed.call(c.tool, c.bySchema).Get("result").Raw)
		assert.Equal(t, want.Raw, found.call("call_write", `{"command":"`+c.tool+`","arguments":`+c.bySchema+`}`).Get("result").Raw)
	}
	assert.Equal(t, `"5"`, listed.call("typed", `{"confirm":true,"value":"5"}`).Get("result.value").Raw)
	assert.Equal(t, `{"tree":{"n":null}}`, listed.call("given", `{"tree":{"n":null}}`).Get("result").Raw)
}

func TestActionsFitTheInputSchema(t *testing.T) {
	s := connect(t, awkward(nil))
	action := s.call("typed", `{"value":{"a":1},"values":[2,"json:\"json:3\""]}`).Get(`next_actions.#(rel=="confirm")`)
	assertFits(t, s.tools().Get(`#(name=="typed").inputSchema`), action.Get("arguments").Raw)
	assert.Equal(t, `[{"a":1},[2,"json:3"]]`, s.follow(action).Get("result.[value,values]").Raw)
}
