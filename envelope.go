package agcli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/sjson"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/secret"
	"github.com/agcli-go/agcli/internal/shape"
	"github.com/agcli-go/agcli/internal/spill"
)

// An answer shows maxWarnings warnings. With more, the last is allWarnings and a path.
const (
	maxWarnings = 10
	allWarnings = "all warnings are in "
)

// An answer is an envelope before it is encoded. All its text is masked.
type answer struct {
	command       string
	time          time.Time
	exit          ExitCode
	err           *Error
	kind          string // as in Display
	body          string // the result, or a failure's data
	selectWarning string
	warnings      []string
	events        []string
	cuts          []shape.Cut
	fullOutput    string
	handlerRan    bool

	// The actions, as JSON: the framework's, around the author's.
	first, suggested, last []string

	list *list
}

// A document is a result that the framework wrote itself.
type document struct{ kind, json string }

func (d document) MarshalJSON() ([]byte, error) { return []byte(d.json), nil }

// answer closes the call to its handler and returns the encoded envelope.
func (r *run) answer(ctx context.Context, value any, failure *Error) (*answer, []byte) {
	r.out.mu.Lock()
	r.out.ended = true
	r.out.mu.Unlock()
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()

	if failure != nil && failure.Exit == ExitUsage {
		r.maskLogins()
	}
	a := &answer{command: r.echo(), time: r.now(), events: r.events.lines}
	if failure == nil {
		var doc []byte
		if failure = r.succeed(ctx, a, value); failure == nil {
			if doc, failure = r.fit(a); failure == nil {
				return a, doc
			}
		}
		a = &answer{command: r.echo(), time: a.time, events: r.events.lines}
	}
	r.fail(ctx, a, failure)
	whole, e := *a, *a.err
	doc, err := r.fit(a)
	if err != nil { // its data has too many members to be cut, so only the file holds it
		whole.cuts = append(whole.cuts, shape.Cut{Path: "data", Total: max(1, len(whole.body))})
		whole.body, whole.err, whole.fullOutput = "", new(e), a.fullOutput
		*a = whole
		doc, err = r.fit(a)
	}
	if err != nil { // the budget is too small even for the notices
		e.Message, e.Fix = clip(e.Message, 200), clip(e.Fix, 100)
		*a = answer{command: r.app.Name, time: a.time, exit: a.exit, kind: a.kind, err: &e, handlerRan: a.handlerRan, cuts: whole.cuts[len(whole.cuts)-1:]}
		doc = r.encode(a)
	}
	return a, doc
}

func (r *run) succeed(ctx context.Context, a *answer, value any) *Error {
	a.exit, a.kind, a.first = r.exit, "result", r.offered
	var err *Error
	if r.paged && !r.wantsHelp() {
		err = r.page(a, value)
	} else {
		err = r.result(a, value)
	}
	if err != nil {
		return err
	}
	if r.on(flagStdin) && !r.stdinRead.Load() && r.find("stdin") < 0 && !r.wantsHelp() {
		r.notice("--stdin was given, but the command did not read standard input")
	}
	if !r.on(flagQuiet) {
		actions := r.actions
		switch {
		case r.wantsHelp():
		case r.on(flagDryRun) && r.cmd().Safety != ReadOnly: // nothing was done yet
			a.first = r.offerForReal("Run it for real")
		default:
			actions = append(slices.Clip(actions), r.cmd().Next...)
		}
		a.suggested = r.offerAll(ctx, actions)
	}
	r.addNotices(a)
	return nil
}

// result makes the body of an answer that is no list.
func (r *run) result(a *answer, value any) (err *Error) {
	var doc string
	switch v := value.(type) {
	case document:
		a.kind, doc = v.kind, v.json
	case pager:
		return BadDefinition("command %q returned a Page, but is not Paged", r.op)
	}
	if doc == "" {
		if doc, err = r.marshal(value, "the result"); err != nil {
			return err
		}
	}
	// A Log, or a struct that embeds one. Without its members, the pointer is nil.
	if v, ok := value.(interface{ log() Log }); ok && jsonw.Member(doc, "dropped") != "" {
		if a.kind, a.cuts = "log", slices.Clone(v.log().cuts); len(a.cuts) > 0 {
			a.fullOutput = v.log().FullOutput
		}
	}
	switch {
	case a.kind == "doctor": // its details are errors' texts
		doc = secret.JSON(doc, r.mask.Text)
	case a.kind != "help":
		doc = r.redact(doc)
	}
	if a.body, err = r.project(a, doc); err != nil {
		return err
	}
	return tooDeep(a.body, "the result")
}

