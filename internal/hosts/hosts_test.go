package hosts_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/hosts"
)

func TestAHostWaitsLongerThanTheServer(t *testing.T) {
	for longest, want := range map[time.Duration]int64{0: 3600, 15 * time.Minute: 3600, 2 * time.Hour: 7260} {
		server := hosts.Server{Command: "app", LongestCall: longest}
		assert.Equal(t, hosts.Entry{Command: "app", TimeoutSeconds: want}, hosts.Codex.Entry(server))
		assert.Equal(t, hosts.Entry{Type: "stdio", Command: "app", TimeoutMilliseconds: want * 1000}, hosts.ClaudeCode.Entry(server))
		assert.Equal(t, hosts.Entry{Type: "stdio", Command: "app"}, hosts.Cursor.Entry(server))
		assert.Equal(t, hosts.Entry{Type: "stdio", Command: "app"}, hosts.VSCode.Entry(server))
	}
}

func TestTextStaysTextInTOML(t *testing.T) {
	text, err := hosts.Codex.Document("app", hosts.Server{Command: `C:\app.exe`, Args: []string{"a\"\n[b]"}})
	require.NoError(t, err)
	assert.Equal(t, `[mcp_servers.app]
command = "C:\\app.exe"
args = ["a\"\n[b]"]
tool_timeout_sec = 3600
`, text)
}
