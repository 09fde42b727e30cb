package mcp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAReadOnlyServerListsAndRunsNoWrite(t *testing.T) {
	for name, s := range map[string]*session{
		"by its flag":     connect(t, shop(nil), "--read-only"),
		"by its variable": connect(t, withEnv(shop(nil), map[string]string{"SHOP_READ_ONLY": "1"})),
	} {
		tools := s.tools()
		assert.Contains(t, texts(tools.Get("#.name")), "item_list", name)
		assert.NotContains(t, texts(tools.Get("#.annotations.readOnlyHint")), "false", name)
		assert.Equal(t, "READ_ONLY", s.call("item_purge", `{"confirm":true,"yes":true}`).Get("error.code").Str, name)
	}
	assert.Equal(t, []string{"call_read", "describe", "search"}, texts(connect(t, shop(nil), "--read-only", "--max-tools=1").tools().Get("#.name")))
	assert.Contains(t, run(t, shop(nil), "mcp", "--read-only", "config", "cursor").Get("result.entry").Raw, `"--read-only"`)
}
