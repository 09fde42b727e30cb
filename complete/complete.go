// Package complete adds shell completion for bash, zsh and fish.
//
// Add its command to an app:
//
//	Commands: []*agcli.Command{complete.Command()},
//
// "app completion bash" then prints a script that holds no command or flag of
// the app's, and so never goes stale. At each key press it asks the app, which
// answers from its command tree and from [agcli.Param].Complete. None of the
// app's handlers, policies or middleware runs.
package complete

import (
	"context"
	"embed"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/agcli-go/agcli"
)

const (
	// timeLimit is how long Load and Param.Complete may keep a person waiting. After
	// it, Param.Complete has the grace to return what it has found.
	timeLimit = 3 * time.Second
	grace     = 300 * time.Millisecond
	// maxLine is the longest command line that is completed.
	maxLine = 1 << 20
)

//go:embed scripts
var scripts embed.FS

// Command returns the command named completion. It is served on the command line only.
func Command() *agcli.Command {
	return &agcli.Command{
		Usage:   "completion <shell:bash|zsh|fish> [--candidates]",
		Summary: "Print a shell completion script",
		Details: "Load the script in the shell's start-up file. In bash, and in zsh after compinit, " +
			`give it to eval "$(...)"; in fish, pipe it to source.`,
		Examples: []string{"completion bash"},
		Params: map[string]agcli.Param{
			"shell":      {Help: "The shell to write for"},
			"candidates": {Help: "For the script: complete the line on standard input"},
		},
		Safety:     agcli.ReadOnly,
		Only:       agcli.CLI,
		Standalone: true,
		Handler:    agcli.Func(serve),
	}
}

func serve(ctx context.Context, c *agcli.Call) (any, error) {
	streams, err := c.Hijack()
	if err != nil {
		return nil, err
	}
	var out string
	if shell := c.String("shell"); c.Bool("candidates") {
		out, err = serveKeyPress(ctx, c.App, shell, streams.Stdin)
	} else {
		out, err = script(c.App.Name, c.Op, shell)
	}
	if err == nil {
		_, err = io.WriteString(streams.Stdout, out)
	}
	return nil, err
}

// script returns a shell's script for the app, whose completion command is op.
func script(app, op, shell string) (string, error) {
	if strings.HasPrefix(app, "-") || strings.ContainsFunc(app, isShellSpecial) {
		return "", agcli.BadDefinition("a shell can't attach completion to %q, which is not one plain word", app).
			WithFix("Use the completion of the program that the app is mounted in; its author can call complete.Words.")
	}
	text, err := scripts.ReadFile("scripts/completion." + shell)
	function := "_agcli_" + strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return r
	}, app)
	// A checkout may have changed the line ends. Commands' names need no quotes.
	return strings.NewReplacer("APP", app, "FUNCTION", function, "COMMAND", op, "\r", "").Replace(string(text)), err
}

// serveKeyPress serves one key press. The line comes on standard input, where
// the process list doesn't show the secrets in it, as fields that each
// end with NUL. The answer's first line is "files" or "values", the second is
// Result.Prefix, and each further one is a candidate as the shell wants it.
func serveKeyPress(ctx context.Context, app *agcli.App, shell string, stdin io.Reader) (string, error) {
	request, err := io.ReadAll(io.LimitReader(stdin, maxLine+1))
	if err != nil {
		return "", err
	}
	text, ended := strings.CutSuffix(string(request), "\x00")
	fields := strings.Split(text, "\x00")
	if !ended || len(request) > maxLine || shell == "bash" && len(fields) != 2 {
		return "", &agcli.Error{
			Exit: agcli.ExitUsage, Message: "standard input is not a completion script's request of at most 1 MiB",
			Fix: "Leave out --candidates to print the script.",
		}
	}
	var r Result
	var spell func(Candidate) string
	switch shell {
	case "bash":
		r, spell = bash(ctx, app, fields[0], fields[1])
	case "zsh":
		r, spell = zsh(ctx, app, fields)
	default:
		r, spell = fish(ctx, app, fields[0])
	}
	var b strings.Builder
	if r.Files {
		b.WriteString("files\n")
	} else {
		b.WriteString("values\n")
	}
	b.WriteString(r.Prefix + "\n")
	for _, c := range r.Candidates {
		b.WriteString(spell(c))
		b.WriteByte('\n')
	}
	return b.String(), nil
}
