package mcp_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
)

// askAfterInitialize returns what a server on stdio writes for a message in one version of the protocol.
func askAfterInitialize(t *testing.T, version, message string) gjson.Result {
	input := rpc(0, "initialize", strings.Replace(initialize, "2025-11-25", version, 1)) + "\n" + message
	var stdout bytes.Buffer
	require.Equal(t, agcli.ExitOK, shop(nil).Run(t.Context(), []string{"mcp"}, agcli.IO{Stdin: strings.NewReader(input), Stdout: &stdout}))
	hello, answer, _ := strings.Cut(stdout.String(), "\n")
	require.Equal(t, version, gjson.Get(hello, "result.protocolVersion").Str)
	require.LessOrEqual(t, strings.Count(answer, "\n"), 1, answer)
	return gjson.Parse(answer)
}

func TestBatches(t *testing.T) {
	url, _ := listen(t, shop(nil), "--no-auth")
	const notice = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	ping := rpc(1, "ping", "{}")
	get := rpc(2, "tools/call", toolCall("item_get", `{"id":7}`))
	for _, c := range []struct {
		version, batch, path, want string
		status                     int
	}{
		{"2025-03-26", get + "," + notice + "," + ping, "[#.id,0.result.structuredContent.result.id]", "[[2,1],7]", 200},
		{"2024-11-05", ping, "#.id", "[1]", 200},
		{"2025-03-26", notice + "," + cancellation(9), "@this", "", 202},
		{"2025-03-26", "5,[" + ping + "]," + rpc(3, "initialize", initialize) + "," + rpc(4, "no/such", "{}") + "," + ping,
			"[#.id,#.error.code]", "[[null,null,3,4,1],[-32600,-32600,-32600,-32601]]", 200},
		{"2025-03-26", "", "error.code", "-32600", 400},
		{"2025-03-26", ping + ",", "error.code", "-32700", 400},
		{"2025-03-26", strings.Repeat(notice+",", 127) + ping, "#.id", "[1]", 200},
		{"2025-03-26", strings.Repeat(notice+",", 128) + ping, "error.message", `"a batch may have at most 128 messages"`, 400},
		{"2025-06-18", ping, "error.code", "-32600", 400},
	} {
		batch := " [" + c.batch + "]"
		assert.Equal(t, c.want, askAfterInitialize(t, c.version, batch).Get(c.path).Raw, c)
		got := post(t.Context(), url, batch, "Mcp-Protocol-Version", c.version)
		assert.Equal(t, c.want, got.body.Get(c.path).Raw, c)
		assert.Equal(t, c.status, got.status, c)
	}
}

func TestACancelledCallDoesNotHoldBackItsBatch(t *testing.T) {
	batch := "[" + rpc(1, "tools/call", toolCall("wait", `{"for":"1h"}`)) + "," + rpc(2, "ping", "{}") + "]\n" + cancellation(1)
	assert.Equal(t, "[2]", askAfterInitialize(t, "2025-03-26", batch).Get("#.id").Raw)
}
