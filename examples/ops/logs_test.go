//go:build linux || darwin

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLogsLineEnds(t *testing.T) {
	s := newSandbox(t)
	for text, want := range map[string][]string{
		"":                     nil,
		"a\n\nb\n":             {"a", "", "b"},
		"\uFEFFa\r\n\r\nb\r\n": {"a", "", "b"},
		"a\nb":                 {"a", "b"},
		"a\x00\x1b\n\xffb\n":   {"a\x00\x1b", "\uFFFDb"},
	} {
		s.write("log", text)
		log := s.ops(0, "logs", "log").Get("result")
		assert.Equal(t, want, texts(log.Get("entries")), "%q", text)
		assert.EqualValues(t, len(want), log.Get("total").Int())
		assert.False(t, log.Get("truncated").Bool())
	}
}

func TestLogsOfOneHugeLine(t *testing.T) {
	s := newSandbox(t)
	s.write("log", strings.Repeat("é", 2<<20))
	e := s.ops(0, "logs", "log")
	assert.LessOrEqual(t, len(e.Raw), 24<<10)
	assert.Equal(t, s.path("log"), e.Get("result.full_output").Str)
	assert.EqualValues(t, 2<<20, e.Get("truncated.cuts.0.total").Int())
}

func TestLogsAndTheTempFolder(t *testing.T) {
	s := newSandbox(t)
	text := strings.Repeat("line\n", 100)
	piped := func() outcome {
		cmd := s.command("ops", "logs", "/dev/stdin")
		cmd.Stdin = strings.NewReader(text)
		return s.run(cmd)
	}
	e := s.envelope(0, piped())
	saved, err := os.ReadFile(e.Get("result.full_output").Str)
	require.NoError(t, err)
	assert.Equal(t, text, string(saved))
	assert.Equal(t, "[]", e.Get("next_actions").Raw)

	s.write("log", text)
	s.env = append(s.env, "TMPDIR="+s.path("log")) // not even root can make a file in a file
	assert.Contains(t, s.envelope(0, piped()).Get("warnings.0").Str, "can't be saved")
	assert.Equal(t, s.path("log"), s.ops(0, "logs", "log").Get("result.full_output").Str)
}

func TestLogsEndsOnAnIdlePipe(t *testing.T) {
	s := newSandbox(t)
	e := s.envelope(124, s.start("logs", "/dev/stdin", "--timeout=100ms").stop(nil))
	assert.False(t, e.Get("data.handler_stopped").Exists())
}
