package main

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/agclitest"
)

func TestAProfileHoldsTheToken(t *testing.T) {
	const token = "token-of-the-profile"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	t.Setenv("OPS_CONFIG", filepath.Join(t.TempDir(), "config.toml"))
	app := newApp()
	ops := agclitest.New(t, app)
	ops.Stdin = strings.NewReader(token + "\n")
	ops.Run("config", "set", "probe.token", "--profile=work").OK()

	ops.Run("probe", server.URL).Fails(agcli.ExitDenied, "")
	ops.Run("config", "use", "work").OK()
	assert.NotContains(t, ops.Run("probe", server.URL).OK().Stdout, token)

	request, err := app.Parse(t.Context(), []string{"probe", server.URL})
	assert.NoError(t, err)
	answer := app.Invoke(t.Context(), request)
	assert.Equal(t, agcli.ExitDenied, answer.ExitCode, "a client's URL does not get the server's token")
	assert.Contains(t, string(answer.JSON), "own token is not sent")
}
