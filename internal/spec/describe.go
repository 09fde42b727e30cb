package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agcli-go/agcli/internal/usage"
)

// ShownPlaceholder returns what stands for the parameter's value in help. It is ""
// where the parameter's key, type or choices say the same.
func (p *Param) ShownPlaceholder() string {
	switch {
	case p.Implicit() && p.Node.TakesPairs() && !p.Node.Struct:
		return "<key=value>"
	case len(p.Choices) > 0,
		p.Operand && p.Placeholder == "<"+p.Key+">",
		!p.Operand && p.Placeholder == "<"+p.Node.Scalar().Kind.String()+">":
		return ""
	}
	return p.Placeholder
}

// ImplicitUsage returns the syntax of the listed flags that the command's usage omits.
func (s *Set) ImplicitUsage() []string {
	var elements []string
	for i := range s.Params {
		if p := &s.Params[i]; p.Implicit() && p.Listed() {
			syntax, scalar := p.Param, p.Node.Scalar()
			syntax.Placeholder = "<" + cmp.Or(strings.Join(scalar.ChoiceTexts(), "|"), scalar.Kind.String()) + ">"
			elements = append(elements, syntax.Write(true))
		}
	}
	return elements
}

// ShownUsage returns the usage of a level, which the author wrote as written, without
// the parameters that are not listed and with the names that the shadowed ones have now.
func (s *Set) ShownUsage(level int, written string) string {
	differs := func(p Param) bool { return p.Level == level && !p.Implicit() && (!p.Listed() || p.shadowedKey != "") }
	if !slices.ContainsFunc(s.Params, differs) {
		return written
	}
	return s.Usages[level].Write(s.view(level))
}

// view shows the listed parameters of a level.
func (s *Set) view(level int) usage.View {
	return func(place int) *usage.Param {
		if p := s.At(level, place); p != nil && p.Listed() {
			return &p.Param
		}
		return nil
	}
}
