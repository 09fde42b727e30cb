package agcli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/schema"
	"github.com/agcli-go/agcli/internal/secret"
	"github.com/agcli-go/agcli/internal/usage"
)

// An Operation describes a command to the surfaces that are built on an app. It
// depends on nothing but the command tree.
type Operation struct {
	// Op is the command's path, such as "release rollback".
	Op string `json:"op"`
	// Summary, Details and Aliases are the command's.
	Summary string   `json:"summary,omitempty"`
	Details string   `json:"details,omitempty"`
	Aliases []string `json:"aliases,omitempty"`
	// Usage and Examples are whole lines, from the app's name on.
	Usage    string   `json:"usage"`
	Examples []string `json:"examples,omitempty"`

	// Group is set for a command without a handler.
	Group bool `json:"group,omitempty"`
	// Safety and the rest say how the command behaves. A read-only command is
	// Idempotent, and DryRun is set for one that declares --dry-run.
	Safety     Safety  `json:"safety"`
	Idempotent bool    `json:"idempotent,omitempty"`
	DryRun     bool    `json:"dry_run,omitempty"`
	Raw        bool    `json:"raw,omitempty"`
	Stream     bool    `json:"stream,omitempty"`
	Paged      bool    `json:"paged,omitempty"`
	Only       Surface `json:"only,omitempty"`

	// Inputs are the parameters, the inherited ones first and operands in order.
	Inputs []Input `json:"inputs,omitempty"`
	// InputSchema is the JSON Schema of [Request].Args. OutputSchema is that of the
	// result, if the handler's type tells; it requires no member, so that it also
	// admits most projections. A group has neither.
	InputSchema  json.RawMessage `json:"input_schema,omitempty"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`

	// Error says why the command can't be used: a bad definition or a failed Load.
	Error string `json:"error,omitempty"`

	// Reserved lists the framework's flags that apply to the command.
	Reserved []Input `json:"-"`
	// Commands are the children, loaded ones included. They must not be changed.
	Commands []*Command `json:"-"`
}

// An Input describes one flag or operand.
type Input struct {
	// Name is the key in the arguments.
	Name string `json:"name"`
	// Flags are its spellings, such as --lines and -n. An operand has none.
	Flags []string `json:"flags,omitempty"`
	// Type is as in [Param]; for a Repeated input it is that of each value.
	Type string `json:"type"`
	// Switch is set for a flag that takes no value.
	Switch   bool `json:"switch,omitempty"`
	Required bool `json:"required,omitempty"`
	Repeated bool `json:"repeated,omitempty"`
	// Inherited is set for a flag of a group or of the app.
	Inherited bool `json:"inherited,omitempty"`
	Secret    bool `json:"secret,omitempty"`
	// Stdin is set if --<name>-stdin reads it.
	Stdin bool `json:"stdin,omitempty"`
	// Default is JSON, and masked for a secret. The rest are as in [Param].
	Default  json.RawMessage                                   `json:"default,omitempty"`
	Choices  []string                                          `json:"choices,omitempty"`
	Min      string                                            `json:"min,omitempty"`
	Max      string                                            `json:"max,omitempty"`
	Env      string                                            `json:"env,omitempty"`
	Help     string                                            `json:"description,omitempty"`
	Complete func(ctx context.Context, prefix string) []string `json:"-"`
}

// Catalog describes every command and group, sorted by path. It runs each Load,
// and no handler.
func (a *App) Catalog(ctx context.Context) []Operation {
	var ops []Operation
	a.newRun(0, IO{}).walkAll(ctx, func(r *run, err *Error) {
		if len(r.chain) > 1 || err != nil {
			ops = append(ops, r.operation(err))
		}
	})
	slices.SortStableFunc(ops, func(a, b Operation) int { return cmp.Compare(a.Op, b.Op) })
	return ops
}

// Describe describes one command, named as a caller may name it, at the cost of
// that command alone. The empty path is the app. The error is an [*Error].
func (a *App) Describe(ctx context.Context, op string) (Operation, error) {
	r := a.newRun(0, IO{})
	if err := r.route(ctx, op); err != nil {
		return Operation{}, err
	}
	return r.operation(nil), nil
}

// walkAll visits the root and every command.
func (r *run) walkAll(ctx context.Context, visit func(*run, *Error)) {
	err := r.start()
	if visit(r, err); err == nil {
		r.walk(ctx, visit)
	}
}

