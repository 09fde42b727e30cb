package mcp_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli"
)

func TestUnsafeCharactersAreEscapedOnTheWire(t *testing.T) {
	const text, escaped = "\x7f\u009b\u202e", `\u007f\u009b\u202e`
	app := tree(nil)
	app.Commands = append(app.Commands, &agcli.Command{
		Usage: "say", Summary: text, Stream: true,
		Handler: do(func(_ context.Context, c *agcli.Call) (any, error) { return text, c.Log("info", text) }),
	})
	s := connect(t, app)
	url, _ := listen(t, app, "--no-auth")
	for _, request := range [][2]string{
		{"tools/list", "{}"},
		{"tools/call", `{"name":"say","_meta":{"progressToken":1}}`},
		{"tools/call", `{"name":"` + text + `"}`},
	} {
		messages := []string{s.ask(request[0], request[1]).Raw}
		for _, notice := range s.notices {
			messages = append(messages, notice.Raw)
		}
		if !strings.Contains(request[1], "progressToken") { // post reads no event stream.
			messages = append(messages, post(t.Context(), url, rpc(1, request[0], request[1])).body.Raw)
		}
		for _, message := range messages {
			assert.Contains(t, message, escaped)
			assert.False(t, strings.ContainsAny(message, text), "%q", message)
		}
	}
	assert.Len(t, s.notices, 1)
}
