package jsonw_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/jsonw"
)

func TestUnsafeAgreesWithUnicode(t *testing.T) {
	for r := range rune(unicode.MaxRune + 1) {
		if want := unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp); jsonw.Unsafe(r) != want {
			t.Errorf("Unsafe(%U) is not %v", r, want)
		}
	}
}

func TestEveryWriterEscapesAtEveryOffset(t *testing.T) {
	for _, r := range "\x7f\u0080\u009f\u061c\u202e\u2069" {
		for offset := range 20 {
			before, after := strings.Repeat("~", offset), "é"+strings.Repeat("b", 9)
			text := before + string(r) + after
			want := fmt.Sprintf(`"%s\u%04x%s"`, before, r, after)
			assert.Equal(t, want, jsonw.String(text))
			assert.Equal(t, want, jsonw.Escape(`"`+text+`"`))
			for _, value := range []any{text, json.RawMessage(`"` + text + `"`)} {
				doc, lossy, err := jsonw.Marshal(value)
				require.NoError(t, err)
				assert.False(t, lossy)
				assert.Equal(t, want, doc)
			}
		}
	}
	assert.Equal(t, "{\n\t\"\xff\\u007f\": 1}\n", jsonw.Escape("{\n\t\"\xff\x7f\": 1}\n"), "white space and bad bytes stay")
}
