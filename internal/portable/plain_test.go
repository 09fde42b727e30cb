package portable_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/portable"
)

type schema = portable.Schema

func object(required string, properties ...portable.Property) *schema {
	return &schema{Type: "object", Properties: properties, Required: strings.Fields(required)}
}

func TestPlainInput(t *testing.T) {
	const hint = ` Give a string as it is, and any other value after json:, as in json:[1]"`
	text, number := &schema{Type: "string"}, &schema{Type: "integer"}
	kind := func(name string) portable.Property {
		return portable.Property{Name: "kind", Schema: &schema{Const: name}}
	}
	for want, s := range map[string]*schema{
		`{"type":"string","enum":["a"]}`:                                                                             {Enum: []string{`"a"`}},
		`{"type":"string"}`:                                                                                          {Type: "string", Enum: []string{}},
		`{"type":"string","description":"One of \"\", \"a\"."}`:                                                      {Type: "string", Enum: []string{`""`, `"a"`}},
		`{"type":"integer","description":"Size. One of 1, 2."}`:                                                      {Type: "integer", Enum: []string{"1", "2"}, Description: "Size"},
		`{"type":"integer","description":"May be null."}`:                                                            number.OrNull(),
		`{"type":"string","enum":["a"],"description":"May be null."}`:                                                {Enum: []string{`"a"`, "null"}, Default: "null"},
		`{"type":"number"}`:                                                                                          portable.Types("integer", "number"),
		`{"type":"string","enum":["a","b"]}`:                                                                         {OneOf: []*schema{{Const: `"a"`}, {Const: `"b"`}}},
		`{"type":"integer","minimum":1,"multipleOf":2}`:                                                              {AllOf: []*schema{number, {Minimum: "1", Verbatim: `{"multipleOf":2}`}}},
		`{"type":"string","description":"Any JSON value.` + hint + `}`:                                               portable.AnyInput(),
		`{"type":"object","properties":{},"description":"Needs b."}`:                                                 object("b", portable.Property{Name: "a", Schema: &schema{Never: true}}),
		`{"type":"object","description":"Other members: string | null."}`:                                            {Additional: text.OrNull()},
		`{"type":"array","items":{"type":"string","description":"Any JSON value.` + hint + `},"default":["json:1"]}`: {Type: "array", Default: "[1]"},
		`{"type":"string","description":"Id. JSON of the form string | integer.` + hint + `,"default":"json:5"}`: {
			AnyOf: []*schema{text, number}, Description: "Id", Default: "5",
		},
		`{"type":"object","properties":{"kind":{"type":"string","enum":["a","b"]},"x":{"type":"integer"},"y":{"type":"string"}},` +
			`"required":["kind"],"description":"Needs kind and x, or kind and y."}`: {OneOf: []*schema{
			object("kind x", kind(`"a"`), portable.Property{Name: "x", Schema: number}),
			object("kind y", kind(`"b"`), portable.Property{Name: "y", Schema: text}),
		}},
	} {
		before := s.JSON()
		plain, _ := s.PlainInput()
		assert.Equal(t, want, plain.JSON(), before)
		assert.Equal(t, before, s.JSON(), "the schema is not changed")
	}
}

func TestPlainOutput(t *testing.T) {
	s := object("",
		portable.Property{Name: "at", Schema: &schema{Type: "string", Format: "date-time"}},
		portable.Property{Name: "tags", Schema: &schema{AnyOf: []*schema{{Type: "array", Items: &schema{Type: "string"}}, {Type: "null"}}, Description: "Labels"}},
		portable.Property{Name: "rows", Schema: &schema{Type: "array", Items: portable.AnyOutput()}},
	)
	assert.Equal(t, `{"type":"object","properties":{"at":{"type":"string","description":"A date-time."},`+
		`"rows":{"type":"array","description":"Of no single type: each element: any."}},`+
		`"description":"Of no single type: tags: [string] | null (Labels)."}`, s.PlainOutput().JSON())
	assert.Nil(t, s.OrNull().PlainOutput())
	assert.Equal(t, "{at: string as date-time, tags: [string] | null (Labels), rows: [any]} | null", s.OrNull().Sketch())
}