// walk visits the commands below r, each with the error that makes it unusable.
func (r *run) walk(ctx context.Context, visit func(*run, *Error)) {
	for _, cmd := range r.visible() {
		child, err := r.peek(cmd)
		if err == nil {
			err = child.load(ctx)
		}
		if visit(child, err); err == nil {
			child.walk(ctx, visit)
		}
	}
}

// peek returns a run at r's child cmd, without loading.
func (r *run) peek(cmd *Command) (*run, *Error) {
	child := &run{target: r.fork(), surface: r.surface, io: r.io, proc: r.proc}
	if slices.ContainsFunc(r.chain, func(at level) bool { return at.cmd == cmd }) {
		_ = child.enter(cmd) // for its name
		return child, BadDefinition("command %q contains itself", child.op)
	}
	return child, child.enter(cmd)
}

func (r *run) operation(broken *Error) Operation {
	cmd := r.cmd()
	op := Operation{
		Op: r.op, Summary: cmd.Summary, Details: cmd.Details, Aliases: cmd.Aliases,
		Usage: r.usageLine(), Examples: r.examples(), Group: cmd.Handler == nil,
		Safety: cmd.Safety, Idempotent: cmd.Idempotent || cmd.Safety == ReadOnly,
		Raw: r.raw, Stream: cmd.Stream, Paged: r.paged, Only: r.only,
	}
	if broken != nil {
		op.Error = secret.URLs(broken.Error())
		return op
	}
	op.Inputs, op.Commands = r.describeInputs(), r.children
	for f := flagSelect; f < flagCount; f++ {
		if r.applies(f) && r.find(reserved[f].name) < 0 {
			op.Reserved = append(op.Reserved, r.describeFlag(f))
		}
	}
	if !op.Group {
		op.DryRun = r.applies(flagDryRun)
		op.InputSchema, op.OutputSchema = r.inputSchema(), r.outputSchema()
	}
	return op
}

// usageLine returns the command's whole usage, with the flags that it gets
// without writing them, but not the app's.
func (t *target) usageLine() string {
	cmd := t.cmd()
	_, rest := usage.Split(cmd.Usage)
	words := append([]string{t.path()}, strings.Fields(cmd.Usage[rest:])...)
	for i := range t.params {
		if p := &t.params[i]; p.implicit {
			word := "[" + p.Flag() + "]"
			if scalar := p.node.Scalar(); p.Value {
				word = "[" + p.Flag() + " <" + cmp.Or(strings.Join(scalar.ChoiceTexts(), "|"), scalar.Kind.String()) + ">]"
			}
			if p.Repeated {
				word += "..."
			}
			words = append(words, word)
		}
	}
	for _, at := range t.chain[min(1, len(t.chain)-1) : len(t.chain)-1] {
		if _, rest := usage.Split(at.cmd.Usage); at.cmd.Handler == nil && !t.raw && !cmd.Standalone {
			words = append(words, slices.DeleteFunc(strings.Fields(at.cmd.Usage[rest:]), func(w string) bool {
				return w == "<command>" || w == "<subcommand>"
			})...)
		}
	}
	switch {
	case t.paged:
		words = append(words, "[--limit <n>] [--cursor <cursor>]")
	case cmd.Handler == nil && !strings.Contains(cmd.Usage, "command>"):
		words = append(words, "<command>")
	}
	return strings.Join(words, " ")
}

func (t *target) examples() (lines []string) {
	parent := strings.TrimSuffix(t.path(), t.cmd().Name())
	for _, example := range t.cmd().Examples {
		lines = append(lines, parent+strings.TrimSpace(example))
	}
	return lines
}

func (r *run) describeInputs() (inputs []Input) {
	for i := range r.params {
		p := &r.params[i]
		if p.gap() {
			continue
		}
		node := p.node
		if p.Repeated {
			node = node.Elem
		}
		in := Input{
			Name: p.Key, Type: node.Kind.String(), Switch: !p.Value, Required: r.requires(i), Repeated: p.Repeated,
			Inherited: i < r.chain[len(r.chain)-1].base, Secret: p.secret, Stdin: p.stdin(),
			Default: p.shownDefault(), Choices: node.ChoiceTexts(), Min: jsonw.Text(node.Min), Max: jsonw.Text(node.Max),
			Env: p.meta.Env, Help: cmp.Or(p.meta.Help, reserved[p.shared].help), Complete: p.complete,
		}
		if p.Long != "" {
			in.Flags = append(in.Flags, "--"+p.Long)
		}
		if p.Negatable {
			in.Flags = append(in.Flags, "--no-"+p.Long)
		}
		if p.Short != "" {
			in.Flags = append(in.Flags, "-"+p.Short)
		}
		inputs = append(inputs, in)
	}
	if r.raw {
		inputs = append(inputs, Input{Name: rawKey, Type: "string", Repeated: true, Help: "The words after the command's name"})
	}
	return inputs
}

