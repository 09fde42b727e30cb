//go:build linux || darwin

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
)

func TestDownload(t *testing.T) {
	s := newSandbox(t)
	server := s.serve(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/missing":
			w.WriteHeader(http.StatusNotFound)
		case "/short":
			w.Header().Set("Content-Length", "1000")
		}
		w.Header().Set("Content-Disposition", `attachment; filename="../a.txt"`)
		_, _ = io.WriteString(w, "content")
	})
	assert.Equal(t, "../a.txt", s.ops(0, "download", server.URL, "--output", "a").Get("result.name").Str)
	content, err := os.ReadFile(s.path("a"))
	require.NoError(t, err)
	assert.Equal(t, "content", string(content))

	s.ops(6, "download", server.URL, "--output", "a")
	s.ops(3, "download", server.URL+"/missing", "--output", "b")
	s.ops(1, "download", server.URL+"/short", "--output", "b")
	assert.NoFileExists(t, s.path("b"))
}

func TestInterruptedDownloadLeavesNothing(t *testing.T) {
	s := newSandbox(t)
	sending := make(chan struct{})
	server := s.serve(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(make([]byte, 64<<20)) // No buffer holds that much, so the file is being written.
		close(sending)
		<-r.Context().Done()
	})
	require.NoError(t, os.Mkdir(s.path("out"), 0o700))
	p := s.start("download", server.URL, "--output", "out/a")
	<-sending
	s.envelope(143, p.stop(syscall.SIGTERM))
	left, err := os.ReadDir(s.path("out"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestDownloadOverMCPKeepsToListedHosts(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a host that is not listed was asked") }))
	defer other.Close()
	listed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, other.URL, http.StatusFound)
		}
	}))
	defer listed.Close()
	t.Setenv(hostsVariable, "localhost:1, "+strings.TrimPrefix(listed.URL, "http://"))
	for target, exit := range map[string]agcli.ExitCode{listed.URL: 0, listed.URL + "/away": 4, other.URL: 4} {
		answer := newApp().Invoke(t.Context(), agcli.Request{Op: "download", Args: fmt.Appendf(nil, `{"url":%q}`, target)})
		assert.Equal(t, exit, answer.ExitCode, string(answer.JSON))
	}
}
