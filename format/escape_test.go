package format_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/format/brief"
	"github.com/agcli-go/agcli/format/text"
	"github.com/agcli-go/agcli/format/toon"
	"github.com/agcli-go/agcli/format/yaml"
)

func TestUnsafeCharactersAreEscaped(t *testing.T) {
	for _, f := range []agcli.Format{brief.Format(), toon.Format(), yaml.Format(), yaml.Flow(), yaml.Block(), text.Format()} {
		for _, r := range "\x7f\u0080\u0085\u009b\u061c\u200f\u2028\u202e\u2066" {
			doc := strings.ReplaceAll(`{"ok":true,"result":{"k#":"a#b","lines":"a\n#b\n","list":["#"],"rows":[{"#":"#"},{"#":1}]}}`, "#", string(r))
			out, err := f.Encode([]byte(doc), agcli.Display{Kind: "result"})
			require.NoError(t, err)
			assert.NotContains(t, string(out), string(r), f.Name)
		}
	}
	for want, f := range map[string]agcli.Format{`a: "x\u007f\u202e"`: toon.Format(), `a: "x\x7F\u202e"`: yaml.Block()} {
		out, err := f.Encode([]byte("{\"a\":\"x\x7f\u202e\"}"), agcli.Display{})
		require.NoError(t, err)
		assert.Equal(t, want+"\n", string(out))
	}
}
