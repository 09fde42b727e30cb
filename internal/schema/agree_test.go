package schema_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/schema"
)

// typesTried is how many generated types each test holds against encoding/json.
const typesTried = 1000

// validator returns a check of JSON against a schema.
func validator(t *testing.T, doc string) func(value string) error {
	t.Helper()
	parse := func(text string) any {
		v, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		require.NoError(t, err, text)
		return v
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	require.NoError(t, compiler.AddResource("schema.json", parse(doc)))
	compiled, err := compiler.Compile("schema.json")
	require.NoError(t, err, doc)
	return func(value string) error { return compiled.Validate(parse(value)) }
}

// eachType calls f with every type of the pool, and then with generated ones, until the test fails.
func eachType(t *testing.T, g generator, f func(reflect.Type)) {
	for i := 0; i < typesTried && !t.Failed(); i++ {
		if i < len(g.pool) {
			f(typeOf(g.pool[i]))
		} else {
			f(g.structType(g.IntN(4)))
		}
	}
}

func TestResultSchemasAgreeWithEncodingJSON(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(1, 2)), pool: slices.Concat(poolOfBoth, poolOfResults), nils: true}
	eachType(t, g, func(typ reflect.Type) {
		node, err := (&schema.Reflector{Output: true}).Node(typ)
		require.NoError(t, err, "%v", typ)
		// With its structs closed, the schema must also name every member that is written.
		doc := strings.ReplaceAll(node.JSON("", "", true), `"properties":`, `"additionalProperties":false,"properties":`)
		validate := validator(t, doc)
		for range 4 {
			v := g.value(typ, 0)
			for _, result := range []any{v.Interface(), v.Addr().Interface()} {
				data, err := json.Marshal(result)
				require.NoError(t, err)
				assert.NoError(t, validate(string(data)), "%v\n%s\n%s", typ, doc, data)
			}
		}
	})
}

// bind reads JSON as an argument. It returns the canonical JSON and the handler's
// value, or else the first rule that the JSON breaks.
func bind(t *testing.T, fields []schema.Field, holder reflect.Type, doc string, reader schema.Reader) (canonical string, value any, refusal string) {
	t.Helper()
	canonical = reader.Value(fields[0].Node, doc, schema.Place{})
	if len(reader.Problems) > 0 {
		return "", nil, reader.Problems[0].Path + " " + reader.Problems[0].Rule
	}
	v := reflect.New(holder).Elem()
	if err := schema.DecodeFields(fields, v, `{"v":`+canonical+`}`); err != nil {
		require.ErrorContains(t, err, "is given twice", "all else is found before: %v\n%s", holder, canonical)
		return "", nil, err.Error()
	}
	return canonical, v.Field(0).Interface(), ""
}

func unmarshal(typ reflect.Type, doc string) (any, error) {
	v := reflect.New(typ)
	decoder := json.NewDecoder(strings.NewReader(doc))
	decoder.UseNumber()
	err := decoder.Decode(v.Interface())
	return v.Elem().Interface(), err
}

func holderOf(typ reflect.Type) reflect.Type {
	return reflect.StructOf([]reflect.StructField{{Name: "V", Type: typ}})
}

// mutate returns JSON with one of its values replaced.
func (g generator) mutate(doc string) string {
	var keys, parts []string
	if doc[0] == '{' || doc[0] == '[' {
		jsonw.Each(doc, func(key, part string) bool {
			keys = append(keys, key)
			parts = append(parts, part)
			return true
		})
	}
	if len(parts) == 0 || g.IntN(5) == 0 {
		return pick(g, `""`, `"blue"`, `"7"`, `7`, `-1`, `300`, `1.5`, `true`, `[]`, `[7]`, `["hue12"]`, `{}`, `{"1":7}`)
	}
	i := g.IntN(len(parts))
	parts[i] = g.mutate(parts[i])
	if doc[0] == '[' {
		return jsonw.Array(parts)
	}
	object := jsonw.Object()
	for i, key := range keys {
		object.Raw(key, parts[i])
	}
	return object.End('}')
}

