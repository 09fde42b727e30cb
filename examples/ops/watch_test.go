//go:build linux || darwin

package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
)

// watch starts watching a log that holds text.
func (s *sandbox) watch(text string) *process {
	s.write("log", text)
	p := s.start("watch", "log")
	p.until(`"watching"`)
	return p
}

// writer opens a file as a program that logs would.
func (s *sandbox) writer(name string, flag int) func(text string) {
	f, err := os.OpenFile(s.path(name), os.O_WRONLY|os.O_CREATE|flag, 0o644)
	require.NoError(s, err)
	s.Cleanup(func() { f.Close() })
	return func(text string) {
		_, err := f.WriteString(text)
		assert.NoError(s, err)
	}
}

// expect requires the next events: a log's message, or another's name in angle brackets.
func (p *process) expect(events ...string) {
	p.Helper()
	for _, want := range events {
		e := gjson.Parse(p.line())
		got := e.Get("message").Str
		if e.Get("type").Str != "log" {
			got = "<" + e.Get("name").Str + ">"
		}
		require.Equal(p, want, got)
	}
}

// end interrupts a watch and requires its last events.
func (p *process) end(events ...string) {
	p.Helper()
	require.NoError(p, p.cmd.Process.Signal(os.Interrupt))
	p.expect(events...)
	o := p.stop(nil)
	p.envelope(130, o)
	require.Equal(p, 1, strings.Count(o.stdout, "\n"), o.stdout)
}

func TestWatchLines(t *testing.T) {
	s := newSandbox(t)
	p, add := s.watch("old\nbe"), s.writer("log", os.O_APPEND)
	add("gun\r\n\n\x00\xff\nsplit \xc3")
	p.expect("begun", "", "\x00\uFFFD")
	add("\xa9\nsplit line end\r")
	p.expect("split é")
	add("\nno newline")
	p.end("split line end", "no newline")

	s.watch("old and unfinished").end()
}

func TestWatchHugeLine(t *testing.T) {
	s := newSandbox(t)
	p, add := s.watch("old\n"), s.writer("log", os.O_APPEND)
	fits := strings.Repeat("x", maxLine)
	add("x" + strings.Repeat("é", 3<<20) + "\n" + fits + "\r\n" + fits + "y\nnext\n")
	p.expect("x" + strings.Repeat("é", maxLine/2-1))
	assert.JSONEq(t, `{"path":"log","offset":4,"bytes":6291458}`, gjson.Get(p.line(), "data").Raw)
	p.end(fits, fits, "<cut>", "next")
}

func TestWatchRotation(t *testing.T) {
	s := newSandbox(t)
	p, old := s.watch("old\n"), s.writer("log", os.O_APPEND)
	require.NoError(t, os.Rename(s.path("log"), s.path("log.1")))
	old("while missing\nacross the ")
	p.expect("while missing")
	fresh := s.writer("log", os.O_APPEND)
	old("creation\n")
	p.expect("across the creation")
	// The poll that reads this line began after the creation, so it has seen the empty file.
	old("beside an empty file\nacross a ")
	p.expect("beside an empty file")
	old("poll\nunfinished")
	fresh("\uFEFFfresh\n")
	p.expect("across a poll", "unfinished", "<rotated>", "fresh")
	old("from a late writer\n")
	p.expect("from a late writer")
	require.NoError(t, os.Remove(s.path("log")))
	s.write("log", "after removal\n")
	p.end("<rotated>", "after removal")
}

func TestWatchTruncation(t *testing.T) {
	s := newSandbox(t)
	p := s.watch("old\n")
	s.write("log", "a\n")
	p.expect("<truncated>", "a")

	// Written over in one step, the file is never seen to be shorter.
	rewrite := s.writer("log", 0)
	rewrite("longer than before\n")
	p.expect("<truncated>", "longer than before")

	require.NoError(t, os.Truncate(s.path("log"), 0))
	rewrite("after a hole\n")
	p.end("<truncated>", "after a hole")
}

func TestWatchUnderLoad(t *testing.T) {
	s := newSandbox(t)
	p := s.watch("")
	const rounds, each = 8, 3000
	for round := range rounds {
		add := s.writer("log", os.O_APPEND)
		done := make(chan struct{})
		go func() {
			defer close(done)
			for i := range each {
				add(strconv.Itoa(round*each + i))
				add("\n")
			}
		}()
		if round > 0 {
			p.expect(strconv.Itoa(round*each-1), "<rotated>")
		}
		for i := range each - 1 { // the last is read after the rotation
			p.expect(strconv.Itoa(round*each + i))
		}
		<-done
		require.NoError(t, os.Rename(s.path("log"), s.path(fmt.Sprint("log.", round))))
	}
	p.end(strconv.Itoa(rounds*each - 1))
}