func (r *run) redact(doc string) string {
	if r.mask.Empty() {
		return doc
	}
	masked := secret.JSON(doc, r.mask.Data)
	if masked != doc {
		r.notice("text in the result that equals a secret of the call was masked")
	}
	return masked
}

func hasURL(s string) bool { return strings.Contains(s, "://") }

// marshal encodes an author's value, whose methods may panic.
func (r *run) marshal(value any, what string) (string, *Error) {
	var doc string
	var lossy bool
	_, err := r.guard(func() (_ any, err error) {
		doc, lossy, err = jsonw.Marshal(value)
		return nil, err
	})
	if err != nil {
		return "", unserializable(what, err)
	}
	if lossy {
		r.noticeLoss(what)
	}
	return doc, nil
}

func (r *run) noticeLoss(what string) {
	r.notice(what + " held bytes that are not UTF-8; they became U+FFFD")
}

func unserializable(what string, err error) *Error {
	return &Error{Code: "SERIALIZATION_FAILED", Message: fmt.Sprintf("%s can't be encoded: %v", what, err), Fix: authorsFix}
}

func tooDeep(doc, what string) *Error {
	if jsonw.Deeper(doc, shape.MaxDepth) {
		return unserializable(what, shape.ErrDeep)
	}
	return nil
}

// notice adds a warning of the framework's own, also after the call is closed.
func (r *run) notice(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.notices, message) {
		r.notices = append(r.notices, message)
	}
}

// addNotices copies the warnings, each once, and notes the events that are not shown.
func (r *run) addNotices(a *answer) {
	if r.events.total > len(a.events) {
		a.cuts = append(a.cuts, shape.Cut{Path: "events", Kept: len(a.events), Total: r.events.total})
	}
	r.mu.Lock()
	all := slices.Concat(r.notices, r.warnings)
	r.mu.Unlock()
	if len(all) == 0 {
		return
	}
	seen := map[string]bool{}
	for _, w := range all {
		if !seen[w] {
			seen[w], a.warnings = true, append(a.warnings, r.mask.Text(w))
		}
	}
	if len(a.warnings) > maxWarnings && !r.on(flagFull) {
		all, a.warnings = a.warnings, a.warnings[:maxWarnings-1]
		a.cuts = append(a.cuts, shape.Cut{Path: "warnings", Kept: len(a.warnings), Total: len(all)})
		if path, err := spill.Write(r.app.Name, jsonw.Strings(all)); err == nil {
			a.warnings = append(a.warnings, allWarnings+r.locate(path))
		}
	}
}

func (r *run) fail(ctx context.Context, a *answer, failure *Error) {
	e := classify(context.Background(), failure, ExitFailure)
	e.Message, e.Fix = r.mask.Text(e.Message), r.mask.Text(e.Fix)
	a.err, a.exit, a.kind = e, e.Exit, "error"
	a.handlerRan = r.finished.Load() && !r.wantsHelp()
	if e.Data != nil {
		doc, err := r.marshal(e.Data, "the error's data")
		if err == nil {
			err = tooDeep(doc, "the error's data")
		}
		if err != nil {
			r.notice(err.Message)
		} else if doc != "null" {
			a.body = secret.JSON(doc, r.mask.Text)
		}
	}
	switch _, unconfirmed := e.Err.(errUnconfirmed); { //nolint:errorlint // an author's chain is not walked again
	case unconfirmed:
		a.first = r.offerConfirmed()
	case e.Code == "INVALID_CURSOR" && r.valid:
		a.first = r.offerRepeat("Start again from the first page", "restart", func(next *run) { next.flags[flagCursor] = setting{} })
	case e.Exit == ExitUsage && !r.valid:
		a.first = r.offerHelp(&r.target, "Show the usage")
	}
	if e.Code != "HANDLER_PANIC" {
		a.suggested = r.offerAll(ctx, r.actions)
	}
	r.addNotices(a)
}

