package usage_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/usage"
)

func parse(t *testing.T, text string) *usage.Usage {
	t.Helper()
	u, err := usage.Parse(text, 0)
	require.NoError(t, err, text)
	return &u
}

// among returns a test for the parameters whose one-letter keys are in keys.
func among(u *usage.Usage, keys string) func(int) bool {
	return func(i int) bool { return strings.Contains(keys, u.Params[i].Key) }
}

func TestParse(t *testing.T) {
	for text, want := range map[string]usage.Param{
		"<File.Name>":          {Key: "file-name", Placeholder: "<File.Name>", Column: 1, Operand: true, Value: true, Required: true},
		"[options] FILE":       {Key: "file", Placeholder: "FILE", Column: 11, Operand: true, Value: true, Required: true},
		"[<x>...]":             {Key: "x", Placeholder: "<x>", Column: 2, Operand: true, Value: true, Repeated: true},
		"[<on|off>]":           {Key: "arg1", Placeholder: "<on|off>", Column: 2, Operand: true, Value: true, Choices: []string{"on", "off"}},
		"[-v | --verbose]...":  {Key: "verbose", Long: "verbose", Short: "v", Column: 1, Counted: true},
		"[--color[=<when>]]":   {Key: "color", Long: "color", Placeholder: "<when>", Column: 2, Value: true, OptionalValue: true},
		"[-d, --dir,--path D]": {Key: "dir", Long: "dir", Short: "d", Aliases: []string{"path"}, Placeholder: "D", Column: 2, Value: true},
		"[-k]":                 {Key: "k", Short: "k", Column: 2},
		"[--[no-]color]":       {Key: "color", Long: "color", Column: 2, Negatable: true},
		"--tag=<v>...":         {Key: "tag", Placeholder: "<v>", Long: "tag", Column: 1, Value: true, Repeated: true, Required: true},
		"[-m | --mode <a|b>]":  {Key: "mode", Placeholder: "<a|b>", Long: "mode", Short: "m", Column: 1, Value: true, Choices: []string{"a", "b"}},
	} {
		assert.Equal(t, []usage.Param{want}, parse(t, text).Params, text)
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"run [--a":             "column 5: '[' is never closed",
		"run <x":               "column 5: '<' is never closed",
		"run fast":             `column 5: "fast" is neither`,
		"run --a | --b":        "column 9: | must stand inside",
		"run [--k[v]]":         "column 9: an optional value is written",
		"run [--k[=v":          "column 9: '[' is never closed",
		"run [--a, --a]":       "column 11: --a stands twice",
		"run [--a, b]":         "column 11: a flag is -k or --name",
		"run [-a, -b]":         "column 10: a flag has one letter",
		"run [--a, --b] [--b]": `column 17: two parameters are named "b"`,
		"run [--[no-]a]...":    "column 5: ... repeats one operand",
		"run [-v... | --v2]":   "column 5: -v and --v2 are one flag",
		"run (<a> | <b>)":      "column 5: only flags can be alternatives",
		"run <a> [--a]":        `column 10: two parameters are named "a"`,
		"run --[no-]a --no-a":  "column 14: two parameters are named --no-a",
		"run <a>... <b>...":    "column 12: only one operand can repeat",
		"run -abc":             "column 5: -abc stands alone",

		"run " + strings.Repeat("[", usage.MaxDepth+1): "brackets nest",
		"run" + strings.Repeat(" ", usage.MaxLength):   "at most 16 KiB",
	} {
		name, start := usage.Split(text)
		assert.Equal(t, "run", name)
		_, err := usage.Parse(text, start)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		text, given, inEnv string
		fault              usage.Fault
		params             []int // These are nil for a valid call.
	}{
		{text: "<a> [--b]", given: "a"},
		{text: "<a> [--b]", given: "b", fault: usage.Missing, params: []int{0}},
		{text: "--a <v>", inEnv: "a"},
		{text: "[--a [--b]]", given: "a"},
		{text: "[--a [--b]]", given: "b", fault: usage.Needs, params: []int{0, 1}},
		{text: "[--a --b]", given: "a", fault: usage.Needs, params: []int{1, 0}},
		{text: "[--a --b]", inEnv: "a"},
		{text: "[--a | --b]"},
		{text: "(--a | --b)", fault: usage.NoneOf, params: []int{0, 1}},
		{text: "[--a | --b | --c]", given: "ac", fault: usage.Together, params: []int{0, 2}},
	} {
		var want []usage.Violation
		if c.params != nil {
			want = []usage.Violation{{Fault: c.fault, Params: c.params}}
		}
		u := parse(t, c.text)
		assert.Equal(t, want, u.Check(among(u, c.given), among(u, c.given+c.inEnv)), "%+v", c)
	}
}

func TestAlternatives(t *testing.T) {
	u := parse(t, "[--a | --b] (--c | --d) [--e [--f]]")
	assert.True(t, u.Excluded(0, among(u, "b")))
	assert.False(t, u.Excluded(0, among(u, "ac")))

	a, b, found := u.Rivals(among(u, "acd"))
	require.True(t, found)
	assert.Equal(t, []string{"--c", "--d"}, []string{a.Flag(), b.Flag()})
	_, _, found = u.Rivals(among(u, "acef"))
	assert.False(t, found)

	for param, want := range map[int]string{0: "(not with b)", 2: "(give either this or d)", 4: "", 5: "(needs e)"} {
		assert.Equal(t, want, u.Relations(param, func(place int) *usage.Param { return &u.Params[place] }))
	}
}

func TestWriteParsesBack(t *testing.T) {
	for _, text := range []string{
		"<src>... <dst> [-n | --times <n>] [--[no-]a, --[no-]b] [-v]...", "[<a> [<b>]] (-m | --msg TEXT)... [--at=k=v]",
		"[(-a | --all) | --none] (--x --y <host>:<port> | --z[=<on|off>]) [--e [--f]]",
	} {
		u := parse(t, text)
		assert.Equal(t, text, u.Write(func(place int) *usage.Param { return &u.Params[place] }))
	}
	u := parse(t, "(--a | --b) [--c | --d | --e] [--f [--g]] [-xyz] [--h]")
	assert.Equal(t, "--a [--c | --e] [--f] [-x] [-z]", u.Write(func(place int) *usage.Param {
		if among(u, "bdghy")(place) {
			return nil
		}
		return &u.Params[place]
	}))
}

func TestAllot(t *testing.T) {
	for _, c := range []struct {
		text     string
		n, extra int
		counts   []int
	}{
		{"<a> <b>", 1, 0, []int{1, 0}},
		{"<a> [--k]", 3, 2, []int{1}},
		{"[<a>] <b>", 1, 0, []int{0, 1}},
		{"[<a> [<b>]]", 1, 0, []int{1, 0}},
		{"<a>... <b>", 4, 0, []int{3, 1}},
		{"[<a>] [<b>...]", 3, 0, []int{1, 2}},
	} {
		var counts []int
		extra := parse(t, c.text).Allot(c.n, func(_, count int) { counts = append(counts, count) })
		assert.Equal(t, c.counts, counts, c.text)
		assert.Equal(t, c.extra, extra, c.text)
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]struct{ command, flag bool }{
		"a-b_2": {true, true}, "a.b": {true, true}, "db:up": {true, false}, "größe": {true, false},
		"": {}, "-a": {}, "a b": {},
	} {
		assert.Equal(t, want.command, usage.ValidName(name), name)
		assert.Equal(t, want.flag, usage.ValidFlag(name), name)
	}
	assert.Equal(t, "a.b", usage.FlagName("a.b..."))
}
