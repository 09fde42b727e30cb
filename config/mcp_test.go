package config_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli/mcp"
)

func TestAServerKeepsItsProfile(t *testing.T) {
	u := newUser(t, twoProfiles)
	handler, err := mcp.Handler(t.Context(), u.app, &mcp.Options{Authenticate: func(*http.Request) (string, error) { return "ada", nil }})
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	defer server.Close()
	ask := func(method, params string) gjson.Result {
		body := `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
		response, err := server.Client().Post(server.URL, "application/json", strings.NewReader(body))
		require.NoError(t, err)
		defer response.Body.Close()
		data, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return gjson.GetBytes(data, "result")
	}

	tools := ask("tools/list", "{}")
	assert.NotContains(t, tools.Get("tools.#.name").Raw, "config")
	schema := tools.Get(`tools.#(name=="db_ping").inputSchema`)
	assert.True(t, schema.Get("properties.host").Exists())
	assert.False(t, schema.Get("properties.profile").Exists())
	assert.False(t, schema.Get("required").Exists(), "the profile gives the host")

	u.call("config use dev").OK()
	assert.Equal(t, "prod.example.com", ask("tools/call", `{"name":"db_ping"}`).Get("structuredContent.result.host").Str)
	assert.True(t, ask("tools/call", `{"name":"db_ping","arguments":{"profile":"dev"}}`).Get("isError").Bool())
}
