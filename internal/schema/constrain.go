package schema

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// A Compiler turns a regular expression into its test. This package has none of its
// own, since linking one slows the start of every program.
type Compiler = func(pattern string) (func(string) bool, error)

// TextRules limit a string. The zero TextRules admit any.
type TextRules struct {
	// MinLength and MaxLength count characters. Zero is no limit.
	MinLength, MaxLength int
	// Pattern is a regular expression, which [TextRules.Compile] must have read.
	Pattern string

	matches func(string) bool
}

// Compile readies the pattern, if there is one.
func (t *TextRules) Compile(compile Compiler) (err error) {
	if t.Pattern == "" {
		return nil
	}
	if compile == nil {
		return errors.New("it has a pattern, so the app needs Patterns: pattern.Compile, from github.com/agcli-go/agcli/pattern")
	}
	t.matches, err = compile(t.Pattern)
	if err != nil {
		return fmt.Errorf("its pattern: %w", err)
	}
	return nil
}

func (t *TextRules) isZero() bool { return t.MinLength == 0 && t.MaxLength == 0 && t.Pattern == "" }

func (t *TextRules) admits(text string) bool { return t.brokenBy(text) == "" }

// brokenBy returns the rule that text breaks, or "".
func (t *TextRules) brokenBy(text string) string {
	if t.isZero() {
		return ""
	}
	switch length := utf8.RuneCountInString(text); {
	case length < t.MinLength:
		return "must have a length of at least " + strconv.Itoa(t.MinLength)
	case t.MaxLength > 0 && length > t.MaxLength:
		return "must have a length of at most " + strconv.Itoa(t.MaxLength)
	case t.matches != nil && !t.matches(text):
		return "must match " + t.Pattern
	}
	return ""
}

// Constrain returns n with the rules of m, which for a list hold for each element,
// and checks m's default against it.
func (n *Node) Constrain(m *Meta) (*Node, error) {
	if len(m.Choices) > 0 || m.Min != "" || m.Max != "" || !m.Text.isZero() {
		scalar, err := n.Scalar().constrainScalar(m)
		if err != nil {
			return nil, err
		}
		if n.Scalar() == n {
			n = scalar
		} else {
			list := *n
			list.Elem = scalar
			n = &list
		}
	}
	if m.Split {
		if !n.TakesPairs() && (n.Kind != Array || n.Scalar().Kind >= Array) {
			return nil, errors.New("only a list of plain values, or a map, can be split at commas")
		}
		split := *n
		split.Split = true
		n = &split
	}
	if m.Default != "" {
		if _, err := n.Parse(m.Default); err != nil {
			return nil, fmt.Errorf("the default %w", err)
		}
	}
	return n, nil
}

// constrainScalar returns a copy of n with the choices, bounds and rules for text of m.
func (n *Node) constrainScalar(m *Meta) (*Node, error) {
	scalar := *n
	hasOrder := Integer <= n.Kind && n.Kind <= Time
	switch text := &m.Text; {
	case text.isZero():
	case n.Kind != String:
		return nil, fmt.Errorf("a value of type %s can't have a pattern or a length", n.Kind)
	case text.MinLength < 0 || text.MaxLength < 0 || text.MaxLength > 0 && text.MaxLength < text.MinLength:
		return nil, errors.New("no text has such a length")
	default:
		scalar.Text = *text
	}
	if (m.Min != "" || m.Max != "") && !hasOrder || n.Kind == Boolean || n.Kind >= Array {
		return nil, fmt.Errorf("a value of type %s can't have these choices or bounds", n.Kind)
	}

	// Each rule is read by the type with the rules before it, so that they can't disagree.
	var choices []string
	for _, text := range m.Choices {
		choice, err := scalar.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("choice %q %w", text, err)
		}
		choices = append(choices, choice)
	}
	var low, high error
	if m.Min != "" {
		scalar.Min, low = scalar.Parse(m.Min)
	}
	if m.Max != "" {
		scalar.Max, high = scalar.Parse(m.Max)
	}
	if err := errors.Join(low, high); err != nil {
		return nil, fmt.Errorf("a bound %w", err)
	}
	if choices != nil {
		scalar.Choices = choices
	}
	return &scalar, nil
}
