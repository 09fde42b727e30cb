package argv_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/argv"
)

// A scope holds flags by their spelling. Each has the ID 7.
type scope map[string]argv.Takes

func (s scope) Flag(name string, long bool) (argv.Flag, bool) {
	spelling := "-" + name
	if long {
		spelling = "--" + name
	}
	takes, found := s[spelling]
	return argv.Flag{ID: 7, Takes: takes}, found
}

func (scope) IsOperandChoice(word string) bool { return word == "-desc" || word == "-a" }

var flags = scope{
	"--all": argv.Boolean, "--name": argv.Value, "--select": argv.Optional, "--help": argv.Nothing,
	"-a": argv.Boolean, "-h": argv.Nothing, "-n": argv.Value, "-4": argv.Boolean,
}

var kindNames = map[argv.Kind]string{
	argv.Word: "word", argv.Set: "set", argv.Unknown: "unknown", argv.Malformed: "malformed",
	argv.NoValue: "no-value", argv.Surplus: "surplus", argv.Ambiguous: "ambiguous",
}

func describe(token argv.Token) string {
	text := kindNames[token.Kind]
	if token.Name != "" {
		text += " " + token.Spelling()
	}
	if token.HasValue {
		text += fmt.Sprintf(" (%s)", token.Value)
	}
	return text
}

func TestNext(t *testing.T) {
	for line, want := range map[string]string{
		"":                    "",
		"x --all y":           "word (x), set --all, word (y)",
		"--name x --name=y=z": "set --name (x), set --name (y=z)",
		"--name= x":           "set --name (), word (x)",
		"-n x -ny -n=z":       "set -n (x), set -n (y), set -n (z)",
		"-ahn x -anh":         "set -a, set -h, set -n (x), set -a, set -n (h)",
		"--all=false":         "set --all (false)",
		"--select x --select": "set --select (x), set --select",
		"--select --all":      "set --select, set --all",
		"- -3 -.5 -4":         "word (-), word (-3), word (-.5), set -4",
		"--name -3":           "set --name (-3)",
		"-- --all --":         "word (--all), word (--)",
		"--nope=x --all:x":    "unknown --nope (x), unknown --all (:x)",
		"-help":               "unknown -e (lp)",
		"-é":                  "unknown -é",
		"--=x -=y":            "malformed (x), malformed (y)",
		"--name --all -n":     "no-value --name, set --all, no-value -n",
		"--name -- x":         "no-value --name, word (x)",
		"--help=true -h true": "surplus --help (true), surplus -h (true)",
		"--all FALSE":         "ambiguous --all (FALSE)",
	} {
		scanner := argv.Scanner{Args: strings.Fields(line)}
		var got []string
		for token, ok := scanner.Next(flags); ok; token, ok = scanner.Next(flags) {
			got = append(got, describe(token))
			assert.True(t, strings.HasSuffix(scanner.Args[token.At], token.Value), "%s: the value ends the word at At", line)
		}
		assert.Equal(t, want, strings.Join(got, ", "), line)
	}
}

func TestScopeMayChangeBetweenTokens(t *testing.T) {
	scanner := argv.Scanner{Args: []string{"--name", "--name", "x"}}
	token, ok := scanner.Next(scope{})
	require.True(t, ok)
	assert.Equal(t, argv.Unknown, token.Kind)

	token, ok = scanner.Next(flags)
	require.True(t, ok)
	assert.Equal(t, "set --name (x)", describe(token))
	assert.Equal(t, argv.Flag{ID: 7, Takes: argv.Value}, token.Flag)
	assert.Equal(t, 2, token.At)
}

func TestIsFlag(t *testing.T) {
	for word, want := range map[string]bool{
		"": false, "x": false, "-": false, "-3": false, "-.5": false,
		"--": true, "-x": true, "--nope": true, "-4": true,
	} {
		assert.Equal(t, want, argv.IsFlag(word, flags), word)
	}
}
