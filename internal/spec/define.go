package spec

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agcli-go/agcli/internal/schema"
	"github.com/agcli-go/agcli/internal/usage"
)

// Declared is the meaning that an author gives one parameter. It has the fields
// of agcli.Param, which converts to it.
type Declared struct {
	Help              string
	Type              string
	Default           string
	Choices           []string
	Min, Max          string
	Env               string
	Secret, NotSecret bool
	Stdin             bool
	Schema            json.RawMessage
	Complete          func(ctx context.Context, prefix string) []string
}

// A Definition is what an author wrote about the parameters of one command.
type Definition struct {
	// Usage is parsed from the offset Start on.
	Usage string
	Start int
	// Declared gives meaning by key, unless the handler is Typed. Then Fields do.
	Declared map[string]Declared
	Typed    bool
	Fields   []schema.Field
	// HasHandler is false for a group.
	HasHandler bool
	Reserved   Table
}

// Inherit returns the set of a child of s's command that declares nothing itself.
// Operands and implicit flags belong to their own command and are left out.
func (s *Set) Inherit(standalone bool) *Set {
	staysBehind := func(p Param) bool {
		return p.Operand || p.Implicit() || p.Shared != nil && p.Shared.NotInherited
	}
	params := s.Params
	if slices.ContainsFunc(params, staysBehind) {
		params = slices.DeleteFunc(slices.Clone(params), staysBehind)
	}
	return &Set{Params: params, Usages: append(slices.Clip(s.Usages), usage.Usage{}), Standalone: standalone}
}

// Define adds a command's own parameters to the set that [Set.Inherit] has just
// returned for it. If the declarations disagree, it leaves the set as it was.
func (s *Set) Define(d *Definition) error {
	parsed, err := usage.Parse(d.Usage, d.Start)
	if err != nil {
		return err
	}
	// The parent and the siblings share the inherited parameters, so they are copied.
	defined := *s
	defined.Params = append(make([]Param, 0, len(s.Params)+max(len(parsed.Params), len(d.Fields))), s.Params...)

	for place, syntax := range parsed.Params {
		p := Param{Param: syntax, Level: s.Level(), Place: place}
		if err := d.assignMeaning(&p); err != nil {
			return fmt.Errorf("column %d: %q: %w", p.Column, p.Key, err)
		}
		onlySaysWhatFollows := s.Level() > 0 && (p.Key == "command" || p.Key == "subcommand") // as in "db <command>"
		switch {
		case !p.Operand || d.HasHandler:
			defined.Params = append(defined.Params, p)
		case !onlySaysWhatFollows:
			return fmt.Errorf("column %d: only a command with a handler takes operands", p.Column)
		}
	}
	for i := range d.Fields {
		if err := defined.addField(&d.Fields[i], d); err != nil {
			return err
		}
	}
	if err := defined.checkNames(len(s.Params)); err != nil {
		return err
	}
	if err := defined.checkDeclared(d.Declared); err != nil {
		return err
	}
	hasDefault := func(place int) bool {
		p := defined.At(s.Level(), place)
		return p != nil && p.Meta.Default != ""
	}
	if a, b, found := parsed.Rivals(hasDefault); found {
		return fmt.Errorf("%s and %s exclude each other, but both have a default", a.Flag(), b.Flag())
	}
	s.Params = defined.Params
	s.Usages[s.Level()] = parsed
	return nil
}

// noMeta is shared by all the parameters about which nothing is declared.
var noMeta schema.Meta

// assignMeaning sets the type and the rules of a parameter of the usage.
func (d *Definition) assignMeaning(p *Param) error {
	declared, isDeclared := d.Declared[p.Key]
	p.Complete = declared.Complete
	p.Meta = &noMeta
	switch {
	case !p.Value:
		p.Node = &schema.Switch
	case p.Repeated:
		p.Node = &schema.Strings
	default:
		p.Node = &schema.Text
	}
	p.Shared = d.sharedFlag(p)

	var err error
	if d.Typed {
		err = p.takeField(d.Fields)
	} else if isDeclared {
		err = p.takeDeclared(&declared)
	}
	if err == nil {
		err = p.takeUsageChoices()
	}
	switch {
	case err != nil:
		return err
	case !p.Value && p.Node.Kind != schema.Boolean:
		return fmt.Errorf("the usage gives it no value, but its type is %s", p.Node.Kind)
	case p.Repeated && p.Node.Scalar() == p.Node:
		return errors.New("the usage repeats it, but its type is no list")
	case p.Required && p.Meta.Default != "":
		return errors.New("it is required, but has a default")
	}
	p.Secret = schema.IsSecret(p.Key, p.Node, p.Meta)
	return nil
}

// sharedFlag returns the reserved switch that p declares again, or nil.
func (d *Definition) sharedFlag(p *Param) *Reserved {
	if p.Value {
		return nil
	}
	if f := d.Reserved.Named(p.Long); f != nil && f.ForHandler {
		return f
	}
	return nil
}

// takeField takes p's meaning from the field that has its name.
func (p *Param) takeField(fields []schema.Field) error {
	for i := range fields {
		f := &fields[i]
		if f.Name != p.Key {
			continue
		}
		if !p.Repeated && f.Node.Kind == schema.Array && f.Node.Elem.Kind < schema.Array {
			return fmt.Errorf("field %s is a list, but the usage doesn't repeat it with ...", f.GoName) //nolint:revive,staticcheck // the dots are syntax
		}
		p.Node = f.Node
		p.Meta = &f.Meta
		return nil
	}
	if p.Shared != nil { // The handler reads it from the call.
		return nil
	}
	return errors.New("the handler's input has no such field")
}