func TestArgumentsAgreeWithEncodingJSON(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(3, 4)), pool: poolOfBoth}
	compared := 0
	eachType(t, g, func(typ reflect.Type) {
		holder := holderOf(typ)
		fields, err := new(schema.Reflector).Arguments(holder)
		if err != nil { // encoding/json would drop both fields without a word.
			require.ErrorContains(t, err, "are both named", "%v", typ)
			return
		}
		validate := validator(t, fields[0].Node.JSON("", "", false))
		for range 3 {
			data, err := json.Marshal(g.value(typ, 0).Addr().Interface())
			require.NoError(t, err)
			written := jsonw.Escape(string(data))
			for _, doc := range []string{written, g.mutate(written)} {
				want, err := unmarshal(typ, doc)
				canonical, got, refusal := bind(t, fields, holder, doc, schema.Reader{FromGo: true})
				if refusal != "" {
					// Two keys of a map may become one, which encoding/json passes over.
					excused := doc != written || err != nil || strings.HasSuffix(refusal, "is given twice")
					assert.True(t, excused, "%v\n%s\n%s", typ, doc, refusal)
					continue
				}
				// The schema of any value, which is the only anyOf, leaves out arrays in arrays.
				if err := validate(canonical); err != nil && (doc == written || !strings.Contains(err.Error(), "'anyOf' failed")) {
					t.Errorf("%v\n%s\n%v", typ, canonical, err)
				}
				_, again, refusal := bind(t, fields, holder, canonical, schema.Reader{})
				assert.Equal(t, got, again, "%v\n%s\n%s", typ, canonical, refusal)
				if err == nil {
					compared++
					assert.Equal(t, want, got, "%v\n%s", typ, doc)
				}
			}
		}
	})
	assert.Greater(t, compared, 2*typesTried)
}

func TestConflictingNamesAreSettledAsByEncodingJSON(t *testing.T) {
	type (
		Left   struct{ A, B int }
		Right  struct{ A int }
		Tagged struct {
			C int `json:"B"`
		}
		settled struct {
			Left
			Right
			Tagged
			A int
		}
		tied struct {
			Left
			Right
		}
	)
	holder := holderOf(reflect.TypeFor[settled]())
	fields, err := new(schema.Reflector).Arguments(holder)
	require.NoError(t, err)
	_, got, _ := bind(t, fields, holder, `{"A":1,"B":2}`, schema.Reader{})
	assert.Equal(t, settled{A: 1, Tagged: Tagged{2}}, got)

	_, err = new(schema.Reflector).Arguments(holderOf(reflect.TypeFor[tied]()))
	assert.ErrorContains(t, err, `are both named "A"`)
}

func TestWhatEncodingJSONWouldLoseIsRefused(t *testing.T) {
	for doc, sample := range map[string]any{
		`[1]`:            [0]int{},
		`[1,2]`:          [1]int{},
		`{"1":1,"01":2}`: map[int]int{},
		`{"a":1,"A":2}`:  map[shout]int{},
		`{"300":1}`:      map[uint8]int{},
		`{"blue":1}`:     map[hue]int{},
		`"blue"`:         []shown{},
	} {
		holder := holderOf(typeOf(sample))
		fields, err := new(schema.Reflector).Arguments(holder)
		require.NoError(t, err)
		_, got, refusal := bind(t, fields, holder, doc, schema.Reader{})
		assert.NotEmpty(t, refusal, "%s gave %v", doc, got)
	}
	_, err := (&schema.Reflector{Output: true}).Node(reflect.TypeFor[map[bool]int]())
	assert.ErrorContains(t, err, "can't be written as JSON")
}

func TestNullLeavesAPointerNil(t *testing.T) {
	holder := holderOf(reflect.TypeFor[[]*json.RawMessage]())
	fields, err := new(schema.Reflector).Arguments(holder)
	require.NoError(t, err)
	_, got, _ := bind(t, fields, holder, `[null]`, schema.Reader{})
	assert.Equal(t, []*json.RawMessage{nil}, got)
}
