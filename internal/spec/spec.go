// Package spec says which parameters a command has. It joins their syntax, from
// the usage string, with their meaning, from the handler's struct or from what
// the author declared, and adds the flags that the command inherits.
package spec

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/schema"
	"github.com/agcli-go/agcli/internal/secret"
	"github.com/agcli-go/agcli/internal/usage"
)

// A Param is one flag or operand of a command.
type Param struct {
	usage.Param
	Node     *schema.Node
	Meta     *schema.Meta
	Complete func(ctx context.Context, prefix string) []string
	Secret   bool

	// Level says which command on the way from the app declares it. The app is 0.
	Level int
	// Place is its index in that level's usage, or -1 if the usage omits it.
	Place int
	// Shared is the reserved flag that it declares again with the same meaning,
	// as [--dry-run] does, or nil.
	Shared *Reserved
}

// Implicit reports whether the parameter is a typed handler's field that the usage omits.
func (p *Param) Implicit() bool { return p.Place < 0 }

// ReadsStdin reports whether the parameter also has the flag --<key>-stdin.
func (p *Param) ReadsStdin() bool { return p.Secret || p.Meta.Stdin }

// Help returns the parameter's description.
func (p *Param) Help() string {
	if p.Meta.Help == "" && p.Shared != nil {
		return p.Shared.Help
	}
	return p.Meta.Help
}

// ShownDefault returns the default as JSON that is safe to show, or "".
func (p *Param) ShownDefault() string {
	if p.Meta.Default == "" {
		return ""
	}
	var reader schema.Reader
	value := reader.Text(p.Node, p.Meta.Default, p.ValuePlace())
	if slices.ContainsFunc(reader.Texts, func(v secret.Value) bool { return v.Secret }) {
		return jsonw.String(secret.Redacted)
	}
	var mask secret.Mask
	mask.AddArguments(reader.Texts)
	return secret.RepeatedJSON(value, mask.Repeated)
}

// ValuePlace returns where the parameter's value stands, for a [schema.Reader].
func (p *Param) ValuePlace() schema.Place {
	return schema.Place{Name: p.Key, Secret: p.Secret, Public: p.Meta.NotSecret}
}

// Spellings returns the ways to type a flag, such as --lines and -n. An operand has none.
func (p *Param) Spellings() []string {
	var spellings []string
	if p.Long != "" {
		spellings = append(spellings, "--"+p.Long)
	}
	if p.Negatable {
		spellings = append(spellings, "--no-"+p.Long)
	}
	if p.Short != "" {
		spellings = append(spellings, "-"+p.Short)
	}
	return spellings
}

// A Set is the parameters of one command. It is not changed once built, and the
// zero Set is what the app itself inherits: nothing.
type Set struct {
	// Params has the inherited flags first. No two have the same key.
	Params []Param
	// Usages has one usage for each level, from the app down to the command.
	Usages []usage.Usage
	// Standalone says that the command requires none of the flags that it inherits.
	Standalone bool
}

// Level returns the level of the command itself.
func (s *Set) Level() int { return len(s.Usages) - 1 }

// Find returns the parameter with the given key, or nil.
func (s *Set) Find(key string) *Param {
	for i := range s.Params {
		if s.Params[i].Key == key {
			return &s.Params[i]
		}
	}
	return nil
}

// At returns the parameter at a place of a level's usage, or nil if the command
// does not inherit it.
func (s *Set) At(level, place int) *Param {
	for i := range s.Params {
		if p := &s.Params[i]; p.Level == level && p.Place == place {
			return p
		}
	}
	return nil
}

// Enforces reports whether a level's usage can make the command require a parameter.
func (s *Set) Enforces(level int) bool { return !s.Standalone || level == s.Level() }

// Requires reports whether every call needs a value for p.
func (s *Set) Requires(p *Param) bool { return p.Required && s.Enforces(p.Level) }

// HasOperands reports whether the command takes any operand.
func (s *Set) HasOperands() bool {
	return slices.ContainsFunc(s.Params, func(p Param) bool { return p.Operand })
}

// HasSecrets reports whether any parameter is secret.
func (s *Set) HasSecrets() bool {
	return slices.ContainsFunc(s.Params, func(p Param) bool { return p.Secret })
}

// ImplicitUsage returns the syntax of the flags that the command's usage omits.
func (s *Set) ImplicitUsage() []string {
	var elements []string
	for i := range s.Params {
		p := &s.Params[i]
		if !p.Implicit() {
			continue
		}
		element := p.Flag()
		if p.Value {
			scalar := p.Node.Scalar()
			element += " <" + cmp.Or(strings.Join(scalar.ChoiceTexts(), "|"), scalar.Kind.String()) + ">"
		}
		element = "[" + element + "]"
		if p.Repeated {
			element += "..."
		}
		elements = append(elements, element)
	}
	return elements
}
