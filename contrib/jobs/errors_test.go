package jobs_test

import (
	"context"
	"database/sql"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/riverqueue/river"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
)

func TestUnreachableDatabase(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	require.NoError(t, listener.Close())
	for source, code := range map[string]string{
		"postgres://app:hunter2@127.0.0.1:" + port + "/app":                   "DATABASE_UNREACHABLE",
		"postgres://app@127.0.0.1:" + port + "/app?password=hunter2":          "DATABASE_UNREACHABLE",
		"postgres://hunter2:hunter2@127.0.0.1:" + port + "/hunter2":           "DATABASE_UNREACHABLE",
		"host=127.0.0.1 port=" + port + " user=app password=hunter2":          "DATABASE_UNREACHABLE",
		"host=127.0.0.1 port=none password = hunter2":                         "DATABASE_ERROR",
		"host=127.0.0.1 port=" + port + " password=two hunter2 words":         "DATABASE_ERROR",
		"host=127.0.0.1 port=" + port + ` password='it\'s hunter2' sslmode=x`: "DATABASE_ERROR",
	} {
		for _, words := range []string{
			"list", "status 1", "wait 1", "cancel 1 --confirm", "retry 1 --confirm", "enqueue step one --confirm",
			"continue step one --after-job 1 --confirm", "recurring list", "recurring trigger daily --confirm",
		} {
			for _, unmigrated := range []bool{false, true} { // failing in Open, or in the command
				w := &world{t, setup{Postgres: source, Unmigrated: unmigrated}}
				a := w.expect(5, words)
				assert.Equal(t, code, a.text("error.code"), a.all)
				assert.Equal(t, code == "DATABASE_UNREACHABLE", a.Get("error.retryable").Bool())
				assert.Contains(t, a.text("fix"), "address")
				assert.NotContains(t, a.all, "hunter2")
			}
		}
		cmd := (&world{t, setup{Postgres: source}}).process("jobs", "list")
		out, _ := cmd.CombinedOutput()
		assert.Equal(t, 5, cmd.ProcessState.ExitCode())
		assert.NotContains(t, string(out), "hunter2")
	}
}

func TestSilentDatabase(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	w := &world{t, setup{Postgres: "postgres://app:hunter2@" + listener.Addr().String() + "/app?connect_timeout=1"}}
	a := w.expect(5, "list")
	assert.Equal(t, "DATABASE_UNREACHABLE", a.text("error.code"))
	assert.NotContains(t, a.all, "hunter2")
}

func TestOpenFails(t *testing.T) {
	_, missing := os.ReadFile(filepath.Join(t.TempDir(), "config"))
	for code, err := range map[string]error{"DATABASE_ERROR": missing, "LOGGED_OUT": &agcli.Error{Code: "LOGGED_OUT"}} {
		q := closed(t)
		q.Open = func(context.Context, *agcli.Call) (*river.Client[*sql.Tx], func(), error) { return nil, nil, err }
		a := call(t, newApp(q), "jobs", "list")
		assert.Equal(t, code, a.text("error.code"))
		assert.False(t, a.Get("error.retryable").Bool())
	}
}

func TestPostgresRefuses(t *testing.T) {
	w := onPostgres(t)
	assert.Contains(t, w.expect(2, "enqueue step --confirm", "a\x00b").text("fix"), "NUL")
	assert.Contains(t, w.expect(1, "enqueue step one --attempts=-1 --confirm").text("error.message"), "MaxAttempts")

	address, err := url.Parse(w.Postgres)
	require.NoError(t, err)
	address.User = url.UserPassword(address.User.Username(), "hunter2")
	w.Postgres = address.String()
	a := w.expect(5, "list")
	assert.Contains(t, a.text("error.message"), "password authentication failed")
	assert.False(t, a.Get("error.retryable").Bool())
	assert.NotContains(t, a.all, "hunter2")
}

func TestUnmigratedDatabase(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.Unmigrated = true
		assert.Contains(t, w.expect(5, "enqueue step one --confirm").text("fix"), "migrations")
	})
}

func TestUnusableFile(t *testing.T) {
	w := onSQLite(t)
	require.NoError(t, os.WriteFile(filepath.Join(w.Dir, "jobs.db"), []byte(strings.Repeat("text\n", 100)), 0o600))
	assert.Contains(t, w.expect(5, "list").text("error.message"), "not a database")
	w.Dir = filepath.Join(w.Dir, "missing")
	assert.Contains(t, w.expect(5, "list").text("error.message"), "unable to open")
}
