package agcli

import (
	"github.com/agcli-go/agcli/internal/argv"
	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/schema"
	"github.com/agcli-go/agcli/internal/shape"
	"github.com/agcli-go/agcli/internal/spec"
)

// The names of the flags that the framework reserves.
const (
	flagSelect  = "select"
	flagCompact = "compact"
	flagQuiet   = "quiet"
	flagFull    = "full"
	flagTimeout = "timeout"
	flagDryRun  = "dry-run"
	flagNoInput = "no-input"
	flagNoCache = "no-cache"
	flagNoColor = "no-color"
	flagStdin   = "stdin"
	flagConfirm = "confirm"
	flagYes     = "yes"
	flagIfPlan  = "if-plan"
	flagJSON    = "json"
	flagFormat  = "format"
	flagHelp    = "help"
	flagVersion = "version"
	flagLimit   = "limit"
	flagCursor  = "cursor"
	flagWhere   = "where"
	flagSort    = "sort"
	flagCount   = "count"
	flagCountBy = "count-by"
	flagSearch  = "search"
	flagSchema  = "schema"
	flagOutput  = "output"
)

// The facts about a call that decide which reserved flags it takes.
const (
	reservedOn     spec.Traits = 1 << iota // the app does not set NoReservedFlags
	hasFormats                             // the app has formats beside JSON
	atRoot                                 // no command is named yet
	isGroup                                // the command has no handler
	isPaged                                // the command returns a list in pages
	hasRows                                // the command takes a query over its rows
	hasLines                               // the command takes a query over the lines of its log
	varies                                 // the command sets Output.Varies
	hasFile                                // the command returns a File
	needsConfirm                           // its Safety is Confirm or Dangerous
	needsYes                               // its Safety is Dangerous
	hasPlan                                // it has a Plan
	declaresDryRun                         // its usage has [--dry-run]
	asksForHelp                            // the caller has asked for help
)

// maxLimit keeps the arithmetic on row counts far from overflow.
const maxLimit = 1_000_000_000