// encode writes the envelope in the call's format.
func (r *run) encode(a *answer) []byte {
	b := append(make(jsonw.Buffer, 0, 160+len(a.command)+len(a.body)), '{')
	if r.streams() && r.surface == CLI {
		if a.err == nil {
			b.Text("type", "result")
		} else {
			b.Text("type", "error")
		}
	}
	b.Bool("ok", a.err == nil)
	b.Text("command", a.command)
	b.Raw("timestamp", `"`)
	b = append(a.time.AppendFormat(b, time.RFC3339), '"')
	b.Int("exit_code", int64(a.exit))
	b.OptText("schema_version", r.app.SchemaVersion)
	actions, cuts := a.actions()
	truncated := encodeCuts(a.fullOutput, cuts)
	warnings := ""
	if len(a.warnings) > 0 {
		warnings = jsonw.Strings(a.warnings)
	}
	if a.err == nil {
		b.OptBool("dry_run", r.on(flagDryRun))
		b.OptRaw("truncated", truncated)
		b.OptText("select_warning", a.selectWarning)
		b.OptRaw("warnings", warnings)
		b.Raw("result", a.body)
	} else {
		b.Raw("error", "{")
		b.Text("message", a.err.Message)
		b.Text("code", a.err.Code)
		b.Bool("retryable", a.err.Retryable)
		if a.err.RetryAfter > 0 {
			b.Int("retry_after_ms", max(1, a.err.RetryAfter.Milliseconds()))
		}
		b.Close('}')
		b.Text("fix", a.err.Fix)
		b.OptRaw("data", a.data(truncated, warnings))
	}
	if len(a.events) > 0 {
		b.Raw("events", "["+strings.Join(a.events, ",")+"]")
	}
	if a.err != nil || !r.on(flagQuiet) {
		b.Raw("next_actions", "[")
		for _, action := range actions {
			b.Add(action)
		}
		b.Close(']')
	}
	b.Close('}')
	doc, err := r.present(b, a.kind)
	if err != nil { // the handler has run, so its answer must not be lost
		a.warnings = append(a.warnings, clip(r.mask.Text(fmt.Sprintf("shown as JSON, since %s can't hold it: %v", r.format.Name, err)), 200))
		r.format = nil
		return r.encode(a)
	}
	return doc
}

// actions returns the actions to show, and the cuts with one for those left out.
func (a *answer) actions() ([]string, []shape.Cut) {
	own := len(a.first) + len(a.last)
	kept := min(len(a.suggested), maxActions-own)
	shown := slices.Concat(a.first, a.suggested[:kept], a.last)
	total := len(shown) + len(a.suggested) - kept
	if shown = slices.DeleteFunc(shown, func(action string) bool { return action == "" }); len(shown) < total {
		return shown, append(slices.Clip(a.cuts), shape.Cut{Path: "next_actions", Kept: len(shown), Total: total})
	}
	return shown, a.cuts
}

// data returns a failure's data with the notices, for which it has no other place.
func (a *answer) data(truncated, warnings string) string {
	data, ran := a.body, ""
	if a.handlerRan {
		ran = "true"
	}
	for _, notice := range [...][2]string{{"handler_ran", ran}, {"truncated", truncated}, {"warnings", warnings}} {
		if notice[1] == "" {
			continue
		}
		if data == "" {
			data = "{}"
		} else if data[0] != '{' || jsonw.Member(data, notice[0]) != "" {
			data = `{"detail":` + data + "}"
		}
		data, _ = sjson.SetRaw(data, notice[0], notice[1]) // a fixed, plain key
	}
	return data
}

func encodeCuts(fullOutput string, cuts []shape.Cut) string {
	if len(cuts) == 0 {
		return ""
	}
	b := jsonw.Object()
	b.OptText("full_output", fullOutput)
	b.Raw("cuts", "[")
	for _, cut := range cuts {
		b.Add("{")
		b.Text("path", cut.Path)
		b.Int("kept", int64(cut.Kept))
		b.Int("total", int64(cut.Total))
		b.Close('}')
	}
	b.Close(']')
	return b.End('}')
}
