package spec_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/schema"
	"github.com/agcli-go/agcli/internal/spec"
)

const paged spec.Traits = 1

var table = spec.Table{
	{Name: "dry-run", Help: "Change nothing", Node: &schema.Switch, InJSON: true, ForHandler: true, NotInherited: true},
	{Name: "no-cache", Node: &schema.Switch, ForHandler: true, General: true},
	{Name: "limit", Node: &schema.Text, AcceptedIf: paged, InJSON: true},
	{Name: "quiet", Node: &schema.Switch, ListedIf: paged},
}

type declared = map[string]spec.Declared

func untyped(text string, meaning declared) *spec.Definition {
	return &spec.Definition{Usage: text, Declared: meaning, HasHandler: true, Reserved: table}
}

func typed[In any](t *testing.T, text string) *spec.Definition {
	t.Helper()
	fields, err := new(schema.Reflector).Arguments(reflect.TypeFor[In]())
	require.NoError(t, err)
	return &spec.Definition{Usage: text, Typed: true, Fields: fields, HasHandler: true, Reserved: table}
}

// define returns the set of the last of the commands, each a child of the one before.
func define(t *testing.T, levels ...*spec.Definition) *spec.Set {
	t.Helper()
	set := &spec.Set{}
	for _, d := range levels {
		set = set.Inherit(false)
		require.NoError(t, set.Define(d))
	}
	return set
}

func TestDefineJoinsUsageAndFields(t *testing.T) {
	type input struct {
		Times int    `help:"How often" default:"2"`
		Mode  string `choices:"a|b"`
		Tag   []string
	}
	set := define(t, typed[input](t, "[-n | --times <n>] [--dry-run]"))
	times := set.Find("times")
	assert.Equal(t, schema.Integer, times.Node.Kind)
	assert.Equal(t, "How often", times.Help())
	assert.Equal(t, "2", times.ShownDefault())
	assert.Equal(t, []string{"--times", "-n"}, times.Spellings())
	assert.Equal(t, "Change nothing", set.Find("dry-run").Help())
	assert.Equal(t, []string{"[--mode <a|b>]", "[--tag <string>]..."}, set.ImplicitUsage())
}

func TestDefineRefuses(t *testing.T) {
	app := define(t, untyped("[--region <r>] [--no-cache]", nil))
	for want, d := range map[string]*spec.Definition{
		"is never closed":                  untyped("[--a", nil),
		"only a command with a handler":    {Usage: "<file>"},
		"belongs to the framework":         untyped("[--help]", nil),
		"counting inherited flags":         untyped("[--no-cache <for>]", nil),
		`Params has "b"`:                   untyped("<a>", declared{"b": {}}),
		"gives it no value":                untyped("[--a]", declared{"a": {Type: "integer"}}),
		"required, but has a default":      untyped("<a>", declared{"a": {Default: "x"}}),
		"choices are declared twice":       untyped("<a:x|y>", declared{"a": {Choices: []string{"x"}}}),
		"both have a default":              untyped("[--a <v> | --b <v>]", declared{"a": {Default: "x"}, "b": {Default: "y"}}),
		"adds the flag --a-stdin itself":   untyped("<a> [--a-stdin]", declared{"a": {Stdin: true}}),
		"adds the flag --a-saved itself":   untyped("<a> [--b, --a-saved]", declared{"a": {File: true}}),
		"can't be a second name":           untyped("[--fresh, --no-cache]", nil),
		"the usage counts it":              typed[struct{ V bool }](t, "[-v]..."),
		"must say what the flag means":     untyped("[--a[=<v>]]", nil),
		"but is not written --name[=":      untyped("[--a <v>]", declared{"a": {Bare: "x"}}),
		"its Bare value must be one of":    untyped("[--a[=<x|y>]]", declared{"a": {Bare: "z"}}),
		"can be split at commas":           untyped("[--a <v>]", declared{"a": {Split: true}}),
		"can't read a file":                untyped("[--a]", declared{"a": {File: true}}),
		"Patterns: pattern.Compile":        untyped("<a>", declared{"a": {Pattern: "^a$"}}),
		"can't have a pattern or a length": untyped("<a>", declared{"a": {Type: "integer", MaxLength: 2}}),
		"no text has such a length":        untyped("<a>", declared{"a": {MinLength: 3, MaxLength: 2}}),
		"the default must have a length":   untyped("[<a>]", declared{"a": {MinLength: 3, Default: "x"}}),
		"has no such field":                typed[struct{}](t, "<a>"),
		"its type is no list":              typed[struct{ A string }](t, "<a>..."),
		"the usage doesn't repeat it":      typed[struct{ A []string }](t, "<a>"),
		"reads the inherited --region":     typed[struct{ Region int }](t, ""),
	} {
		set := app.Inherit(false)
		assert.ErrorContains(t, set.Define(d), want)
		assert.Equal(t, app.Inherit(false), set, "%s: the set is left as it was", want)
	}
}

func TestInherit(t *testing.T) {
	parent := define(t, typed[struct{ File, Region, Implicit string }](t, "<file> --region <r> [--dry-run]"))
	assert.True(t, parent.HasOperands())
	for _, standalone := range []bool{false, true} {
		child := parent.Inherit(standalone)
		require.Len(t, child.Params, 1)
		assert.Equal(t, 1, child.Level())
		assert.Nil(t, child.At(0, 0))
		assert.Same(t, child.Find("region"), child.At(0, 1))
		assert.Equal(t, !standalone, child.Requires(child.Find("region")))
	}
	assert.Len(t, parent.Params, 4)
}

func TestAFieldNarrowsOnlyItsOwnCommand(t *testing.T) {
	parent := define(t, untyped("[--size <n>]", declared{"size": {Type: "integer"}}))
	child := parent.Inherit(false)
	require.NoError(t, child.Define(typed[struct{ Size int8 }](t, "")))
	_, err := child.Find("size").Node.Parse("300")
	assert.Error(t, err)
	_, err = parent.Find("size").Node.Parse("300")
	assert.NoError(t, err)
}

func TestReservedFlags(t *testing.T) {
	for _, c := range []struct {
		usage, flag    string
		traits         spec.Traits
		accepts, lists bool
	}{
		{"", "nope", paged, false, false},
		{"", "limit", 0, false, false},
		{"", "limit", paged, true, true},
		{"", "quiet", 0, true, false},
		{"[--dry-run]", "dry-run", 0, true, true},
		{"[--dry-run <how>]", "dry-run", 0, true, false},
	} {
		scope := spec.Scope{Set: define(t, untyped(c.usage, nil)), Table: table, Traits: c.traits}
		assert.Equal(t, c.accepts, scope.Accepts(c.flag), "%+v", c)
		assert.Equal(t, c.lists, scope.Lists(c.flag), "%+v", c)
	}
}

func TestJSONArguments(t *testing.T) {
	set := define(t, untyped("<file> --host <h> [--a | --b]", declared{"file": {Help: "A file"}, "host": {Env: "HOST"}}))
	scope := spec.Scope{Set: set, Table: table}
	assert.Equal(t, []string{"file", "host", "a", "b", "dry-run"}, scope.Keys())
	assert.JSONEq(t, `{"type":"object","required":["file"],"additionalProperties":false,"properties":{
		"file":{"type":"string","description":"A file"},
		"host":{"type":"string"},
		"a":{"type":"boolean","description":"(not with b)"},
		"b":{"type":"boolean","description":"(not with a)"},
		"dry-run":{"type":"boolean","description":"Change nothing"}}}`, scope.JSONSchema())
}