// reservedFlags defines every reserved flag. Help and actions show them in this
// order, and nothing else depends on it.
var reservedFlags = spec.Table{{
	Name: flagSelect, Placeholder: "<paths>", Help: "Keep only these result fields, as a,b.c",
	Takes: argv.Optional, Node: &schema.Text, Check: shape.CheckPaths, Commas: true,
	AcceptedIf: reservedOn, AdvertisedIf: reservedOn, General: true, InJSON: true,
}, {
	Name: flagCompact, Help: "Drop null and empty members", Node: &schema.Switch,
	AcceptedIf: reservedOn, AdvertisedIf: reservedOn, General: true,
}, {
	Name: flagQuiet, Help: "Omit next_actions", Node: &schema.Switch,
	AcceptedIf: reservedOn, AdvertisedIf: reservedOn, General: true,
}, {
	Name: flagFull, Help: "Lift the output limits", Node: &schema.Switch,
	AcceptedIf: reservedOn, AdvertisedIf: reservedOn, General: true, InJSON: true,
}, {
	Name: flagTimeout, Placeholder: "<duration>", Help: "Give up after this long, as 30s",
	Takes: argv.Value, Node: &schema.Node{Kind: schema.Duration, Min: `"1ns"`},
	AcceptedIf: reservedOn, AdvertisedIf: reservedOn, General: true,
}, {
	// A dry run opens the gate, so each handler must promise for itself to honour it.
	Name: flagDryRun, Help: "Change nothing; refused where unsupported", Node: &schema.Switch,
	AcceptedIf: reservedOn, ListedIf: isGroup | declaresDryRun | hasPlan, General: true, InJSON: true, ForHandler: true, NotInherited: true,
}, {
	Name: flagNoInput, Help: "Never wait for input", Node: &schema.Switch,
	AcceptedIf: reservedOn, General: true, ForHandler: true,
}, {
	Name: flagNoCache, Help: "Bypass caches", Node: &schema.Switch,
	AcceptedIf: reservedOn, General: true, ForHandler: true,
}, {
	Name: flagNoColor, Help: "No colour", Node: &schema.Switch,
	AcceptedIf: reservedOn, General: true, ForHandler: true,
}, {
	Name: flagStdin, Help: "Read standard input", Node: &schema.Switch,
	AcceptedIf: reservedOn, General: true, ForHandler: true,
}, {
	Name: flagConfirm, Help: "Allow a command that needs confirmation", Node: &schema.Switch,
	ListedIf: isGroup | needsConfirm, AdvertisedIf: needsConfirm, General: true, InJSON: true,
}, {
	Name: flagYes, Help: "With confirm, allow a dangerous command", Node: &schema.Switch,
	ListedIf: isGroup | needsYes, AdvertisedIf: needsYes, General: true, InJSON: true,
}, {
	Name: flagIfPlan, Placeholder: "<digest>", Help: "Run only if the plan still has this digest, which the confirming action gives",
	Takes: argv.Value, Node: &schema.Text, Opaque: true,
	AcceptedIf: isGroup | hasPlan | needsConfirm | declaresDryRun, ListedIf: hasPlan, General: true, InJSON: true,
}, {
	Name: flagJSON, Help: "Write JSON", Takes: argv.Nothing, Node: &schema.Switch,
	AdvertisedIf: hasFormats, General: true,
}, {
	Name: flagFormat, Placeholder: "<name>", Help: "Output format", Takes: argv.Value, Node: &schema.Text,
	AcceptedIf: hasFormats, AdvertisedIf: hasFormats, General: true,
}, {
	Name: flagHelp, Short: "h", Help: "Describe a command without running it", Takes: argv.Nothing, Node: &schema.Switch,
	General: true, Redirects: true,
}, {
	Name: flagVersion, Help: "Show the version", Takes: argv.Nothing, Node: &schema.Switch,
	AcceptedIf: atRoot, Redirects: true,
}, {
	Name: flagWhere, Placeholder: "<field><op><value>",
	Help:  "Keep what matches, as in 'size>10'; repeat for and. Ops: = != > >= < <= ~ (contains, in any case) !~. An array matches if an element does",
	Takes: argv.Value, Node: &schema.Text, Repeated: true, Check: checkCondition,
	AcceptedIf: hasRows | hasLines, AdvertisedIf: hasRows | hasLines, InJSON: true,
}, {
	Name: flagSort, Placeholder: "<field>[:desc]", Help: "Order the rows by field or field:desc",
	Takes: argv.Value, Node: &schema.Text, Repeated: true, Check: checkOrders, NamesFields: true,
	AcceptedIf: hasRows, AdvertisedIf: hasRows, InJSON: true,
}, {
	Name: flagCount, Help: "Give only the number of matches", Node: &schema.Switch,
	AcceptedIf: hasRows | hasLines, AdvertisedIf: hasRows | hasLines, InJSON: true,
}, {
	Name: flagCountBy, Placeholder: "<field>", Help: "Count the matches for each value of a field, largest first",
	Takes: argv.Value, Node: &schema.Text, Check: checkField,
	AcceptedIf: hasRows | hasLines, AdvertisedIf: hasRows | hasLines, InJSON: true,
}, {
	Name: flagLimit, Placeholder: "<n>", Help: "Rows in a page",
	Takes: argv.Value, Node: &schema.Node{Kind: schema.Integer, Min: "1", Max: "1000000000"},
	AcceptedIf: isPaged | varies, InJSON: true,
}, {
	Name: flagCursor, Placeholder: "<cursor>", Help: "The next_cursor of the page before",
	Takes: argv.Value, Node: &schema.Text, Opaque: true,
	AcceptedIf: isPaged | asksForHelp, InJSON: true,
}, {
	// It is no JSON argument: a remote caller must not choose a path on this machine.
	Name: flagOutput, Short: "o", Placeholder: "<path>", Help: "Save the file here, or - for standard output; replacing a file needs --confirm",
	Takes: argv.Value, Node: &schema.Text, Check: checkOutputPath,
	AcceptedIf: hasFile, AdvertisedIf: hasFile,
}, {
	Name: flagSearch, Placeholder: "<words>", Help: "Find commands", Takes: argv.Value, Node: &schema.Text,
	AcceptedIf: asksForHelp,
}, {
	Name: flagSchema, Help: "Add the JSON Schemas", Node: &schema.Switch,
	AcceptedIf: asksForHelp,
}}

