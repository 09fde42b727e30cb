package toon_test

import (
	"bytes"
	"encoding/json"
	"math/big"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/format/toon"
)

func FuzzEncode(f *testing.F) {
	for _, seed := range []string{
		`{"ok":true,"result":{"a":[],"b":{},"c":null}}`,
		`{"r":[{"a":1,"g":{"x":"p,q","y":""}},{"g":{"y":"-","x":"#"},"a":2}]}`,
		`{"eu":{"n":1,"s":"05"},"u s":{"s":" a","n":2}}`,
		`{"r":[[1,"a:b"],[],{},[{"a":1}],{"t":[{"x":1}],"u":{"v":2}},"[1]"]}`,
		`{"n":[-0,1.50,1e400,12E-8,0.01e+22,123456789012345678901234567890]}`,
		`{"\u0061\n":"\ud83d\ude80\u0000\\ud800\"\/"}`,
		`{"r":[{"a":1,"b":2},{"b":3,"b":4}]}`,
		`{"a":"\ud800"}`,
		` [ "true" , 1 ] `,
		`"\ufeff"`,
		`{"a":"\u12`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, doc []byte) { checkEncoding(t, doc) })
}

// checkEncoding holds that no input causes a panic, that JSON is refused exactly
// when TOON can't hold it, and that all other JSON reads back the same.
func checkEncoding(t *testing.T, doc []byte) {
	t.Helper()
	before := string(doc)
	out, err := toon.Format().Encode(doc, agcli.Display{})
	require.Equal(t, before, string(doc), "the input was changed")
	if !json.Valid(doc) || !utf8.Valid(doc) {
		return
	}
	dec := json.NewDecoder(bytes.NewReader(doc))
	dec.UseNumber()
	want, distinct := readJSON(dec)
	if !distinct || hasLoneSurrogate(doc) {
		require.Error(t, err)
		return
	}
	require.NoError(t, err)
	require.True(t, utf8.Valid(out))
	require.NotContains(t, string(out), " \n")
	require.False(t, bytes.ContainsFunc(out, func(r rune) bool { return r < ' ' && r != '\n' }), "a raw control character in %q", out)
	require.Equal(t, want, readTOON(t, string(out)), "%s", out)
}

var escapes = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.`)

func hasLoneSurrogate(doc []byte) bool {
	for _, m := range escapes.FindAllSubmatch(doc, -1) {
		if m[1] != nil {
			return true
		}
	}
	return false
}

// readJSON decodes a valid value, and reports whether its keys are distinct.
func readJSON(dec *json.Decoder) (v any, distinct bool) {
	token, _ := dec.Token()
	if n, ok := token.(json.Number); ok {
		return exactly(string(n)), true
	}
	if _, ok := token.(json.Delim); !ok {
		return token, true
	}
	items, members := []any{}, map[string]any{}
	for dec.More() {
		item, distinct := readJSON(dec)
		if !distinct {
			return nil, false
		}
		items = append(items, item)
	}
	if end, _ := dec.Token(); end == json.Delim(']') {
		return items, true
	}
	for i := 0; i < len(items); i += 2 {
		members[items[i].(string)] = items[i+1]
	}
	return members, 2*len(members) == len(items)
}

// An exact is a number in a form that is the same for all its spellings.
type exact struct{ digits, exponent string }

var numberParts = regexp.MustCompile(`^(-?)(0|[1-9]\d*)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$`)

func exactly(number string) exact {
	m := numberParts.FindStringSubmatch(number)
	all := strings.TrimLeft(m[2]+m[3], "0")
	digits := strings.TrimRight(all, "0")
	if digits == "" {
		return exact{}
	}
	exponent := big.NewInt(int64(len(all) - len(digits) - len(m[3])))
	if e, ok := new(big.Int).SetString(m[4], 10); ok {
		exponent.Add(exponent, e)
	}
	return exact{m[1] + digits, exponent.String()}
}
