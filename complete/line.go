package complete

import (
	"context"
	"slices"
	"strings"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/argv"
)

// A line is what the words before the cursor amount to. It passes over mistakes
// where it can, since the line is still being written.
type line struct {
	ctx context.Context
	app *agcli.App

	cmd      *agcli.Command // named so far
	path     []string
	op       *agcli.Operation // of cmd, once it was needed
	known    []flag           // the same
	given    map[string]bool  // flags, by name
	pending  *flag            // waits for its value
	operands int
	ended    bool // by --
	helping  bool
	lost     bool // it names no command that works
}

// A flag is a command's input or one of the framework's.
type flag struct {
	agcli.Input
	reserved bool
}

// The flags that help adds, which no operation lists.
var helpFlags = []agcli.Input{
	{Name: "search", Flags: []string{"--search"}, Help: "Find commands"},
	{Name: "schema", Flags: []string{"--schema"}, Switch: true, Help: "Add the JSON Schemas"},
}

// read reads the words before the cursor with the scanner that reads a real call.
func (l *line) read(words []string) {
	scanner := argv.Scanner{Args: words}
	for !l.lost && !l.raw() {
		token, ok := scanner.Next(l)
		l.ended = scanner.Ended
		if !ok {
			return
		}
		if token.Kind == argv.Word {
			l.readWord(token.Value)
			continue
		}
		f := l.flagOf(token)
		if f == nil {
			continue
		}
		l.given[f.Name] = true
		if f.reserved && f.Name == "help" {
			l.startHelp()
		}
		if token.Kind == argv.NoValue && scanner.Pos == len(words) {
			l.pending = f
		}
	}
}

// startHelp notes that the line asks for help, which brings flags of its own.
func (l *line) startHelp() {
	l.helping = true
	l.known = nil
}

func (l *line) readWord(word string) {
	var child *agcli.Command
	if l.takesCommand() {
		child = l.child(word)
	}
	switch {
	case child != nil:
		l.cmd, l.path, l.op, l.known = child, append(l.path, child.Name()), nil, nil
	case l.cmd.Handler != nil:
		l.operands++
	case !l.helping && strings.EqualFold(word, "help"):
		l.startHelp()
	default:
		l.lost = true
	}
}

func (l *line) takesCommand() bool { return l.operands == 0 && (!l.ended || l.cmd.Handler == nil) }

// raw reports whether the rest of the line belongs to a raw handler.
func (l *line) raw() bool {
	_, raw := l.cmd.Handler.(agcli.Raw)
	return raw && !l.helping
}

// describe asks the app about the command. That parses its usage and reflects on
// its types, so it is put off until more than names is needed.
func (l *line) describe() *agcli.Operation {
	if l.op == nil {
		op, err := l.app.Describe(l.ctx, strings.Join(l.path, " "))
		l.op, l.lost = &op, l.lost || err != nil
	}
	return l.op
}

func (l *line) children() []*agcli.Command {
	if l.cmd.Load != nil {
		return l.describe().Commands
	}
	return l.cmd.Commands
}

func served(cmd *agcli.Command) bool { return cmd != nil && cmd.Only != agcli.MCP }

func (l *line) child(word string) *agcli.Command {
	names := func(name string) bool { return strings.EqualFold(name, word) }
	for _, cmd := range l.children() {
		if served(cmd) && (names(cmd.Name()) || slices.ContainsFunc(cmd.Aliases, names)) {
			return cmd
		}
	}
	return nil
}

// scope returns the flags that may stand here, the command's own first.
func (l *line) scope() []flag {
	if l.known != nil {
		return l.known
	}
	op := l.describe()
	l.known = make([]flag, 0, len(op.Inputs)+len(op.Reserved))
	for _, in := range op.Inputs {
		if l.known = append(l.known, flag{Input: in}); in.Stdin {
			l.known = append(l.known, flag{Input: agcli.Input{
				Name: in.Name, Flags: []string{"--" + in.Name + "-stdin"}, Switch: true, Help: "Read " + in.Name + " from standard input",
			}})
		}
	}
	for _, in := range op.Reserved {
		l.known = append(l.known, flag{in, true})
	}
	if l.helping {
		for _, in := range helpFlags {
			l.known = append(l.known, flag{in, true})
		}
	}
	return l.known
}

// Flag finds a flag that may stand here, which makes a line an [argv.Scope]. The
// flag's ID is its index in the scope.
func (l *line) Flag(name string, long bool) (argv.Flag, bool) {
	spelling := "-" + name
	if long {
		spelling = "--" + name
	}
	scope := l.scope()
	i := slices.IndexFunc(scope, func(f flag) bool { return slices.Contains(f.Flags, spelling) })
	switch {
	case i < 0 && spelling == "-h":
		return l.Flag("help", true)
	case i < 0:
		return argv.Flag{}, false
	case scope[i].Switch:
		return argv.Flag{ID: i, Takes: argv.Boolean}, true
	}
	return argv.Flag{ID: i, Takes: argv.Value}, true
}

// flagOf returns the flag that a token names, or nil.
func (l *line) flagOf(token argv.Token) *flag {
	switch token.Kind {
	case argv.Word, argv.Unknown, argv.Malformed:
		return nil
	}
	return &l.scope()[token.Flag.ID]
}

// attachedValue returns the flag whose value a word holds, as --env=live and
// -velive do, and that value. It returns nil for any other word.
func (l *line) attachedValue(word string) (*flag, string) {
	scanner := argv.Scanner{Args: []string{word}}
	for {
		token, ok := scanner.Next(l)
		if !ok {
			return nil, ""
		}
		if token.HasValue {
			return l.flagOf(token), token.Value
		}
	}
}