// ReservedFlags returns the names of the flags that the framework may add to any
// command. A package that derives flags from another source avoids these names.
func ReservedFlags() []string {
	var names []string
	for _, f := range reservedFlags {
		if f.General {
			names = append(names, f.Name)
		}
	}
	return names
}

// traitsOf returns the traits that a command has without regard to its usage.
func (a *App) traitsOf(cmd *Command) spec.Traits {
	var traits spec.Traits
	add := func(trait spec.Traits, holds bool) {
		if holds {
			traits |= trait
		}
	}
	paged, log := cmd.resultShape()
	add(reservedOn, !a.NoReservedFlags)
	add(hasFormats, len(a.Formats) > 0)
	add(isGroup, cmd.Handler == nil)
	add(isPaged, paged)
	varied := cmd.Output != nil && cmd.Output.Varies
	add(varies, varied)
	add(hasRows, (paged || varied) && !a.NoReservedFlags)
	add(hasLines, log && !a.NoReservedFlags)
	add(hasFile, cmd.returnsFile())
	add(hasPlan, cmd.Plan != nil)
	add(needsConfirm, cmd.Safety >= Confirm)
	add(needsYes, cmd.Safety >= Dangerous)
	return traits
}

// traitsBelow returns the traits that any of the commands or their descendants has.
// What is not loaded or completed yet may have any.
func (a *App) traitsBelow(commands []*Command, visited map[*Command]bool) spec.Traits {
	var traits spec.Traits
	for _, cmd := range commands {
		if cmd == nil || visited[cmd] || !cmd.Only.admits(CLI) {
			continue
		}
		traits |= a.traitsOf(cmd)
		if _, isLazy := cmd.Handler.(Lazy); isLazy || cmd.Load != nil {
			traits |= a.traitsOf(&Command{Safety: Dangerous, Paged: true})
		}
		if len(cmd.Commands) > 0 {
			visited[cmd] = true
			traits |= a.traitsBelow(cmd.Commands, visited)
		}
	}
	return traits
}

// AgentFlags returns the reserved flags that are worth telling a new caller about,
// given the app's commands. The app's own listing names the same.
func (a *App) AgentFlags() []Input {
	root, _ := a.root() // Even a broken root can be described.
	traits := a.traitsOf(root.command()) | a.traitsBelow(a.Commands, map[*Command]bool{})
	var inputs []Input
	for i := range reservedFlags {
		if f := &reservedFlags[i]; f.AdvertisedIf&traits != 0 && !root.params.Shadowed(f.Name) {
			inputs = append(inputs, root.describeFlag(f))
		}
	}
	return inputs
}

// scope returns what a call of the command may be given.
func (t *target) scope() spec.Scope {
	traits := t.traits
	if t.isRoot() {
		traits |= atRoot
	}
	if t.declaresDryRun() {
		traits |= declaresDryRun
	}
	if traits&hasFile != 0 && t.params.Shadowed(flagOutput) { // No action could spell out what -o had meant.
		traits &^= hasFile
	}
	return spec.Scope{Set: t.params, Table: reservedFlags, Traits: traits, Raw: t.raw}
}

// scope returns what the call may be given, which is more once it asks for help.
func (inv *invocation) scope() spec.Scope {
	scope := inv.target.scope()
	if inv.askedForHelp {
		scope.Traits |= asksForHelp
		scope.Raw = false
	}
	return scope
}

// declaresDryRun reports whether the command's own usage promises a dry run.
func (t *target) declaresDryRun() bool {
	p := t.params.Find(flagDryRun)
	return p != nil && p.Shared != nil
}

// honoursDryRun reports whether the command changes nothing under --dry-run.
func (t *target) honoursDryRun() bool {
	return t.declaresDryRun() || t.traits&hasPlan != 0 || t.command().Safety == ReadOnly && !t.raw
}

// isDryRun reports whether nothing will be changed, given the call as middleware has left it.
func (inv *invocation) isDryRun(c *Call) bool {
	asked := inv.args.On(flagDryRun)
	toldToHandler := inv.declaresDryRun() && jsonw.Member(string(c.Args), flagDryRun) == "true"
	if inv.traits&hasPlan != 0 { // The handler is not asked.
		return asked || toldToHandler
	}
	return asked && toldToHandler
}
