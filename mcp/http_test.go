package mcp_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/mcp"
)

const token = "a-token-for-tests"

func tokenShop() *agcli.App {
	return withEnv(shop(nil), map[string]string{"SHOP_MCP_TOKEN": token + "\r\n"})
}

// listen runs "mcp --http" on a free port of loopback. stop ends it and returns its envelope.
func listen(t testing.TB, app *agcli.App, args ...string) (url string, stop func() gjson.Result) {
	t.Helper()
	url, _, stop = listenLogged(t, app, args...)
	return url, stop
}

// listenLogged is listen, and also returns the server's standard error.
func listenLogged(t testing.TB, app *agcli.App, args ...string) (url string, log *lockedBuffer, stop func() gjson.Result) {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	var stdout, stderr lockedBuffer
	done := make(chan struct{})
	go func() {
		defer close(done)
		app.Run(ctx, append([]string{"mcp", "--http", "127.0.0.1:0"}, args...), agcli.IO{Stdout: &stdout, Stderr: &stderr})
	}()
	stop = func() gjson.Result {
		http.DefaultClient.CloseIdleConnections()
		cancel()
		<-done
		return gjson.Parse(stdout.String())
	}
	t.Cleanup(func() { stop() })
	eventually(t, func() bool {
		require.Empty(t, stdout.String())
		url = regexp.MustCompile(`http://\S+`).FindString(stderr.String())
		return url != ""
	})
	return url, &stderr, stop
}

type reply struct {
	status int
	header http.Header
	body   gjson.Result
}

// post sends a message with the given pairs of header and value. A failure is status 0.
func post(ctx context.Context, url, message string, headers ...string) reply {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(message))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		return reply{}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, gjson.ParseBytes(body)}
}

func stat(t *testing.T, url, name string, headers ...string) gjson.Result {
	t.Helper()
	return envelopeOf(t, post(t.Context(), url, rpc(99, "tools/call", toolCall("stats", "{}")), headers...).body).Get("result." + name)
}

func TestHTTPGuards(t *testing.T) {
	url, _ := listen(t, tokenShop(), "--allow-host", "MCP.example.test")
	const auth, bearer = "Authorization", "Bearer " + token
	removals := 0
	for _, c := range []struct {
		want    int
		headers []string
	}{
		{401, nil},
		{401, []string{auth, "Bearer"}},
		{401, []string{auth, bearer + "x"}},
		{401, []string{auth, "Basic " + token}},
		{200, []string{auth, bearer}},
		{200, []string{auth, "bearer " + token}},
		{200, []string{auth, bearer, "Host", "localhost:1"}},
		{200, []string{auth, bearer, "Host", "[::1]"}},
		{200, []string{auth, bearer, "Host", "mcp.example.test:443"}},
		{403, []string{auth, bearer, "Host", "other.example.test"}},
		{403, []string{auth, bearer, "Host", "localhost.example.test"}},
		{200, []string{auth, bearer, "Origin", strings.TrimSuffix(url, "/mcp")}},
		{403, []string{auth, bearer, "Origin", "http://other.example.test"}},
		{403, []string{auth, bearer, "Origin", "http://127.0.0.1:1"}},
		{403, []string{auth, bearer, "Origin", "null"}},
	} {
		got := post(t.Context(), url, rpc(1, "tools/call", toolCall("item_remove", `{"id":1,"confirm":true}`)), c.headers...)
		assert.Equal(t, c.want, got.status, c.headers)
		if c.want == 200 {
			removals++
		}
	}
	assert.EqualValues(t, removals, stat(t, url, "removed", auth, bearer).Int())
	assert.Equal(t, "token", stat(t, url, "principal", auth, bearer).Str)
}

func TestHTTPRefusesToStart(t *testing.T) {
	for line, want := range map[string]string{
		"--http 127.0.0.1:0":                          "$SHOP_MCP_TOKEN is not set",
		"--http :0 --no-auth":                         "loopback only",
		"--http 0.0.0.0:0 --no-auth":                  "loopback only",
		"--http [::]:0 --no-auth":                     "loopback only",
		"--http 8080":                                 "a host and a port",
		"--no-auth":                                   "needs --http",
		"--http 127.0.0.1:0 --no-auth --allow-host a": "can't be given together",
		"--http 127.0.0.1:0 --allow-host http://a":    "one host's name",
		"--dry-run":                                   "no dry run",
	} {
		assert.Contains(t, run(t, withEnv(shop(nil), nil), strings.Fields("mcp "+line)...).Get("error.message").Str, want, line)
	}
	_, err := mcp.Handler(t.Context(), withEnv(shop(nil), nil), nil)
	assert.ErrorContains(t, err, "SHOP_MCP_TOKEN")
}

// mounted returns the URL of a handler that takes each caller's word for its name.
func mounted(t *testing.T) string {
	handler, err := mcp.Handler(t.Context(), shop(nil), &mcp.Options{Authenticate: func(r *http.Request) (string, error) {
		if r.Header.Get("User") == "eve" {
			return "eve", errors.New("banned")
		}
		return r.Header.Get("User"), nil
	}})
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/any/path"
}

