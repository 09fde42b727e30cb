package mcp_test

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/testenv"
	"github.com/agcli-go/agcli/mcp"
)

// peer returns the path of a program of an npm package.
func peer(t *testing.T, pkg, bin string) string {
	t.Helper()
	return filepath.Join(testenv.Peers(t, "@modelcontextprotocol/"+pkg), "node_modules", ".bin", bin)
}

// node runs a script in an empty folder, which is also its home.
func node(t *testing.T, args ...string) (stdout, stderr string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "node", args...)
	var out, errs bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = t.TempDir(), &out, &errs, time.Second
	cmd.Env = append(os.Environ(), "HOME="+cmd.Dir, "NO_COLOR=1")
	require.NoError(t, cmd.Run(), "%s\n%s", &out, &errs)
	return out.String(), errs.String()
}

func TestTypeScriptClient(t *testing.T) {
	t.Parallel()
	script := filepath.Join(testenv.Peers(t, "@modelcontextprotocol/sdk"), "mcp-client.mjs")
	url, _ := listen(t, tokenShop())
	for _, args := range [][]string{append([]string{script, "stdio"}, self("shop", "mcp")...), {script, "http", url, token}} {
		out, _ := node(t, args...)
		assert.Equal(t, strings.Fields("list call error select gate cut progress cancel"), strings.Fields(out), args[1])
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	suite := peer(t, "conformance", "conformance")
	url, _ := listen(t, shop(nil), "--no-auth")
	for _, scenario := range strings.Fields("server-initialize ping tools-list resources-list dns-rebinding-protection server-sse-multiple-streams") {
		out, _ := node(t, suite, "server", "--url", url, "--scenario", scenario)
		assert.Regexp(t, `Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`, out, scenario)
	}
}

// conformanceClient mounts the server of a client scenario. Its arguments are a command line, and then the URL.
func conformanceClient() {
	last := len(os.Args) - 1
	mounting(mcp.Remote{URL: os.Args[last]}).MainArgs(context.Background(), os.Args[1:last])
}

// The suite's other client scenarios need OAuth or elicitation, which a mount doesn't offer.
func TestConformanceOfAMount(t *testing.T) {
	t.Parallel()
	suite := peer(t, "conformance", "conformance")
	for scenario, c := range map[string]struct{ line, passed, answer string }{
		"initialize": {"r", "mcp-client-initialization", `"ok":true`},
		"tools_call": {"r add_numbers --a 2 --b 3 --confirm", "tool-add-numbers", "The sum of 2 and 3 is 5"},
		"sse-retry":  {"r test_reconnection --confirm", "client-sse-graceful-reconnect client-sse-last-event-id", "completed successfully"},
	} {
		dir := t.TempDir()
		command := strings.Join(self("client", c.line), " ")
		// The checks are judged below, since the suite's status also fails a retry that a busy machine made late.
		log, _ := exec.CommandContext(t.Context(), "node", suite, "client", "--scenario", scenario, "--command", command, "-o", dir).CombinedOutput()
		saved := func(name string) string {
			paths, _ := filepath.Glob(filepath.Join(dir, "*", name))
			require.Len(t, paths, 1, "%s", log)
			content, err := os.ReadFile(paths[0])
			require.NoError(t, err)
			return string(content)
		}
		assert.Contains(t, saved("stdout.txt"), c.answer, scenario)
		checks := gjson.Parse(saved("checks.json"))
		assert.Subset(t, texts(checks.Get(`#(status=="SUCCESS")#.id`)), strings.Fields(c.passed), scenario)
		for _, check := range checks.Array() {
			if !check.Get("details.slightlyLate").Bool() {
				assert.Contains(t, []string{"SUCCESS", "INFO"}, check.Get("status").Str, check.Raw)
			}
		}
	}
}

func TestInspectorLint(t *testing.T) {
	t.Parallel()
	inspector := peer(t, "inspector", "mcp-inspector")
	type loose struct {
		Value any
		List  []any
	}
	app := shop(&mcp.Options{Raw: []string{"shout"}})
	app.Commands = append(app.Commands, &agcli.Command{
		Usage: "loose", Handler: agcli.Typed(func(_ context.Context, _ *agcli.Call, in loose) (loose, error) { return in, nil }),
	})
	app.Commands = append(app.Commands, awkwardCommands()...)
	url, _ := listen(t, app, "--no-auth")
	for _, era := range []string{"legacy", "modern"} {
		for tool, server := range map[string][]string{"shout": {url}, "call_write": self("wide", "mcp")} {
			args := append(append([]string{inspector, "--cli"}, server...), "--method", "tools/list", "--strict", "--protocol-era", era)
			out, findings := node(t, args...)
			assert.Contains(t, texts(gjson.Get(out, "tools.#.name")), tool, era)
			assert.Empty(t, findings, era)
		}
	}
	out, _ := node(t, inspector, "--cli", url, "--method", "tools/call", "--tool-name", "item_get", "--tool-arg", "id=7", "--protocol-era", "modern")
	assert.EqualValues(t, 7, gjson.Get(out, "structuredContent.result.id").Int(), out)
}

// The tools that this test calls use neither the network nor files.
func TestServerEverything(t *testing.T) {
	t.Parallel()
	app := mounting(mcp.Remote{Command: []string{"node", peer(t, "server-everything", "mcp-server-everything"), "stdio"}})
	assert.Empty(t, app.Audit(t.Context()))
	assert.Equal(t, `{"text":"The sum of 2 and 3.5 is 5.5."}`, run(t, app, "r", "get-sum", "--a", "2", "--b", "3.5").Get("result").Raw)
	assert.Equal(t, "INVALID_FLAG", run(t, app, "r", "get-sum", "--a", "two", "--b", "3").Get("error.code").Str)
	assert.Equal(t, []string{"humidity"}, texts(run(t, app, "r", "get-structured-content", "--location", "Chicago", "--select", "humidity").Get("result.@keys")))
	op, err := app.Describe(t.Context(), "r echo")
	require.NoError(t, err)
	assert.Equal(t, "proxy r echo --message <string>", op.Usage)
	assert.Equal(t, agcli.ReadOnly, op.Safety)

	image, err := os.ReadFile(run(t, app, "r", "get-tiny-image").Get("result.path").Str)
	require.NoError(t, err)
	assert.Equal(t, "image/png", http.DetectContentType(image))
	assert.NotContains(t, run(t, app, "r", "--full").Raw, "simulate-research-query")
	assert.Equal(t, "TOOL_UNUSABLE", run(t, app, "r", "simulate-research-query", "--topic", "a").Get("error.code").Str)

	long := strings.Repeat("word ", 10000)
	whole, err := os.ReadFile(run(t, app, "r", "echo", "--message", long).Get("truncated.full_output").Str)
	require.NoError(t, err)
	assert.Equal(t, "Echo: "+long, gjson.GetBytes(whole, "text").Str)
}