// takeDeclared takes p's meaning from what the author declared for it.
func (p *Param) takeDeclared(d *Declared) (err error) {
	p.Meta = &schema.Meta{
		Help: d.Help, Default: d.Default, Min: d.Min, Max: d.Max, Env: d.Env,
		Choices: d.Choices, Secret: d.Secret, NotSecret: d.NotSecret, Stdin: d.Stdin,
	}
	node := &schema.Node{Kind: p.Node.Scalar().Kind}
	if d.Type != "" {
		node.Kind, err = schema.ParseKind(d.Type)
		if err != nil {
			return err
		}
	}
	if p.Repeated {
		node = &schema.Node{Kind: schema.Array, Elem: node}
	}
	if d.Schema != nil {
		node.Given, err = schema.Compact(string(d.Schema))
		if err != nil || node.Given[0] != '{' {
			return errors.New("its Schema is not a JSON object of at most 64 levels")
		}
	}
	p.Node, err = node.Constrain(p.Meta)
	return err
}

// takeUsageChoices limits p to the choices that its usage lists, as in <a|b>.
func (p *Param) takeUsageChoices() (err error) {
	switch {
	case len(p.Choices) == 0:
	case len(p.Meta.Choices) == 0:
		p.Node, err = p.Node.Constrain(&schema.Meta{Choices: p.Choices, Default: p.Meta.Default})
	case !slices.Equal(p.Meta.Choices, p.Choices):
		err = errors.New("its choices are declared twice, and differ")
	}
	return err
}

// addField makes sure that a typed handler's field has a parameter. One that no
// usage names becomes an optional flag.
func (s *Set) addField(f *schema.Field, d *Definition) error {
	declared, isDeclared := d.Declared[f.Name]
	if isDeclared && !declared.onlyCompletes() {
		return fmt.Errorf("field %s: its tags give its meaning, so Params may only set Complete", f.GoName)
	}
	switch p := s.Find(f.Name); {
	case p != nil && p.Level == s.Level():
		return nil
	case p != nil:
		if err := p.narrowTo(f); err != nil {
			return fmt.Errorf("field %s reads the inherited %s: %w", f.GoName, p.Flag(), err)
		}
		return nil
	case !usage.ValidFlag(f.Name):
		return fmt.Errorf("field %s: %q can't be the name of a flag", f.GoName, f.Name)
	}
	p := Param{
		Param: usage.Param{Key: f.Name, Long: f.Name, Value: f.Node.Kind != schema.Boolean, Repeated: f.Node.Kind == schema.Array},
		Node:  f.Node, Meta: &f.Meta, Complete: declared.Complete, Secret: schema.IsSecret(f.Name, f.Node, &f.Meta),
		Level: s.Level(), Place: -1,
	}
	p.Shared = d.sharedFlag(&p)
	s.Params = append(s.Params, p)
	return nil
}

func (d Declared) onlyCompletes() bool {
	d.Complete = nil
	return reflect.ValueOf(d).IsZero()
}

// narrowTo makes an inherited flag fit the type of the field that reads it.
func (p *Param) narrowTo(f *schema.Field) (err error) {
	switch {
	case p.Node.Kind != f.Node.Kind || p.Node.Scalar().Kind != f.Node.Scalar().Kind:
		return fmt.Errorf("its type is %s, not %s", p.Node.Kind, f.Node.Kind)
	case !reflect.ValueOf(f.Meta).IsZero() || f.Node.Secret && !p.Secret:
		return errors.New("its meaning is declared where the flag is")
	}
	meta := *p.Meta
	meta.Choices = p.Node.Scalar().ChoiceTexts()
	p.Node, err = f.Node.Constrain(&meta)
	return err
}

// checkNames refuses a parameter, from the index first on, whose name is taken.
func (s *Set) checkNames(first int) error {
	for i := first; i < len(s.Params); i++ {
		p := &s.Params[i]
		if p.Long == "help" {
			return errors.New("--help belongs to the framework")
		}
		for j := range i {
			earlier := &s.Params[j]
			if name := usage.Clash(&p.Param, &earlier.Param); name != "" {
				return fmt.Errorf("column %d: two parameters are named %s, counting inherited flags", p.Column, name)
			}
			if p.IsStdinFlag(earlier.Long) || earlier.IsStdinFlag(p.Long) {
				return fmt.Errorf("%q and %q: the framework adds the -stdin flag itself", earlier.Key, p.Key)
			}
		}
	}
	return nil
}

// IsStdinFlag reports whether name is the long flag that reads p from standard input.
func (p *Param) IsStdinFlag(name string) bool {
	key, hasSuffix := strings.CutSuffix(name, "-stdin")
	return hasSuffix && key == p.Key && p.ReadsStdin()
}

// checkDeclared refuses a declaration for a parameter that the command does not have.
func (s *Set) checkDeclared(declared map[string]Declared) error {
	var strays []string
	for key := range declared {
		if p := s.Find(key); p == nil || p.Level != s.Level() {
			strays = append(strays, key)
		}
	}
	if len(strays) > 0 {
		return fmt.Errorf("Params has %q, but the usage doesn't", slices.Min(strays)) //nolint:staticcheck // a field's name
	}
	return nil
}
