package mcp_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/mcp"
)

const markedNames = `#(_meta.anthropic/requiresUserInteraction==true)#.name`

func TestTitles(t *testing.T) {
	tool := connect(t, shop(nil)).tools().Get(`#(name=="item_get")`)
	assert.Equal(t, `["Item get","Item get"]`, tool.Get("[title,annotations.title]").Raw)
	assert.Equal(t, []string{"Call read", "Call write", "Describe", "Search"}, texts(connect(t, wide(31)).tools().Get("#.title")))
}

func TestTheWorldIsOpenUnlessTheAuthorClosesIt(t *testing.T) {
	const closed = `#(annotations.openWorldHint==false)#.name`
	assert.NotContains(t, connect(t, shop(nil)).tools().Raw, `"openWorldHint":false`)
	assert.Equal(t, []string{"describe", "search"}, texts(connect(t, wide(31)).tools().Get(closed)))

	opts := &mcp.Options{ClosedWorld: func(op agcli.Operation) bool { return op.Op != "report" }}
	assert.Equal(t, []string{"report"}, texts(connect(t, shop(opts)).tools().Get(`#(annotations.openWorldHint==true)#.name`)))
	assert.Equal(t, []string{"call_read", "describe", "search"}, texts(connect(t, shop(opts), "--max-tools", "0").tools().Get(closed)))
}

func TestDangerousToolsAskForAPerson(t *testing.T) {
	assert.Equal(t, []string{"item_purge"}, texts(connect(t, shop(nil)).tools().Get(markedNames)))

	s := connect(t, shop(nil), "--max-tools", "0")
	assert.Equal(t, []string{"call_dangerous"}, texts(s.tools().Get(markedNames)))
	assert.Equal(t, "call_dangerous", s.call("describe", `{"command":"item_purge"}`).Get("result.tool").Str)
	for _, unmarked := range strings.Fields("call_read call_write") {
		refused := s.call(unmarked, `{"command":"item_purge","arguments":{"confirm":true,"yes":true}}`)
		assert.Equal(t, "item_purge is dangerous, so nothing was done", refused.Get("error.message").Str)
		assert.Contains(t, refused.Get("fix").Str, "call_dangerous")
	}
	confirming := s.call("call_dangerous", `{"command":"item_purge"}`).Get("next_actions.0")
	assert.Equal(t, "call_dangerous", confirming.Get("tool").Str)
	assert.Equal(t, "purged", s.follow(confirming).Get("result").Str)
}
