//go:build linux || darwin

package main

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestMCP(t *testing.T) {
	s := newSandbox(t)
	s.site("a")
	s.write("log", "one\ntwo\n")
	require.NoError(t, syscall.Mkfifo(s.path("fifo"), 0o600))
	p, id := s.start("mcp"), 0
	ask := func(method, params string) gjson.Result {
		id++
		fmt.Fprintf(p.stdin, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		return gjson.Get(p.line(), "result")
	}
	call := func(tool, args string) gjson.Result {
		return ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, args)).Get("structuredContent")
	}
	ask("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	fmt.Fprintln(p.stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)

	assert.ElementsMatch(t,
		[]string{"status", "probe", "download", "files", "logs", "doctor", "release_deploy", "release_list", "release_rollback", "release_purge"},
		texts(ask("tools/list", "{}").Get("tools.#.name")))
	log := call("logs", `{"file":"log","lines":1}`)
	assert.Equal(t, `["two"]`, log.Get("result.entries").Raw)
	assert.Equal(t, []string{"logs"}, texts(log.Get("next_actions.#.tool")), "watch is not offered")
	assert.Equal(t, "2", call("logs", `{"file":"fifo"}`).Get("exit_code").Raw)
	assert.Equal(t, "6", call("release_deploy", `{"dir":"a"}`).Get("exit_code").Raw)
	assert.Equal(t, "r1", call("release_deploy", `{"dir":"a","confirm":true}`).Get("result.tag").Str)
	assert.Equal(t, "a", s.whole(s.home+"/current"))

	require.NoError(t, p.stdin.Close())
	assert.Equal(t, outcome{}, p.stop(nil))
}
