package agcli

import (
	"fmt"
	"strconv"

	"github.com/agcli-go/agcli/internal/argv"
	"github.com/agcli-go/agcli/internal/schema"
)

// A flag is one of the flags that the framework reserves.
type flag uint8

const (
	noFlag flag = iota
	flagSelect
	flagCompact
	flagQuiet
	flagFull
	flagTimeout
	flagDryRun
	flagNoInput
	flagNoCache
	flagNoColor
	flagStdin // the last that NoReservedFlags switches off
	flagConfirm
	flagYes
	flagJSON
	flagFormat
	flagHelp
	flagVersion // the last that may stand before a command's name
	flagLimit
	flagCursor
	flagSearch
	flagSchema
	flagCount
)

// maxLimit keeps the arithmetic on row counts far from overflow.
const maxLimit = 1_000_000_000

var reserved = [flagCount]struct {
	name, placeholder, help string
	takes                   argv.Takes
	node                    schema.Node
}{
	flagSelect:  {"select", "paths", "Keep only these result fields, as a,b.c", argv.Optional, schema.Node{}},
	flagCompact: {"compact", "", "Drop null and empty members", argv.Boolean, schema.Node{Kind: schema.Boolean}},
	flagQuiet:   {"quiet", "", "Omit next_actions", argv.Boolean, schema.Node{Kind: schema.Boolean}},
	flagFull:    {"full", "", "Lift the output limits", argv.Boolean, schema.Node{Kind: schema.Boolean}},
	flagTimeout: {"timeout", "duration", "Give up after this long, as 30s", argv.Value, schema.Node{Kind: schema.Duration, Min: `"1ns"`}},
	flagDryRun:  {"dry-run", "", "Change nothing; refused where unsupported", argv.Boolean, schema.Node{Kind: schema.Boolean}},
	flagNoInput: {"no-input", "", "Never wait for input", argv.Boolean, schema.Node{Kind: schema.Boolean}},
	flagNoCache: {"no-cache", "", "Bypass caches", argv.Boolean, schema.Node{Kind: schema.Boolean}},
	flagNoColor: {"no-color", "", "No colour", argv.Boolean, schema.Node{Kind: schema.Boolean}},
	flagStdin:   {"stdin", "", "Read standard input", argv.Boolean, schema.Node{Kind: schema.Boolean}},
	flagConfirm: {"confirm", "", "Allow a command that needs confirmation", argv.Boolean, schema.Node{Kind: schema.Boolean}},
	flagYes:     {"yes", "", "With confirm, allow a dangerous command", argv.Boolean, schema.Node{Kind: schema.Boolean}},
	flagJSON:    {"json", "", "Write JSON", argv.Nothing, schema.Node{Kind: schema.Boolean}},
	flagFormat:  {"format", "name", "Output format", argv.Value, schema.Node{}},
	flagHelp:    {"help", "", "Describe a command without running it", argv.Nothing, schema.Node{Kind: schema.Boolean}},
	flagVersion: {"version", "", "Show the version", argv.Nothing, schema.Node{Kind: schema.Boolean}},
	flagLimit:   {"limit", "n", "Rows in a page", argv.Value, schema.Node{Kind: schema.Integer, Min: "1", Max: "1000000000"}},
	flagCursor:  {"cursor", "cursor", "The next_cursor of the page before", argv.Value, schema.Node{}},
	flagSearch:  {"search", "words", "Find commands", argv.Value, schema.Node{}},
	flagSchema:  {"schema", "", "Add the JSON Schemas", argv.Boolean, schema.Node{Kind: schema.Boolean}},
}

// ReservedFlags returns the names of the flags that the framework may add to any
// command. A package that derives flags from another source avoids these names.
func ReservedFlags() []string {
	var names []string
	for f := flagSelect; f < flagVersion; f++ {
		names = append(names, reserved[f].name)
	}
	return names
}

func reservedNamed(name string) flag {
	for f := flagSelect; f < flagCount; f++ {
		if reserved[f].name == name {
			return f
		}
	}
	return noFlag
}