func (t *target) requires(i int) bool { return t.params[i].Required && i >= t.governing()[0].base }

func (r *run) describeFlag(f flag) Input {
	d := &reserved[f]
	in := Input{Name: d.name, Flags: []string{"--" + d.name}, Type: d.node.Kind.String(), Switch: d.placeholder == "", Help: d.help}
	if f == flagFormat {
		in.Choices = r.app.formatNames()
	}
	return in
}

// shownDefault returns the default as JSON that is safe to show, or nil.
func (p *param) shownDefault() json.RawMessage {
	if p.meta.Default == "" {
		return nil
	}
	var reader schema.Reader
	raw := reader.Text(p.node, p.meta.Default, schema.Place{Secret: p.secret})
	if len(reader.Secrets) > 0 {
		raw = jsonw.String(secret.Redacted)
	}
	return json.RawMessage(secret.JSON(raw, secret.URLs))
}

func (r *run) inputSchema() json.RawMessage {
	b := jsonw.Buffer(`{"type":"object","properties":{`)
	var required []string
	for i := range r.params {
		p := &r.params[i]
		if p.gap() {
			continue
		}
		def := string(p.shownDefault())
		if strings.Contains(def, secret.Redacted) {
			def = ""
		}
		b.Raw(p.Key, p.node.JSON(r.schemaHelp(i), def, false))
		if r.requires(i) && p.meta.Env == "" {
			required = append(required, p.Key)
		}
	}
	if r.raw {
		b.Raw(rawKey, stringsNode.JSON("The words after the command's name", "", false))
		b.Raw("stdin", stringNode.JSON("Standard input", "", false))
	}
	for f := flagSelect; f < flagCount; f++ {
		if d := &reserved[f]; f.inJSON() && r.applies(f) && r.find(d.name) < 0 {
			b.Raw(d.name, d.node.JSON(d.help, "", false))
		}
	}
	if b.Close('}'); len(required) > 0 {
		b.Raw("required", jsonw.Strings(required))
	}
	b.Bool("additionalProperties", false)
	return json.RawMessage(b.End('}'))
}

// schemaHelp describes a parameter, with the rules that a portable schema can't state.
func (r *run) schemaHelp(i int) string {
	p := &r.params[i]
	help := cmp.Or(p.meta.Help, reserved[p.shared].help)
	for _, at := range r.chain {
		if j := i - at.base; 0 <= j && j < len(at.usage.Params) {
			help = strings.TrimSpace(help + " " + at.usage.Relations(j))
		}
	}
	return help
}

func (r *run) outputSchema() json.RawMessage {
	const list = `,"count":{"type":"integer"},"total":{"type":"integer"},"truncated":{"type":"boolean"},` +
		`"next_cursor":{"type":"string"},"fields":{"type":"array","items":{"type":"string"}},"guidance":{"type":"string"}}}`
	if r.raw {
		return json.RawMessage(`{"type":"object","properties":{"stdout":{"type":"string"},"stderr":{"type":"string"},"exit_code":{"type":"integer"}}}`)
	}
	node := &schema.Node{Kind: schema.Any}
	if r.sig != nil {
		if typed, err := r.sig.output(); err == nil { // audit reports the error
			node = typed
		}
	}
	switch {
	case node.Kind == schema.Array: // a nil slice is []
		node = &schema.Node{Kind: schema.Array, Elem: node.Elem}
	case r.paged:
		node = &schema.Node{Kind: schema.Array}
	case node.Kind == schema.Any && !node.Nullable:
		return nil
	}
	doc := node.JSON("", "", true)
	if r.paged {
		doc = `{"type":"object","properties":{"items":` + doc + list
	}
	return json.RawMessage(doc)
}
