package agcli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agcli-go/agcli/internal/nearest"
	"github.com/agcli-go/agcli/internal/schema"
)

// An output is standard output. It remembers the first failed write, so that
// output is never lost in silence, whoever wrote it.
type output struct {
	w      io.Writer
	cancel context.CancelCauseFunc // ends the handler after a failed write
	closed func()                  // runs when the reader has gone
	err    atomic.Pointer[error]

	// A stream's lines are written under mu, until the last one.
	mu    sync.Mutex
	ended bool
	line  []byte
}

func (o *output) Write(p []byte) (int, error) {
	if err := o.err.Load(); err != nil {
		return 0, *err
	}
	n, err := o.w.Write(p)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	if err != nil {
		o.fail(err)
	}
	return n, err
}

// Stat lets a raw handler find out what its output is.
func (o *output) Stat() (fs.FileInfo, error) {
	if f, ok := o.w.(interface{ Stat() (fs.FileInfo, error) }); ok {
		return f.Stat()
	}
	return nil, errors.ErrUnsupported
}

func (o *output) fail(err error) {
	o.err.CompareAndSwap(nil, &err)
	if o.closed != nil && closedPipe(err) {
		o.closed()
	}
	if o.cancel != nil {
		o.cancel(&Error{Exit: ExitFailure, Message: "the output can't be written: " + err.Error(), Err: context.Canceled})
	}
}

func closedPipe(err error) bool { return errors.Is(err, io.ErrClosedPipe) || brokenPipe(err) }

// openOutput readies standard output for a raw command or a stream.
func (r *run) openOutput() {
	if r.raw {
		if r.rawIO = (IO{r.io.Stdin, &r.out, r.io.Stderr}); r.proc != nil {
			r.proc.release(&r.out)
		}
		return
	}
	if r.proc != nil {
		go watchReader(r.proc.stdout, func() { r.out.fail(io.ErrClosedPipe) })
	}
	b := r.beginEvent("start")
	b.Text("command", r.echo())
	_ = r.emit(b, false) // a failed write is remembered
}

// reply writes the answer to a command line and returns the status.
func (r *run) reply(ctx context.Context, value any, err *Error) ExitCode {
	r.mu.Lock()
	owned, exit := r.raw || r.hijacked, r.exit // the handler owns standard output
	r.mu.Unlock()
	status, isStatus := value.(ExitCode)
	switch {
	case r.raw && err == nil && isStatus:
		exit = status
		r.printWarnings()
	case r.out.err.Load() != nil:
	case owned && !r.raw && err == nil:
		r.printWarnings()
	default:
		a, doc := r.answer(ctx, value, err)
		exit = a.exit
		var w io.Writer = &r.out
		if owned || a.err != nil && r.format != nil && r.format.Human {
			w = r.io.Stderr
		}
		if r.format == nil && !r.streams() && !owned && isTerminal(r.io.Stdout) {
			var indented bytes.Buffer
			if json.Indent(&indented, doc, "", "  ") == nil {
				doc = indented.Bytes()
			}
		}
		_, _ = w.Write(doc) // r.out remembers a failure, and one of stderr can't be reported
	}
	failed := r.out.err.Load()
	switch {
	case failed == nil:
		return exit
	case closedPipe(*failed):
		return exitClosedPipe
	}
	note := ""
	if r.finished.Load() && r.cmd().Safety != ReadOnly {
		note = "; the command itself ran"
	}
	fmt.Fprintf(r.io.Stderr, "%s: the output can't be written: %v%s\n", r.app.Name, *failed, note)
	return cmp.Or(exit, ExitFailure)
}

// printWarnings shows the handler's warnings where there is no envelope for them.
func (r *run) printWarnings() {
	r.update(func() {
		for _, w := range r.warnings {
			fmt.Fprintf(r.io.Stderr, "%s: warning: %s\n", r.path(), r.mask.Text(w))
		}
	})
}

func isTerminal(stream any) bool {
	f, ok := stream.(interface{ Stat() (fs.FileInfo, error) })
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0
}

// chooseFormat returns the format that the call asks for, or nil for JSON.
func (r *run) chooseFormat() (*Format, *Error) {
	a := r.app
	if len(a.Formats) == 0 {
		return nil, nil
	}
	name, source := r.flags[flagFormat].text, "--format"
	if !r.flags[flagFormat].set {
		if r.on(flagJSON) || r.raw && !r.helping {
			return nil, nil
		}
		variable := strings.Map(func(c rune) rune {
			if 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
				return c
			}
			return '_'
		}, strings.ToUpper(a.Name)) + "_FORMAT"
		name, source = cmp.Or(strings.TrimSpace(a.getenv(variable)), a.DefaultFormat, "json"), "$"+variable
	}
	if strings.EqualFold(name, "json") {
		return nil, nil
	}
	for i := range a.Formats {
		if f := &a.Formats[i]; strings.EqualFold(f.Name, name) {
			if !r.on(flagJSON) && (f.Human || !r.streams()) {
				return f, nil
			}
			if r.on(flagJSON) {
				r.notice("--json overrules --format")
				r.flags[flagFormat] = setting{}
			}
			return nil, nil
		}
	}
	if name == a.DefaultFormat && name != "" {
		return nil, BadDefinition("DefaultFormat %q is not among the app's Formats", name)
	}
	names := a.formatNames()
	rule := source + " must be one of " + strings.Join(names, ", ")
	e := &Error{Exit: ExitUsage, Code: "INVALID_FLAG", Message: rule + ", not " + schema.Quote(name), Fix: rule + "."}
	if near := nearest.Of(name, names); near != "" {
		e.Fix = fmt.Sprintf("Did you mean %q? %s", near, e.Fix)
	}
	return nil, e
}

func (a *App) formatNames() []string {
	names := []string{"json"}
	for _, f := range a.Formats {
		names = append(names, f.Name)
	}
	return names
}

// present renders one JSON document in the call's format, with its newline.
func (r *run) present(doc []byte, kind string) ([]byte, error) {
	if r.format == nil {
		return append(doc, '\n'), nil
	}
	d := Display{Kind: kind, Out: r.io.Stdout, NoColor: r.on(flagNoColor) || r.app.getenv("NO_COLOR") != "", Full: r.on(flagFull)}
	if kind == "error" && r.format.Human {
		d.Out = r.io.Stderr
	}
	value, err := r.guard(func() (any, error) { return r.format.Encode(doc, d) })
	out, _ := value.([]byte)
	return out, err
}
