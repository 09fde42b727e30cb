package toon_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/format/toon"
	"github.com/agcli-go/agcli/internal/testenv"
)

func encode(t testing.TB, doc string) string {
	t.Helper()
	out, err := toon.Format().Encode([]byte(doc), agcli.Display{})
	require.NoError(t, err)
	return string(out)
}

func TestSpecificationFixtures(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testenv.Shared(t, "toon"), "*.json"))
	require.NoError(t, err)
	total := 0
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		var fixtures struct {
			Tests []struct {
				Name, Expected string
				Input          json.RawMessage
				Options        struct {
					Delimiter  string
					IndentSize int
				}
			}
		}
		require.NoError(t, json.Unmarshal(data, &fixtures))
		for _, tt := range fixtures.Tests {
			total++
			t.Run(filepath.Base(file)+"/"+tt.Name, func(t *testing.T) {
				format := toon.FormatWith(cmp.Or(tt.Options.Delimiter, ",")[0], cmp.Or(tt.Options.IndentSize, 2))
				out, err := format.Encode(tt.Input, agcli.Display{})
				require.NoError(t, err)
				assert.Equal(t, tt.Expected+"\n", string(out))
			})
		}
	}
	assert.Equal(t, 173, total)
}

func TestNumbersKeepTheirValue(t *testing.T) {
	for in, want := range map[string]string{
		"9007199254740993":                "9007199254740993",
		"-123456789012345678901234567890": "-123456789012345678901234567890",
		"0.10000000000000000000000000001": "0.10000000000000000000000000001",
		"100":                             "100",
		"100.00":                          "100",
		"1.50":                            "1.5",
		"-0":                              "0",
		"-0.0e7":                          "0",
		"0e99999999999999999999":          "0",
		"1E3":                             "1000",
		"1200e-2":                         "12",
		"-12.345e+1":                      "-123.45",
		"0.00012e2":                       "0.012",
		"1e-6":                            "0.000001",
		"9.9e-7":                          "9.9e-7",
		"9.007199254740993e15":            "9007199254740993",
		"9e20":                            "900000000000000000000",
		"1e21":                            "1e+21",
		"1E400":                           "1e+400",
		"-1.50e-400":                      "-1.5e-400",
		"1e99999999999999999999":          "1e+99999999999999999999",
		"1e000000000000000000002":         "100",
	} {
		assert.Equal(t, "n: "+want+"\n", encode(t, `{"n":`+in+`}`), in)
	}
}

func TestLayout(t *testing.T) {
	for _, tt := range []struct{ name, doc, want string }{
		{"key order", `{"z":1,"10":2,"a":3,"2":4}`, "z: 1\n\"10\": 2\na: 3\n\"2\": 4\n"},
		{"escapes that JSON needs and TOON doesn't", `{"\u0061":"\u003cb\u003e\/\ud83d\ude80\ufffd"}`, "a: <b>/🚀\ufffd\n"},
		{"escapes that TOON spells differently", `{"a":"\b\f\u000a\\ud800"}`, `a: "\u0008\u000c\n\\ud800"` + "\n"},
		{"a column spelled two ways", `{"r":[{"a":1},{"\u0061":2}]}`, "r[2]{a}:\n  1\n  2\n"},
		{"a group in another order", `{"r":[{"a":1,"g":{"x":2,"y":3}},{"g":{"y":6,"x":5},"a":4}]}`, "r[2]{a,g{x,y}}:\n  1,2,3\n  4,5,6\n"},
		{"the last row differs", `{"r":[{"a":1},{"a":2},{"b":3}]}`, "r[3]:\n  - a: 1\n  - a: 2\n  - b: 3\n"},
		{
			"one size, two shapes", `{"r":[{"a":{"x":1},"b":2},{"a":3,"b":{"x":4}}]}`,
			"r[2]:\n  - a:\n      x: 1\n    b: 2\n  - a: 3\n    b:\n      x: 4\n",
		},
		{"rows without a key", `{"r":[[{"a":1},{"a":2}]]}`, "r[1]:\n  - [2]:\n    - a: 1\n    - a: 2\n"},
	} {
		t.Run(tt.name, func(t *testing.T) { assert.Equal(t, tt.want, encode(t, tt.doc)) })
	}
}

func TestRefusesWhatItCannotHold(t *testing.T) {
	var wide strings.Builder
	for i := range 40 {
		fmt.Fprintf(&wide, `"k%d":0,`, i)
	}
	for doc, want := range map[string]string{
		`{"a":1,"\u0061":2}`:                  `repeats the key "a"`,
		`{"r":[{"a":1,"a":2},{"a":3,"a":4}]}`: `repeats the key "a"`,
		`{"r":[{"a":1,"b":2},{"b":3,"b":4}]}`: `repeats the key "b"`,
		`{"r":[{"g":{"a":1,"a":2}}]}`:         `repeats the key "a"`,
		`{"a":{"x":1},"a":{"x":2}}`:           `repeats the key "a"`,
		`{` + wide.String() + `"k3":1}`:       `repeats the key "k3"`,
		`{` + wide.String() + `"k16":1}`:      `repeats the key "k16"`,
		`{` + wide.String() + `"k39":1}`:      `repeats the key "k39"`,
		`{"a":"\ud83d"}`:                      `\ud83d, half of a surrogate pair`,
		`{"a":"\ud83d\u0041"}`:                `\ud83d, half of a surrogate pair`,
		`{"\ude80\ud83d":1}`:                  `\ude80, half of a surrogate pair`,
		`{"a":[1,`:                            "not JSON",
		strings.Repeat("[", 10001):            "more than 10000 levels",
	} {
		out, err := toon.Format().Encode([]byte(doc), agcli.Display{})
		assert.ErrorContains(t, err, want, "%.80s", doc)
		assert.Empty(t, out)
	}
}