func TestTheHostsOwnAuthentication(t *testing.T) {
	url := mounted(t)
	assert.Equal(t, "ada", stat(t, url, "principal", "User", "ada").Str)
	assert.Equal(t, 401, post(t.Context(), url, rpc(1, "ping", "{}")).status)
	assert.Equal(t, 401, post(t.Context(), url, rpc(1, "ping", "{}"), "User", "eve").status)

	report := post(t.Context(), url, rpc(1, "tools/call", toolCall("report", "{}")), "User", "ada", "MCP-Protocol-Version", "2025-06-18").body
	read := rpc(2, "resources/read", uriParams(report.Get("result.content.1.uri").Str))
	assert.Contains(t, post(t.Context(), url, read, "User", "ada").body.Get("result.contents.0.text").Str, "€€€")
	assert.Contains(t, post(t.Context(), url, read, "User", "bob").body.Get("error.message").Str, "another caller")
}

func TestCopiesAreInterchangeable(t *testing.T) {
	first, second := mounted(t), mounted(t)
	label := post(t.Context(), first, rpc(1, "initialize", initialize), "User", "ada").header.Get("Mcp-Session-Id")
	assert.Equal(t, "dev", stat(t, second, "profile", "User", "ada", "Mcp-Session-Id", label).Str)
}

func TestACancellationReachesOnlyItsOwnCall(t *testing.T) {
	url := mounted(t)
	client := func(user string) []string {
		label := post(t.Context(), url, rpc(1, "initialize", initialize), "User", user).header.Get("Mcp-Session-Id")
		return []string{"User", user, "Mcp-Session-Id", label}
	}
	ada, adaAgain, unlabelled := client("ada"), client("ada"), []string{"User", "ada"}
	bob := []string{"User", "bob", "Mcp-Session-Id", ada[3]}
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	answers := make([]chan reply, 3)
	for i, headers := range [][]string{ada, adaAgain, unlabelled} {
		answers[i] = make(chan reply, 1)
		go func() {
			answers[i] <- post(ctx, url, rpc(2, "tools/call", toolCall("wait", `{"for":"1h"}`)), headers...)
		}()
	}
	eventually(t, func() bool { return stat(t, url, "waiting", bob...).Int() == 3 })
	for _, headers := range [][]string{bob, unlabelled, ada} {
		assert.Equal(t, 202, post(ctx, url, cancellation(2), headers...).status)
	}
	assert.Equal(t, "CANCELLED", envelopeOf(t, (<-answers[0]).body).Get("error.code").Str)
	assert.EqualValues(t, 2, stat(t, url, "waiting", bob...).Int())

	hangUp()
	eventually(t, func() bool { return stat(t, url, "cancelled", bob...).Int() == 3 })
}

func TestHTTPLimits(t *testing.T) {
	handler, err := mcp.Handler(t.Context(), tokenShop(), nil)
	require.NoError(t, err)
	for method, want := range map[string]int{"POST": 413, "GET": 405, "DELETE": 405} {
		req, w := httptest.NewRequest(method, "http://localhost/", bytes.NewReader(make([]byte, 16<<20+1))), httptest.NewRecorder()
		req.Header.Set("Authorization", "Bearer "+token)
		handler.ServeHTTP(w, req)
		assert.Equal(t, want, w.Code, method)
	}
}

func TestGracefulShutdown(t *testing.T) {
	t.Parallel()
	holding, release := make(chan struct{}), make(chan struct{})
	app := shop(nil)
	app.Commands = append(app.Commands, &agcli.Command{
		Usage: "hold", Summary: "Wait for the test", Safety: agcli.ReadOnly,
		Handler: do(func(ctx context.Context, _ *agcli.Call) (any, error) {
			close(holding)
			select {
			case <-release:
				return "waited", ctx.Err()
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}),
	})
	url, stop := listen(t, app, "--no-auth")
	short, long := make(chan reply, 1), make(chan reply, 1)
	go func() { long <- post(t.Context(), url, rpc(1, "tools/call", toolCall("wait", `{"for":"1h"}`))) }()
	go func() { short <- post(t.Context(), url, rpc(1, "tools/call", toolCall("hold", "{}"))) }()
	<-holding
	eventually(t, func() bool { return stat(t, url, "waiting").Int() == 1 })

	stopped := make(chan gjson.Result, 1)
	go func() { stopped <- stop() }()
	// The shutdown has begun once a new request fails.
	eventually(t, func() bool { return post(t.Context(), url, rpc(1, "ping", "{}")).status == 0 })
	close(release)
	assert.Equal(t, url, (<-stopped).Get("result.served").Str)
	assert.Equal(t, "waited", envelopeOf(t, (<-short).body).Get("result").Str)
	assert.Equal(t, "the server is shutting down", envelopeOf(t, (<-long).body).Get("error.message").Str)
}