// forHandler reports whether f is a boolean that handlers read. A usage that
// declares such a flag means the same by it.
func (f flag) forHandler() bool { return flagDryRun <= f && f <= flagStdin }

// inJSON reports whether f is also a key of Invoke's arguments.
func (f flag) inJSON() bool {
	switch f {
	case flagSelect, flagFull, flagDryRun, flagConfirm, flagYes, flagLimit, flagCursor:
		return true
	}
	return false
}

// offers reports whether f may be given to the command named so far.
func (r *run) offers(f flag) bool {
	switch f {
	case noFlag:
		return false
	case flagFormat:
		return len(r.app.Formats) > 0
	case flagVersion:
		return len(r.chain) == 1
	case flagLimit:
		return r.paged
	case flagCursor:
		return r.paged || r.helping
	case flagSearch, flagSchema:
		return r.helping
	}
	return f > flagStdin || !r.app.NoReservedFlags
}

// applies reports whether f is worth telling the command's callers about.
func (r *run) applies(f flag) bool {
	safety := r.cmd().Safety
	switch {
	case !r.offers(f) || r.shadowed(f):
		return false
	case f >= flagLimit: // help's own flags are not the command's
		return r.paged && f <= flagCursor
	case r.cmd().Handler == nil:
		return true
	case f == flagConfirm:
		return safety >= Confirm
	case f == flagYes:
		return safety >= Dangerous
	case f == flagDryRun:
		return r.dryRunnable() && (safety != ReadOnly || r.find("dry-run") >= 0)
	}
	return true
}

// shadowed reports whether the command has a parameter of its own by f's name.
func (t *target) shadowed(f flag) bool {
	i := t.find(reserved[f].name)
	return i >= 0 && t.params[i].shared == noFlag
}

func (t *target) dryRunnable() bool {
	i := t.find("dry-run")
	return !t.raw && (t.cmd().Safety == ReadOnly || i >= 0 && t.params[i].shared != noFlag)
}

// A setting is what a call gave for a reserved flag.
type setting struct {
	text string
	set  bool
}

func (r *run) on(f flag) bool { return r.flags[f].text == "true" }

// The IDs of the argv.Flags that run.Flag returns: -f for a reserved flag, and
// else the parameter's index times spellings, plus how it was spelt.
const (
	speltPlain = iota
	speltNegated
	speltStdin
	spellings
)

// Flag implements argv.Scope.
func (r *run) Flag(name string, long bool) (argv.Flag, bool) {
	for i := range r.params {
		p := &r.params[i]
		spelt, takes := speltPlain, argv.Boolean
		switch {
		case long && name == p.Long, !long && name == p.Short:
			if p.Value {
				takes = argv.Value
			}
		case long && p.Negatable && joined(name, "no-", p.Long):
			spelt = speltNegated
		case long && p.stdin() && joined(name, p.Key, "-stdin"):
			spelt, takes = speltStdin, argv.Nothing
		default:
			continue
		}
		if p.shared != noFlag && spelt == speltPlain {
			return argv.Flag{ID: -int(p.shared)}, true
		}
		return argv.Flag{ID: i*spellings + spelt, Takes: takes}, true
	}
	f := noFlag
	if long {
		f = reservedNamed(name)
	} else if name == "h" {
		f = flagHelp
	}
	return argv.Flag{ID: -int(f), Takes: reserved[f].takes}, r.offers(f)
}

// joined reports whether s is a followed by b.
func joined(s, a, b string) bool {
	return len(s) == len(a)+len(b) && s[:len(a)] == a && s[len(a):] == b
}

// label names a parameter as the caller writes it.
func (r *run) label(p *param) string {
	switch {
	case r.surface == MCP:
		return strconv.Quote(p.Key)
	case p.Operand:
		return "<" + p.Key + ">"
	}
	return p.Flag()
}

// flagLabel names a reserved flag as the caller writes it.
func (r *run) flagLabel(f flag) string {
	switch {
	case r.surface != MCP:
		return "--" + reserved[f].name
	case reserved[f].takes == argv.Boolean:
		return fmt.Sprintf("%q: true", reserved[f].name)
	}
	return strconv.Quote(reserved[f].name)
}
