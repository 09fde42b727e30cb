package mcp_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestFilesOfMountedTools(t *testing.T) {
	first, second := "\x89PNG\r\n\x1a\n"+strings.Repeat("1", 20000), "GIF89a"+strings.Repeat("2", 20000)
	encode := func(content string) string { return base64.StdEncoding.EncodeToString([]byte(content)) }
	image := `{"type":"image","mimeType":"image/png","data":"` + encode(first) + `"}`
	blob := `{"type":"resource","resource":{"uri":"file:///a/b.gif","mimeType":"image/gif","blob":"` + encode(second) + `"}}`
	app := mounting(fake(""))
	say := func(answer string) gjson.Result {
		got := run(t, app, "r", "say", "--result", answer)
		assert.False(t, got.Get("truncated.full_output").Exists(), got.Get("truncated").Raw)
		return got
	}
	content := func(file gjson.Result) string {
		data, err := os.ReadFile(file.Get("path").Str)
		require.NoError(t, err, file.Raw)
		return string(data)
	}

	alone := say(`{"content":[` + image + `]}`).Get("result")
	assert.Equal(t, first, content(alone))
	assert.Equal(t, `["image/png",20008]`, alone.Get("[media_type,size,data]").Raw)
	assert.Equal(t, ".png", filepath.Ext(alone.Get("path").Str))

	twice := say(`{"content":[` + image + `],"structuredContent":{"width":2,"png":"` + encode(first) + `"}}`).Get("result")
	assert.Equal(t, `{"width":2,"png":"<saved as a file>"}`, twice.Get("data").Raw)

	const several = `{"type":"text","text":"two"},`
	both := say(`{"content":[` + several + image + "," + blob + `]}`).Get("result")
	assert.Equal(t, first, content(both))
	assert.Equal(t, `["two","file","b.gif"]`, both.Get("data.content.[0.text,1.type,1.name]").Raw)
	assert.Equal(t, second, content(both.Get("data.content.1")))

	failed := say(`{"isError":true,"content":[` + several + image + `]}`)
	assert.Equal(t, "two", failed.Get("error.message").Str)
	assert.Equal(t, first, content(failed.Get("data.content.1")))

	const broken = `{"content":[{"type":"image","data":"?"}]}`
	assert.Equal(t, broken, say(broken).Get("result").Raw)

	served := connect(t, app).ask("tools/call", toolCall("r_say", `{"result":{"content":[`+image+","+blob+`]}}`))
	assert.Equal(t, []string{encode(first), encode(second)}, texts(served.Get(`result.content.#(type=="image")#.data`)))
	assert.NotContains(t, envelopeOf(t, served).Raw, `"path"`)
	assert.Equal(t, 1, strings.Count(served.Raw, encode(first)[:100]))
}