func TestWatchEnds(t *testing.T) {
	s := newSandbox(t)
	for sig, code := range map[os.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		p := s.watch("")
		s.writer("log", os.O_APPEND)(strings.Repeat("line\n", 20_000))
		p.expect("line")
		assert.Equal(t, "CANCELLED", s.envelope(code, p.stop(sig)).Get("error.code").Str)
	}
	assert.Equal(t, "TIMEOUT", s.ops(124, "watch", "log", "--timeout=100ms").Get("error.code").Str)
}

func TestReaderLeaves(t *testing.T) {
	s := newSandbox(t)
	p := s.watch("")
	require.NoError(t, p.stdout.Close())
	s.writer("log", os.O_APPEND)(strings.Repeat("line\n", 100_000))
	assert.Equal(t, outcome{code: 141}, p.stop(nil))

	lines := []string{"ops grep line log", "ops logs log --lines 100000 --full --format yaml"}
	if runtime.GOOS == "linux" { // elsewhere a stream finds out at its next write
		lines = append(lines, "ops watch log")
	}
	for _, line := range lines {
		o := s.run(s.command("sh", "-c", "{ "+line+"; echo $? >&2; } | head -1"))
		assert.Equal(t, "141\n", o.stderr, line)
		assert.Equal(t, 1, strings.Count(o.stdout, "\n"), line)
	}
}

func TestFullDevice(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has /dev/full")
	}
	s := newSandbox(t)
	s.write("site/log", "line\n")
	for line, code := range map[string]int{"status": 1, "watch site/log": 1, "grep line site/log": 2, "release deploy site --confirm": 1} {
		o := s.run(s.command("sh", "-c", "ops "+line+" >/dev/full"))
		assert.Equal(t, code, o.code, line)
		assert.Contains(t, o.stderr, "no space left on device", line)
	}
	assert.NoFileExists(t, s.home+"/current")
}

func TestWatchClosesQuietRotatedFiles(t *testing.T) {
	s := newSandbox(t)
	w := &watcher{call: &agcli.Call{}, path: s.path("log"), buf: make([]byte, 4*markSize)}
	for i := range 3 {
		s.write("next", "line\n")
		require.NoError(t, os.Rename(s.path("next"), w.path))
		_, err := w.poll()
		require.NoError(t, err)
		require.Len(t, w.tails, i+1)
		defer w.tails[i].close()
		w.tails[i].active = time.Time{} // long quiet, which must not count before its rotation
	}
	first, quiet, live := w.tails[0], w.tails[1], w.tails[2]
	quiet.active = time.Time{}
	_, err := w.poll()
	require.NoError(t, err)
	assert.Equal(t, []*tail{first, live}, w.tails)
	assert.ErrorIs(t, quiet.file.Close(), os.ErrClosed)
}

func TestWatchLosesNothingBeforeItsSignal(t *testing.T) {
	s := newSandbox(t)
	p := s.watch("")
	// Nothing is read until after the signal, so watch is held up in its first buffer.
	const lines, width = 4000, 1000
	s.writer("log", os.O_APPEND)(strings.Repeat(strings.Repeat("x", width-1)+"\n", lines))
	o := p.stop(syscall.SIGTERM)
	p.envelope(143, o)
	shown := strings.Count(o.stdout, `{"type":"log"`)
	unread := gjson.Get(o.stdout, `..#(name=="unread").data.bytes`).Int() // It is 0 unless the machine is very slow.
	assert.EqualValues(t, lines*width, int64(shown*width)+unread)
}

func TestWatchAnnouncesWhatItHadNoTimeFor(t *testing.T) {
	s := newSandbox(t)
	s.write("log", strings.Repeat("123456789\n", 10_000))
	drain := func(left time.Duration) string {
		app := &agcli.App{Name: "ops", Commands: []*agcli.Command{{Usage: "drain", Stream: true, Handler: agcli.Func(func(_ context.Context, c *agcli.Call) (any, error) {
			w := &watcher{call: c, path: s.path("log"), buf: make([]byte, 1<<20)}
			err := w.drain(time.Now().Add(left))
			w.tails[0].close()
			return nil, err
		})}}}
		var out strings.Builder
		require.Equal(t, agcli.ExitOK, app.Run(t.Context(), []string{"drain"}, agcli.IO{Stdout: &out}))
		return out.String()
	}
	out := drain(time.Hour)
	assert.Equal(t, 10_000, strings.Count(out, `"123456789"`))
	assert.NotContains(t, out, "unread")

	out = drain(0)
	assert.Equal(t, 6553, strings.Count(out, `{"type":"log"`), "no part of a line is shown")
	assert.Equal(t, "[65530,34470]", gjson.Get(out, `..#(name=="unread").data.[offset,bytes]`).Raw)
	assert.Contains(t, out, "34470 bytes of")
}
