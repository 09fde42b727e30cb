package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/testenv"
	"github.com/agcli-go/agcli/mcp"
)

// mockProvider is an authorization server that consents to everything. A code or a
// token is the resource and the scopes that were asked for, encoded as a query.
func mockProvider(t *testing.T) (issuer string) {
	mux := http.NewServeMux()
	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)
	answer := func(w http.ResponseWriter, body map[string]any) {
		w.Header().Set("Content-Type", "application/json")
		assert.NoError(t, json.NewEncoder(w).Encode(body))
	}
	mux.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, map[string]any{
			"issuer": web.URL, "authorization_endpoint": web.URL + "/authorize", "token_endpoint": web.URL + "/token",
			"registration_endpoint": web.URL + "/register", "response_types_supported": []string{"code"},
			"code_challenge_methods_supported": []string{"S256"},
		})
	})
	mux.HandleFunc("/register", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, map[string]any{"client_id": "client", "redirect_uris": []string{web.URL}})
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		code := url.Values{"resource": {r.FormValue("resource")}, "scope": {r.FormValue("scope")}}.Encode()
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code="+url.QueryEscape(code), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		answer(w, map[string]any{"access_token": r.FormValue("code"), "token_type": "Bearer"})
	})
	return web.URL
}

func TestTheOfficialClientSignsIn(t *testing.T) {
	t.Parallel()
	script := filepath.Join(testenv.Peers(t, "@modelcontextprotocol/sdk"), "mcp-oauth.mjs")
	mux := http.NewServeMux()
	web := httptest.NewServer(mux)
	defer web.Close()
	resource := web.URL + "/tools/mcp"
	handler, err := mcp.Handler(t.Context(), shop(nil), &mcp.Options{
		OAuth: &mcp.OAuth{Resource: resource, Issuers: []string{mockProvider(t)}, Scopes: []string{"use"}},
		Authenticate: func(r *http.Request) (string, error) {
			claims, _ := url.ParseQuery(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
			switch needed := r.Header.Get("Needs"); {
			case r.Header.Get("Outage") != "":
				return "", agcli.Errorf(agcli.ExitUpstream, "the provider is down")
			case claims.Get("resource") != resource:
				return "", nil
			case needed != "" && !slices.Contains(strings.Fields(claims.Get("scope")), needed):
				return "", &mcp.ForbiddenError{Scopes: []string{"use", needed}}
			}
			return "ada may " + claims.Get("scope"), nil
		},
	})
	require.NoError(t, err)
	mux.Handle("/tools/mcp", handler)
	mux.Handle("/.well-known/oauth-protected-resource/tools/mcp", handler)

	out, _ := node(t, script, resource)
	assert.Equal(t, "consent to use\nada may use\nconsent to use admin\nada may use admin\nstatus 503\nada may use admin\n", out)
}

func testOAuth() *mcp.OAuth {
	return &mcp.OAuth{Resource: "https://tools.example.test/mcp", Issuers: []string{"https://login.example.test"}, Scopes: []string{"a", "b"}}
}

func TestRefusalsOfAuthenticate(t *testing.T) {
	const metadata = `resource_metadata="https://tools.example.test/.well-known/oauth-protected-resource/mcp"`
	cases := map[string]struct {
		err                   error
		status                int
		challenge, retryAfter string
	}{
		"nameless":    {nil, 401, `Bearer error="invalid_token", ` + metadata + `, scope="a b"`, ""},
		"plain":       {errors.New("expired"), 401, `Bearer error="invalid_token", ` + metadata + `, scope="a b"`, ""},
		"scope":       {&mcp.ForbiddenError{Scopes: []string{"c"}}, 403, `Bearer error="insufficient_scope", ` + metadata + `, scope="c"`, ""},
		"banned":      {&mcp.ForbiddenError{}, 403, "", ""},
		"unreachable": {&net.OpError{Op: "dial", Err: errors.New("refused")}, 503, "", ""},
		"slow":        {context.DeadlineExceeded, 503, "", ""},
		"wrapped":     {&agcli.Error{Err: context.DeadlineExceeded}, 503, "", ""},
		"down":        {&agcli.Error{Exit: agcli.ExitUpstream, RetryAfter: time.Minute}, 503, "", "60"},
		"busy":        {&agcli.Error{Exit: agcli.ExitRateLimited, RetryAfter: 1500 * time.Millisecond}, 429, "", "2"},
	}
	address, log, _ := listenLogged(t, shop(&mcp.Options{OAuth: testOAuth(), Authenticate: func(r *http.Request) (string, error) {
		name := r.Header.Get("Case")
		if err := cases[name].err; err != nil {
			return "", fmt.Errorf("%s with %s: %w", name, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), err)
		}
		return "", nil
	}}))
	for name, c := range cases {
		got := post(t.Context(), address, rpc(1, "ping", "{}"), "Case", name, "Authorization", "Bearer "+token, "Host", "tools.example.test")
		assert.Equal(t, c.status, got.status, name)
		assert.Equal(t, c.challenge, got.header.Get("WWW-Authenticate"), name)
		assert.Equal(t, c.retryAfter, got.header.Get("Retry-After"), name)
		if c.err != nil {
			assert.Contains(t, log.String(), fmt.Sprintf(`authentication answered %d: "%s with <redacted>: %v"`, c.status, name, c.err))
		}
	}
	assert.Equal(t, "Bearer "+metadata+`, scope="a b"`, post(t.Context(), address, rpc(1, "ping", "{}")).header.Get("WWW-Authenticate"))

	response, err := http.Get(strings.TrimSuffix(address, "/mcp") + "/.well-known/oauth-protected-resource/mcp")
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.JSONEq(t, `{"resource":"https://tools.example.test/mcp","authorization_servers":["https://login.example.test"],
		"scopes_supported":["a","b"],"bearer_methods_supported":["header"],"resource_name":"shop"}`, string(body))
}

func TestOAuthOptions(t *testing.T) {
	nobody := func(*http.Request) (string, error) { return "", nil }
	for _, opts := range []*mcp.Options{
		{OAuth: testOAuth()},
		{Authenticate: nobody, OAuth: &mcp.OAuth{Resource: testOAuth().Resource}},
		{Authenticate: nobody, OAuth: &mcp.OAuth{Resource: "tools.example.test", Issuers: testOAuth().Issuers}},
	} {
		_, err := mcp.Handler(t.Context(), tokenShop(), opts)
		assert.ErrorContains(t, err, "Options.OAuth needs")
	}
	got := run(t, shop(&mcp.Options{Authenticate: nobody, OAuth: testOAuth()}), "mcp", "config", "cursor", "--http", ":80")
	assert.Equal(t, `{"url":"https://tools.example.test/mcp"}`, got.Get("result.entry.mcpServers.shop").Raw)
}
