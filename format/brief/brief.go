// Package brief presents answers for a model to read, in few tokens.
//
// Add it to an app's Formats, and callers choose it with --format brief. An app can
// also make it the default, since --json always gives the envelope:
//
//	Formats:       []agcli.Format{brief.Format()},
//	DefaultFormat: "brief",
//
// A success is its notices, its result and a "next:" line for each action. A failure
// is its code, message, fix and data. Help is a line for each command. Rows are a
// table that names each column once:
//
//	items[2 of 600]{id,name,labels.team}:
//	  1,api,web
//	  2,"db, primary",-
//
// Keys and values are quoted as in TOON, and so is a key such as "next" or "warning",
// so that no data can pass for a row, a notice or an action.
//
// The layout is not for programs to parse, and may change.
package brief

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/quote"
)

// Format returns the format named "brief".
func Format() agcli.Format {
	return agcli.Format{
		Name: "brief",
		Encode: func(doc json.RawMessage, d agcli.Display) ([]byte, error) {
			return render(doc, d.Kind), nil
		},
	}
}

// ownLabels start the lines that the format itself writes, or could be taken for
// one that does. Data that has such a key, in any letter case, has it in quotes.
var ownLabels = []string{
	"error", "fix", "next", "next_actions", "notice", "result", "retry", "truncated", "warning", "warnings",
}

// render takes the members that it knows out of the envelope. Any other is a notice.
func render(doc []byte, kind string) []byte {
	var p page
	envelope := objectOf(gjson.ParseBytes(doc))
	echo := envelope.take("command").Str
	envelope.drop("ok", "timestamp", "exit_code", "schema_version")
	actions := envelope.take("next_actions").Array()
	result := envelope.take("result")
	data := envelope.take("data")

	p.failure(envelope)
	p.notices(envelope)
	if data.Exists() {
		p.value("data", data, 0)
	}
	switch {
	case !result.Exists():
	case objectOf(result).isEmpty():
		p.value("result", result, 0)
	case kind == "list":
		actions = p.list(objectOf(result), actions, echo)
	case kind == "log":
		p.log(objectOf(result))
	case kind == "count":
		p.count(objectOf(result))
	case kind == "help":
		p.help(objectOf(result), actions)
	default:
		p.members(objectOf(result), 0)
	}
	for _, action := range actions {
		p.action(objectOf(action))
	}
	if len(p.out) == 0 {
		p.line(0, "result: {}")
	}
	return p.out
}

func (p *page) failure(envelope *object) {
	failure := envelope.take("error")
	if !failure.Exists() {
		return
	}
	e := objectOf(failure)
	p.line(0, "error: "+prose(e.take("code").Str)+" "+prose(e.take("message").Str))
	if fix := envelope.take("fix").Str; fix != "" {
		p.line(0, "fix: "+prose(fix))
	}
	retryable := e.take("retryable").Bool()
	if wait := e.take("retry_after_ms"); wait.Exists() {
		p.line(0, "retry: after "+inline(wait)+" ms")
	} else if retryable {
		p.line(0, "retry: may succeed")
	}
	envelope.members = append(envelope.members, e.members...)
}

// notices writes all that is left of the envelope.
func (p *page) notices(envelope *object) {
	if envelope.take("dry_run").Bool() {
		p.line(0, "notice: dry run, nothing was changed")
	}
	if cuts := envelope.take("truncated"); cuts.Exists() {
		p.value("truncated", cuts, 0)
	}
	for _, warning := range slices.Concat(envelope.take("select_warning").Array(), envelope.take("warnings").Array()) {
		p.line(0, "warning: "+prose(warning.String()))
	}
	if !envelope.isEmpty() {
		p.line(0, "notice:")
		p.members(envelope, 1)
	}
}

// action writes a line that a shell can run as it is: all but the command is a comment.
func (p *page) action(action *object) {
	command := quote.Command(action.take("command").Str)
	action.drop("argv", "rel")
	notes := []string{prose(action.take("description").Str)}
	for _, m := range objectOf(action.take("params")).members {
		param := objectOf(m.value)
		param.drop("required") // Every placeholder is.
		if about := param.describe(); about != "" {
			notes = append(notes, "<"+prose(m.key.Str)+"> "+about)
		}
	}
	p.line(0, "next: "+commented(command, append(notes, action.notes()...)))
}

// commented returns text followed by the notes that are not empty, as a shell's comment.
func commented(text string, notes []string) string {
	if comment := joinNotes(notes); comment != "" {
		return text + " # " + comment
	}
	return text
}

func joinNotes(notes []string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}

// extent says how many of a total are shown. A total that does not exist is unknown.
func extent(shown int, total gjson.Result, more bool) string {
	n := strconv.Itoa(shown)
	switch {
	case total.Int() > int64(shown):
		return n + " of " + total.Raw
	case more:
		return n + " of more"
	}
	return n
}