func TestCodec(t *testing.T) {
	s := object("", portable.Property{Name: "any", Schema: &schema{}}, portable.Property{Name: "text", Schema: &schema{Type: "string"}},
		portable.Property{Name: "list", Schema: &schema{Type: "array"}})
	_, codec := s.PlainInput()
	for sent, want := range map[string]string{
		`{"any":"json: {\"a\":9007199254740993} ","text":"json:1"}`: `{"any":{"a":9007199254740993},"text":"json:1"}`,
		`{"any":"json:\"json:1\""}`:                                 `{"any":"json:1"}`,
		`{"list":["json:null", "5", 5]}`:                            `{"list":[null,"5",5]}`,
		`{"list":"[\"json:1\"]"}`:                                   `{"list":[1]}`,
	} {
		assert.Equal(t, want, codec.Decode(sent))
	}
	for _, unchanged := range []string{``, `null`, `{"any":"5"}`, `{"any":"{}"}`, `{"any":"json:"}`, `{"any":"json:{"}`, `{ "any": ["json:1"] }`, `{"list":"[1]"}`} {
		assert.Equal(t, unchanged, codec.Decode(unchanged))
	}
	_, codec = object("", portable.Property{Name: "text", Schema: &schema{Type: "string"}}).PlainInput()
	assert.Nil(t, codec)
}

var scalars = []string{`"a"`, `""`, `"5"`, `"json:1"`, `1`, `2.5`, `true`}

// randomSchema returns a schema whose objects all have the members a and b.
func randomSchema(r *rand.Rand, depth int) *schema {
	inner := func() *schema { return randomSchema(r, depth-1) }
	if depth == 0 {
		return []*schema{
			{}, {Type: "string"}, {Type: "integer"}, {Type: "number", Minimum: "2"}, {Type: "boolean"}, {Type: "null"}, {Type: "object"}, {Type: "array"},
			{Enum: scalars[r.IntN(len(scalars)-1):][:2]},
		}[r.IntN(9)]
	}
	switch r.IntN(7) {
	case 0:
		return &schema{Type: "array", Items: inner()}
	case 1:
		return object([]string{"", "a", "b"}[r.IntN(3)], portable.Property{Name: "a", Schema: inner()}, portable.Property{Name: "b", Schema: inner()})
	case 2:
		return &schema{Type: "object", Additional: inner()}
	case 3:
		return &schema{AnyOf: []*schema{inner(), inner()}}
	case 4:
		return &schema{AllOf: []*schema{inner(), inner()}}
	}
	return inner()
}

// randomValue returns JSON without null, which only a description can allow.
func randomValue(r *rand.Rand, depth int) string {
	switch n := r.IntN(5); {
	case depth == 0 || n < 2:
		return scalars[r.IntN(len(scalars))]
	case n == 2:
		return jsonw.Array(slices.Repeat([]string{randomValue(r, depth-1)}, r.IntN(2)))
	}
	value := jsonw.Object()
	for _, name := range []string{"a", "b"} {
		if r.IntN(3) > 0 {
			value.Raw(name, randomValue(r, depth-1))
		}
	}
	return value.End('}')
}

func TestAPlainSchemaAdmitsWhatItsSourceDoes(t *testing.T) {
	parse := func(text string) any {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		require.NoError(t, err, text)
		return value
	}
	compile := func(s *schema) *jsonschema.Schema {
		compiler := jsonschema.NewCompiler()
		require.NoError(t, compiler.AddResource("s.json", parse(s.JSON())))
		return compiler.MustCompile("s.json")
	}
	r := rand.New(rand.NewPCG(1, 2))
	admitted := 0
	for range 500 {
		s := randomSchema(r, 3)
		plain, codec := s.PlainInput()
		assert.NotRegexp(t, `"(any|one|all)Of"`, plain.JSON())
		source, input, output := compile(s), compile(plain), compile(cmp.Or(s.PlainOutput(), &schema{}))
		for range 40 {
			value := randomValue(r, 3)
			if source.Validate(parse(value)) != nil {
				continue
			}
			admitted++
			sent := codec.Encode(value)
			require.NoError(t, input.Validate(parse(sent)), "%s\n%s\n%s", s.JSON(), plain.JSON(), sent)
			require.Equal(t, value, codec.Decode(sent), s.JSON())
			require.NoError(t, output.Validate(parse(value)), "%s\n%s", s.JSON(), value)
		}
	}
	assert.Greater(t, admitted, 1000)
}
