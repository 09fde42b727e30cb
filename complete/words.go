package complete

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/argv"
	"github.com/agcli-go/agcli/internal/await"
)

// A Result says how a word can go on.
type Result struct {
	// Prefix is the start of the word that stands before each candidate and each
	// file name, such as "--env=".
	Prefix string
	// Candidates start with the rest of the word. They are not quoted.
	Candidates []Candidate
	// Files is set if there are no candidates, and a file's name could stand here.
	Files bool
}

// A Candidate is a command, flag or value, with one line of help if there is any.
type Candidate struct{ Value, Help string }

// Words completes the last of a command line's words, which are given unquoted
// and without the app's name. The last is empty after a space. A program that
// mounts an app calls it from its own completion.
func Words(ctx context.Context, app *agcli.App, words []string) Result {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	l := &commandLine{ctx: ctx, app: app, cmd: &agcli.Command{Commands: app.Commands}, given: map[string]int{}}
	if len(words) == 0 {
		words = []string{""}
	}
	l.read(words[:len(words)-1])
	found := collector{word: words[len(words)-1]}
	l.complete(&found)
	if l.unusable {
		return Result{}
	}
	found.Files = found.Files && len(found.Candidates) == 0
	return found.Result
}

// A collector collects the candidates for a word.
type collector struct {
	Result
	word string // what a candidate must start with
}

// add offers value if it continues the word and can be typed, and reports whether it did.
func (c *collector) add(value, help string) bool {
	if value == "" || !strings.HasPrefix(value, c.word) || strings.ContainsFunc(value, unprintable) || !utf8.ValidString(value) {
		return false
	}
	if end := strings.IndexFunc(help, unprintable); end >= 0 {
		help = help[:end]
	}
	c.Candidates = append(c.Candidates, Candidate{value, help})
	return true
}

// skip makes the first n bytes of the word part of the prefix.
func (c *collector) skip(n int) {
	c.Prefix += c.word[:n]
	c.word = c.word[n:]
}

func unprintable(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// complete collects what can stand in the place of the word under the cursor.
func (l *commandLine) complete(found *collector) {
	dashed := !l.flagsEnded && (found.word == "-" || argv.IsFlag(found.word, l))
	switch {
	case l.unusable:
	case l.isRaw():
		found.Files = true
	case l.needsValue != nil && (!dashed || startsChoice(found.word, l.needsValue.Choices)):
		l.addValues(found, *l.needsValue)
	case dashed:
		f, value := l.attachedValue(found.word)
		if f == nil {
			l.addFlags(found)
			return
		}
		found.Prefix = strings.TrimSuffix(found.word, value)
		found.word = value
		l.addValues(found, *f)
	default:
		var operands []flag
		if l.cmd.Handler != nil && !l.wantsHelp {
			operands = possibleOperands(l.describe().Inputs, l.operands)
		}
		commands := l.takesCommand() && l.addCommands(found)
		l.addValues(found, operands...)
		if !commands && len(operands) == 0 && found.word == "" && !l.flagsEnded {
			l.addFlags(found)
		}
	}
}

// startsChoice reports whether one of choices starts with word.
func startsChoice(word string, choices []string) bool {
	return slices.ContainsFunc(choices, func(choice string) bool { return strings.HasPrefix(choice, word) })
}

// addCommands offers the children, and reports whether there are any.
func (l *commandLine) addCommands(found *collector) bool {
	children := l.children()
	if found.word == "" {
		found.Candidates = make([]Candidate, 0, len(children)+2)
	}
	for _, cmd := range children {
		if !onCommandLine(cmd) || cmd.Hidden || cmd.Deprecated != "" || found.add(cmd.Name(), cmd.Summary) {
			continue
		}
		for _, alias := range cmd.Aliases { // a second name only where the first is no match
			if found.add(alias, cmd.Summary) {
				break
			}
		}
	}
	if len(l.path) == 0 && !l.wantsHelp {
		for _, builtin := range [...]Candidate{{"help", "Describe a command"}, {"version", "Show the version"}} {
			if strings.HasPrefix(builtin.Value, found.word) && l.child(builtin.Value) == nil {
				found.add(builtin.Value, builtin.Help)
			}
		}
	}
	return len(children) > 0
}

// addFlags offers the flags that have not been given yet, or can be repeated.
func (l *commandLine) addFlags(found *collector) {
	seen := map[string]bool{}
	for _, f := range l.scope() {
		repeats := f.Repeated || f.Counted || f.Pairs
		for _, spelling := range f.Flags {
			if !seen[spelling] && !f.Hidden && (repeats || !l.wasGiven(&f)) {
				found.add(spelling, f.Help)
			}
			seen[spelling] = true
		}
	}
}

// addValues offers what the inputs can hold.
func (l *commandLine) addValues(found *collector, inputs ...flag) {
	if len(inputs) == 1 && !inputs[0].Hidden {
		switch in := inputs[0]; {
		case in.File && strings.HasPrefix(found.word, "@"):
			found.Prefix += "@"
			found.Files = true
			return
		case in.Split:
			found.skip(strings.LastIndexByte(found.word, ',') + 1)
		}
	}
	seen := map[string]bool{}
	for _, in := range inputs {
		values := in.Choices
		switch {
		case in.Secret || in.Hidden:
			continue
		case in.Complete != nil:
			values = callComplete(l.ctx, in.Complete, found.word)
		case len(values) > 0:
		case in.Type == "boolean":
			values = []string{"true", "false"}
		case in.Type == "string" && !in.reserved:
			found.Files = true
		}
		for _, value := range values {
			// Alone in a word, a value with a dash would be read as a flag, unless it is declared.
			if !seen[value] && (found.Prefix != "" || l.flagsEnded || slices.Contains(in.Choices, value) || !argv.IsFlag(value, l)) {
				seen[value] = found.add(value, "")
			}
		}
	}
}

// callComplete calls an author's function, and gives up on it soon after ctx ends,
// since a shell takes no keys until it has the answer.
func callComplete(ctx context.Context, complete func(context.Context, string) []string, word string) []string {
	values, err := await.Run(ctx, await.Patience{Grace: grace}, func() ([]string, error) {
		return complete(ctx, word), nil
	})
	if err != nil {
		return nil
	}
	return values
}

// possibleOperands returns the inputs that could get the operand at an index,
// which depends on how many are still to come: required inputs are served first,
// then optional ones from the left, and a repeated one takes the rest.
func possibleOperands(inputs []agcli.Input, index int) (possible []flag) {
	operands := slices.DeleteFunc(slices.Clone(inputs), func(in agcli.Input) bool { return len(in.Flags) > 0 })
	var required, optional int // how many of each stand before in
	repeats := false
	for _, in := range operands {
		repeats = repeats || in.Repeated || in.Pairs
		first := required + optional // an optional input waits for the optional ones before it
		if in.Required {
			first = required
		}
		if first <= index && (repeats || index <= required+optional) {
			possible = append(possible, flag{Input: in})
		}
		if in.Required {
			required++
		} else {
			optional++
		}
	}
	return possible
}
