package agcli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/agcli-go/agcli/internal/environ"
	"github.com/agcli-go/agcli/internal/nearest"
	"github.com/agcli-go/agcli/internal/schema"
)

// A Format is another way to present the envelope, chosen with --format.
// The format/toon, format/yaml and format/text packages provide ready ones.
type Format struct {
	// Name is the value of --format. Required.
	Name string

	// Encode renders doc, which is one valid JSON object, and ends it with a
	// newline. It must not write anywhere: it may be called several times while
	// an answer is fitted into the budget. If it fails or returns nothing, the answer
	// is shown as JSON with a warning. Required.
	Encode func(doc json.RawMessage, d Display) ([]byte, error)

	// Human marks a format for people. Its failures go to standard error, and it
	// renders stream events too, which otherwise stay NDJSON.
	Human bool
}

// A Display tells a [Format] what it is rendering, and for where.
type Display struct {
	// Kind is "event" for a stream line before the last and "error" for a
	// failure. For a success it names the result's shape: "help", "list", "log",
	// "count", "doctor", "file", or "result" for any other.
	Kind string

	// Out is where the bytes will go, for finding out whether it is a terminal.
	Out io.Writer

	// NoColor reports --no-color or the NO_COLOR variable.
	NoColor bool

	// Full reports --full: the caller wants nothing shortened.
	Full bool
}

// formatNames returns the values that --format takes.
func (a *App) formatNames() []string {
	names := []string{"json"}
	for _, f := range a.Formats {
		names = append(names, f.Name)
	}
	return names
}

// chooseFormat returns the format that a command line asks for, or nil for JSON.
func (s *session) chooseFormat(inv *invocation) (*Format, *Error) {
	app, args := s.app, &inv.args
	if len(app.Formats) == 0 || !args.HasFlag(flagFormat) && (args.On(flagJSON) || inv.isRaw()) {
		return nil, nil
	}
	name, source := args.Flag(flagFormat), "--format"
	if !args.HasFlag(flagFormat) {
		variable := environ.Name(app.Name, "format")
		name = cmp.Or(strings.TrimSpace(s.getenv(variable)), app.DefaultFormat, "json")
		source = "$" + variable
	}
	i := slices.IndexFunc(app.Formats, func(f Format) bool { return strings.EqualFold(f.Name, name) })
	switch {
	case strings.EqualFold(name, "json"):
		return nil, nil
	case i < 0:
		return nil, app.unknownFormat(name, source)
	case args.On(flagJSON):
		s.notice("--json overrules --format")
		args.ClearFlag(flagFormat)
		return nil, nil
	case inv.streams() && !app.Formats[i].Human:
		return nil, nil
	}
	return &app.Formats[i], nil
}

func (a *App) unknownFormat(name, source string) *Error {
	if name == a.DefaultFormat && name != "" {
		return BadDefinition("DefaultFormat %q is not among the app's Formats", name)
	}
	rule := source + " must be one of " + strings.Join(a.formatNames(), ", ")
	fix := rule + "."
	if near := nearest.Of(name, a.formatNames()); near != "" {
		fix = fmt.Sprintf("Did you mean %q? %s", near, fix)
	}
	return usageError("INVALID_FLAG", rule+", not "+schema.Quote(name), fix)
}

// present renders one JSON document, with its newline. A nil format is JSON.
func (s *session) present(inv *invocation, format *Format, doc []byte, kind string) ([]byte, error) {
	if format == nil {
		return append(doc, '\n'), nil
	}
	display := Display{
		Kind:    kind,
		Out:     s.streams.Stdout,
		NoColor: inv.args.On(flagNoColor) || s.app.getenv("NO_COLOR") != "",
		Full:    inv.args.On(flagFull),
	}
	if kind == "error" && format.Human {
		display.Out = s.streams.Stderr
	}
	var rendered []byte
	err := s.guard(func() (err error) {
		rendered, err = format.Encode(doc, display)
		return err
	})
	if err == nil && len(rendered) == 0 && kind != "event" { // A format may choose to show no event.
		return nil, errors.New("it wrote nothing")
	}
	return rendered, err
}
