package agclitest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/shell"
)

// A Result is what one call printed and returned. Its methods end the test when
// they fail, and show the call's output.
type Result struct {
	// Args is the command line, without the program's name.
	Args []string
	// Exit, Stdout and Stderr are what a process would give.
	Exit           agcli.ExitCode
	Stdout, Stderr string
	// Envelope is the answer: a stream's last line, or a raw command's refusal
	// on standard error. It is nil if the call wrote none.
	Envelope json.RawMessage
	// Events are a stream's lines before the last.
	Events []json.RawMessage
	// Actions are the answer's next actions.
	Actions []Action

	client   *Client
	hadStdin bool
	mustFail bool // the test expects the failure
}

// An Action is a next action, as it was offered.
type Action struct {
	// Op is the path of the command that it calls, after "help " if it asks for help.
	Op string `json:"-"`
	// Command, Argv, Description, Rel and Params are the members of those names.
	// An action has Argv if it runs as it is, and else Params to fill in.
	Command     string                     `json:"command"`
	Argv        []string                   `json:"argv"`
	Description string                     `json:"description"`
	Rel         string                     `json:"rel"`
	Params      map[string]json.RawMessage `json:"params"`
}

func (a *Action) named(name string) bool { return name != "" && (a.Rel == name || a.Op == name) }

// read finds the envelope, the events and the actions in the output.
func (r *Result) read() {
	c := r.client
	if lines, ok := envelopeLines(r.Stdout); ok {
		for _, line := range lines[:len(lines)-1] {
			r.Events = append(r.Events, json.RawMessage(line))
		}
		r.Envelope = json.RawMessage(lines[len(lines)-1])
	} else if lines, ok := envelopeLines(r.Stderr); ok && r.Exit != agcli.ExitOK {
		r.Envelope = json.RawMessage(lines[len(lines)-1])
	}
	for _, offered := range r.member("next_actions").Array() {
		var a Action
		if err := json.Unmarshal([]byte(offered.Raw), &a); err != nil {
			r.fatalf("the action %s can't be read: %v", offered.Raw, err)
		}
		if req, err := c.app.Parse(c.Context, c.argsOf(a.Argv)); err == nil && a.Argv != nil {
			a.Op = req.Op
		} else if words := c.argsOf(strings.Fields(a.Command)); len(words) > 0 && words[0] == "help" {
			a.Op = strings.TrimSpace("help " + c.commandAt(words).Op)
		} else {
			a.Op = c.commandAt(words).Op
		}
		r.Actions = append(r.Actions, a)
	}
}

// envelopeLines returns the lines of output if the last is an envelope.
func envelopeLines(output string) ([]string, bool) {
	lines := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	last := lines[len(lines)-1]
	return lines, json.Valid([]byte(last)) && gjson.Get(last, "ok").IsBool() && gjson.Get(last, "exit_code").Exists() && gjson.Get(last, "timestamp").Exists()
}

// argsOf drops the program's name.
func (c *Client) argsOf(argv []string) []string {
	return argv[min(len(argv), len(strings.Fields(c.app.Name))):]
}

func (r *Result) member(path string) gjson.Result { return gjson.GetBytes(r.Envelope, path) }

func (r *Result) fatalf(format string, args ...any) {
	r.client.t.Helper()
	r.client.t.Fatalf("%s: %s\n%s", r.client.commandLine(r.Args), fmt.Sprintf(format, args...), r.Stdout+r.Stderr)
}

// OK requires exit code 0, and returns r.
func (r *Result) OK() *Result {
	r.client.t.Helper()
	if r.Exit != agcli.ExitOK {
		r.fatalf("exit code %d (%[1]v), want 0", r.Exit)
	}
	return r
}

// Fails requires an exit code and, unless code is empty, that error code. It returns r.
func (r *Result) Fails(exit agcli.ExitCode, code string) *Result {
	r.client.t.Helper()
	if r.Exit != exit {
		r.fatalf("exit code %d (%[1]v), want %d (%[2]v)", r.Exit, exit)
	}
	if got := r.member("error.code").Str; code != "" && got != code {
		r.fatalf("error code %q, want %q", got, code)
	}
	r.mustFail = true
	return r
}

// Get requires a member of the envelope and returns it: a string as its text, and
// anything else as JSON. The path is gjson's, as in "result.items.0.id" or "result.items.#.id".
func (r *Result) Get(path string) string {
	r.client.t.Helper()
	v := r.require(path)
	if v.Type == gjson.String {
		return v.Str
	}
	return v.Raw
}

// Decode stores a member of the envelope, such as "result", in v.
func (r *Result) Decode(path string, v any) {
	r.client.t.Helper()
	if err := json.Unmarshal([]byte(r.require(path).Raw), v); err != nil {
		r.fatalf("decoding %s: %v", path, err)
	}
}

func (r *Result) require(path string) gjson.Result {
	r.client.t.Helper()
	v := r.member(path)
	if !v.Exists() {
		r.fatalf("the answer has no %s", path)
	}
	return v
}

// Offers reports whether an action has name as its Rel or its Op.
func (r *Result) Offers(name string) bool {
	return slices.ContainsFunc(r.Actions, func(a Action) bool { return a.named(name) })
}

// Follow runs the first action whose Rel is name, or else the first whose Op is.
func (r *Result) Follow(name string) *Result {
	r.client.t.Helper()
	i := slices.IndexFunc(r.Actions, func(a Action) bool { return a.named(name) && a.Rel == name })
	if i < 0 {
		i = slices.IndexFunc(r.Actions, func(a Action) bool { return a.named(name) })
	}
	if i < 0 {
		r.fatalf("no action has the rel or command %q", name)
	}
	action := r.Actions[i]
	if len(action.Params) == 1 && action.Params["stdin"] != nil && r.client.Stdin != nil { // The client has what it lacks.
		action.Argv, _, _ = shell.Split(action.Command)
	}
	if action.Argv == nil {
		r.fatalf("the action %q can't run until %s is filled in", name, strings.Join(slices.Sorted(maps.Keys(action.Params)), ", "))
	}
	return r.client.Run(r.client.argsOf(action.Argv)...)
}
