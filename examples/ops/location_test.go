//go:build linux || darwin

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
)

// serveMCP starts ops mcp, and returns a function that calls a tool with a path.
func (s *sandbox) serveMCP() func(tool, path string) gjson.Result {
	p := s.start("mcp")
	s.Cleanup(func() { p.stdin.Close() })
	return func(tool, path string) gjson.Result {
		args := map[string]any{"dir": path, "confirm": true}
		if tool == "logs" {
			args = map[string]any{"file": path}
		}
		params, err := json.Marshal(map[string]any{"name": tool, "arguments": args})
		require.NoError(s, err)
		fmt.Fprintf(p.stdin, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":%s}`+"\n", params)
		return gjson.Get(p.line(), "result.structuredContent")
	}
}

func (s *sandbox) link(name, target string) { require.NoError(s, os.Symlink(target, s.path(name))) }

func TestMCPReachesOnlyTheWorkingDirectory(t *testing.T) {
	s := newSandbox(t)
	s.write("../work-private/key", "private\n")
	s.write("site/log", "public\n")
	s.link("relative", "../work-private")
	s.link("absolute", s.path("../work-private"))
	s.link("dangling", "../nowhere")
	s.link("up", "..")
	s.link("inside", s.path("site"))
	call := s.serveMCP()

	for _, dir := range []string{"..", "../work-private", s.path("../work-private"), "site/../../work-private", "../nowhere", "relative", "absolute", "dangling", "up/work-private"} {
		for tool, path := range map[string]string{"files": dir, "release_deploy": dir, "logs": dir + "/key"} {
			got := call(tool, path)
			assert.Equal(t, "PERMISSION_DENIED", got.Get("error.code").Str, "%s %s", tool, path)
			assert.Contains(t, got.Get("fix").Str, s.dir)
		}
	}
	assert.Equal(t, "PERMISSION_DENIED", call("logs", "/proc/self/environ").Get("error.code").Str)
	assert.Equal(t, "PERMISSION_DENIED", call("release_deploy", ".").Get("error.code").Str, "it holds links that lead out")
	assert.NoFileExists(t, s.home+"/current")
	assert.Equal(t, `["site/log"]`, call("files", ".").Get("result.items.#.path").Raw)

	s.link("site/latest", "log")
	for _, dir := range []string{"site", s.path("site"), "../work/site", "inside"} {
		assert.Equal(t, "public", call("logs", dir+"/latest").Get("result.entries.0").Str, dir)
		assert.Equal(t, filepath.Join(dir, "log"), call("files", dir).Get("result.items.0.path").Str)
		assert.Equal(t, s.path("site"), call("release_deploy", dir).Get("result.source").Str)
	}
	deployed, err := os.ReadFile(s.home + "/current/latest")
	require.NoError(t, err)
	assert.Equal(t, "public\n", string(deployed))
	assert.Contains(t, call("logs", "site/none").Get("error.message").Str, " site/none: no such file")
	assert.Equal(t, "NOT_FOUND", call("release_deploy", "").Get("error.code").Str)

	assert.Equal(t, "private", s.ops(0, "logs", "relative/key").Get("result.entries.0").Str, "a command line is not confined")
}

func TestTheOperatorNamesTheFolders(t *testing.T) {
	s := newSandbox(t)
	s.write("log", "here\n")
	s.write("../a/log", "a\n")
	s.write("../b/log", "b\n")
	s.link("../named", "b")
	s.link("../a/other", "../b/log")
	s.env = append(s.env, foldersVariable+"=../a::../missing:"+s.path("../named"))
	call := s.serveMCP()
	for path, want := range map[string]string{"../a/log": "a", "../named/log": "b", "../b/log": "b", "../a/other": "b", "log": "PERMISSION_DENIED"} {
		got := call("logs", path)
		assert.Equal(t, want, got.Get("result.entries.0").Str+got.Get("error.code").Str, path)
	}
}

func TestTheRootOfTheFileSystemIsNoDefault(t *testing.T) {
	s := newSandbox(t)
	s.write("log", "here\n")
	log := s.path("log")
	s.dir = "/"
	assert.Equal(t, "PERMISSION_DENIED", s.serveMCP()("logs", log).Get("error.code").Str)
}

func TestALinkThatChangesLeadsNowhereElse(t *testing.T) {
	s := newSandbox(t)
	s.write("../private/log", "private\n")
	s.write("site/log", "public\n")
	app := &agcli.App{Getenv: func(string) string { return s.dir }}
	at, err := locate(&agcli.Call{App: app, Surface: agcli.MCP}, s.path("site"))
	require.NoError(t, err)
	defer at.close()
	require.NoError(t, os.RemoveAll(s.path("site")))
	s.link("site", "../private")
	_, err = at.Stat("log")
	assert.Error(t, err)
}

func TestRawCommandsAreConfinedToo(t *testing.T) {
	s := newSandbox(t)
	s.write("../key", "private\n")
	s.write("log", "public\n")
	app := newApp()
	app.Getenv = func(name string) string { return map[string]string{foldersVariable: s.dir}[name] }
	for name, want := range map[string]string{"log": `["public\n",0]`, "../key": `["",2]`} {
		grep := app.Invoke(t.Context(), agcli.Request{Op: "grep", Args: fmt.Appendf(nil, `{"args":["p",%q]}`, s.path(name))})
		assert.Equal(t, want, gjson.GetBytes(grep.JSON, "result.[stdout,exit_code]").Raw, name)
	}
	assert.False(t, app.Invoke(t.Context(), agcli.Request{Op: "git", Args: []byte(`{"args":["--version"]}`)}).OK)
}

func TestNamesThatAreNotUTF8(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a file system that takes any bytes in a name")
	}
	s := newSandbox(t)
	s.write("site/\xff/log", "a\n")
	call := s.serveMCP()
	assert.EqualValues(t, 1, call("files", "site").Get("result.total").Int())
	assert.EqualValues(t, 1, call("release_deploy", "site").Get("result.files").Int())
	assert.FileExists(t, s.home+"/current/\xff/log")
}
