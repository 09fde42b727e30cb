package mcp_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/mcp"
)

// A webRemote is an HTTP server that shares no code with ours. An old one has sessions.
type webRemote struct {
	modern bool
	// answer may return the "result" or "error" member for a request, or write a refusal itself.
	answer func(w http.ResponseWriter, r *http.Request, message gjson.Result) string

	sessions atomic.Int64 // those that are open
}

const refusedOverHTTP = "refused"

func (s *webRemote) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodDelete {
		s.sessions.Add(-1)
		return
	}
	body, _ := io.ReadAll(r.Body)
	message := gjson.ParseBytes(body)
	var member string
	if s.answer != nil {
		member = s.answer(w, r, message)
	}
	switch method := message.Get("method").Str; {
	case member == refusedOverHTTP:
		return
	case member != "":
	case !message.Get("id").Exists():
		w.WriteHeader(http.StatusAccepted)
		return
	case method == "server/discover" && s.modern:
		member = `"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
	case method == "initialize":
		s.sessions.Add(1)
		w.Header().Set("Mcp-Session-Id", "session")
		member = `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"web","version":"1"}}`
	case method == "tools/list":
		member = `"result":{"tools":[` + webTool("get", "{}") + `]}`
	case method == "tools/call":
		member = `"result":{"content":[{"type":"text","text":"got"}]}`
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, message.Get("id").Raw, cmp.Or(member, `"error":{"code":-32601,"message":"no such method"}`))
}

func (s *webRemote) mounted(t *testing.T) *agcli.App {
	web := httptest.NewServer(s)
	t.Cleanup(web.Close)
	return mounting(mcp.Remote{URL: web.URL, Header: map[string]string{"Authorization": "Bearer " + token}})
}

func webTool(name, properties string) string {
	return fmt.Sprintf(`{"name":%q,%s,"inputSchema":{"type":"object","properties":%s}}`, name, readOnly, properties)
}

// listedIn returns the names of the commands that the help of the group "r" shows.
func listedIn(t *testing.T, app *agcli.App) []string {
	return texts(run(t, app, "r").Get("result.subcommands.#.name"))
}

func TestHeadersFromArguments(t *testing.T) {
	var lists atomic.Int64
	var header atomic.Value
	header.Store("Region")
	app := (&webRemote{modern: true, answer: func(_ http.ResponseWriter, r *http.Request, message gjson.Result) string {
		name := header.Load().(string)
		switch method := message.Get("method").Str; {
		case method == "tools/list":
			lists.Add(1)
			return `"result":{"tools":[` + webTool("get", `{"region":{"type":"string","x-mcp-header":"`+name+`"}}`) + `]}`
		case method == "tools/call" && r.Header.Get("Mcp-Param-"+name) != message.Get("params.arguments.region").Str:
			return `"error":{"code":-32020,"message":"header mismatch"}`
		}
		return ""
	}}).mounted(t)
	for _, c := range []struct {
		header string
		lists  int64
	}{{"Region", 1}, {"Region", 1}, {"Zone", 2}, {"Zone", 2}} { // Each call from a command line has a new connection.
		header.Store(c.header)
		assert.Equal(t, "got", run(t, app, "r", "get", "--region", "north").Get("result.text").Str, c)
		assert.Equal(t, c.lists, lists.Load(), c)
	}
}

func TestToolsThatCannotWorkAreWithheld(t *testing.T) {
	tools := []string{
		webTool("good", `{"x-mcp-header":{"type":"string","x-mcp-header":"A"},"b":{"type":"object","default":{"x-mcp-header":"data"}}}`),
		webTool("in-list", `{"a":{"type":"array","items":{"type":"string","x-mcp-header":"A"}}}`),
		`{"name":"may-task","execution":{"taskSupport":"optional"},"inputSchema":{"type":"object"}}`,
		webTool("spaced", `{"a":{"type":"string","x-mcp-header":"A B"}}`),
		`{"name":"task","execution":{"taskSupport":"required"},"inputSchema":{"type":"object"}}`,
	}
	list := func(_ http.ResponseWriter, _ *http.Request, message gjson.Result) string {
		return map[string]string{"tools/list": `"result":{"tools":[` + strings.Join(tools, ",") + `]}`}[message.Get("method").Str]
	}
	app := (&webRemote{modern: true, answer: list}).mounted(t)
	assert.Equal(t, []string{"good", "may-task"}, listedIn(t, app))
	assert.Equal(t, []string{"r_good", "r_may-task"}, texts(connect(t, app).tools().Get("#.name")))
	for name, reason := range map[string]string{"in-list": "stands in a list", "spaced": "invalid character", "task": "only as a task"} {
		got := run(t, app, "r", name)
		assert.Equal(t, "TOOL_UNUSABLE", got.Get("error.code").Str, name)
		assert.Contains(t, got.Get("error.message").Str, reason)
	}
	assert.Equal(t, []string{"good", "in-list", "may-task", "spaced"}, listedIn(t, (&webRemote{answer: list}).mounted(t)), "old versions have no such headers")
}

func TestAnEmptyCursor(t *testing.T) {
	page := func(tool, next string) string {
		return `"result":{"tools":[` + webTool(tool, "{}") + `],"nextCursor":` + next + "}"
	}
	for name, pages := range map[string]map[string]string{ // by the JSON of the cursor
		"leads on":     {"": page("a", `""`), `""`: page("b", "null")},
		"starts again": {"": page("a", `"2"`), `"2"`: page("b", `""`), `""`: page("a", `"2"`)},
		"repeats":      {"": page("a", `""`), `""`: page("b", `""`)},
		"is refused":   {"": page("a", `"2"`), `"2"`: page("b", `""`), `""`: `"error":{"code":-32602,"message":"bad cursor"}`},
	} {
		for _, modern := range []bool{false, true} {
			remote := &webRemote{modern: modern, answer: func(_ http.ResponseWriter, _ *http.Request, message gjson.Result) string {
				return map[string]string{"tools/list": pages[message.Get("params.cursor").Raw]}[message.Get("method").Str]
			}}
			assert.Equal(t, []string{"a", "b"}, listedIn(t, remote.mounted(t)), name)
		}
	}
}

func TestRefusalsOfAMountedServer(t *testing.T) {
	for _, c := range []struct {
		status     int
		retryAfter string
		want       string
	}{
		{401, "", "[4,false]"}, {403, "", "[4,false]"}, {403, "3", "[7,true,3000]"},
		{429, "", "[7,true]"}, {429, "7", "[7,true,7000]"}, {503, "2", "[5,true,2000]"},
	} {
		for _, refused := range []string{"initialize", "notifications/initialized", "tools/list", "tools/call"} {
			remote := &webRemote{answer: func(w http.ResponseWriter, r *http.Request, message gjson.Result) string {
				if message.Get("method").Str != refused {
					return ""
				}
				w.Header().Set("Retry-After", c.retryAfter)
				w.Header().Set("WWW-Authenticate", `Bearer scope="admin"`)
				http.Error(w, "not for "+r.Header.Get("Authorization"), c.status)
				return refusedOverHTTP
			}}
			got := run(t, remote.mounted(t), "r", "get")
			assert.Equal(t, c.want, got.Get("[exit_code,error.retryable,error.retry_after_ms]").Raw, got.Raw)
			assert.Contains(t, got.Get("error.message").Str, http.StatusText(c.status)+`: not for Bearer <redacted> (Bearer scope="admin")`)
			assert.Zero(t, remote.sessions.Load())
		}
	}
}

func TestAMountFollowsRedirectsOnlyWithinItsOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other server was reached") }))
	defer other.Close()
	for target, want := range map[string]string{"/moved": `"text":"got"`, other.URL: "another origin"} {
		remote := &webRemote{modern: true, answer: func(w http.ResponseWriter, r *http.Request, _ gjson.Result) string {
			if r.URL.Path == "/moved" {
				return ""
			}
			http.Redirect(w, r, target, http.StatusTemporaryRedirect)
			return refusedOverHTTP
		}}
		assert.Contains(t, run(t, remote.mounted(t), "r", "get").Raw, want)
	}
}

func TestNoSessionIsLeftOpen(t *testing.T) {
	for line, want := range map[string]string{"r": "r get", "r get --help": `"usage":"proxy r get`, "r get --unknown": "UNKNOWN_FLAG", "r get": `"got"`} {
		remote := &webRemote{}
		assert.Contains(t, run(t, remote.mounted(t), strings.Fields(line)...).Raw, want)
		assert.Zero(t, remote.sessions.Load(), line)
	}
	remote := &webRemote{}
	app := remote.mounted(t)
	t.Run("calls over MCP share one", func(t *testing.T) {
		s := connect(t, app)
		s.call("r_get", "{}")
		s.call("r_get", "{}")
		assert.EqualValues(t, 1, remote.sessions.Load())
	})
	assert.Zero(t, remote.sessions.Load(), "after the server has ended")
}

func TestAMountKeepsTheMarkThatAsksForAPerson(t *testing.T) {
	remote := &webRemote{answer: func(_ http.ResponseWriter, _ *http.Request, message gjson.Result) string {
		const tool = `{"name":"pay","_meta":{"anthropic/requiresUserInteraction":true},"inputSchema":{"type":"object"}}`
		return map[string]string{"tools/list": `"result":{"tools":[` + tool + `]}`}[message.Get("method").Str]
	}}
	assert.Equal(t, []string{"r_pay"}, texts(connect(t, remote.mounted(t)).tools().Get(markedNames)))
}
