package usage

import (
	"fmt"
	"slices"
	"strings"
)

type parser struct {
	src      string
	pos      int
	params   []Param
	operands int
	err      *Error
}

// Parse parses s from the offset start. Columns count from the beginning of s.
func Parse(s string, start int) (Usage, error) {
	if len(s) > MaxLength {
		return Usage{}, &Error{MaxLength + 1, "a usage string is at most 16 KiB"}
	}
	if start == len(s) {
		return Usage{}, nil
	}
	p := parser{src: s, pos: start, params: make([]Param, 0, min(8, strings.Count(s[start:], " ")))}
	root := rule{kids: p.sequence(0)}
	switch c := p.peek(); {
	case c == '|':
		p.fail(p.pos, "| must stand inside [ ] or ( )")
	case p.pos < len(s):
		p.fail(p.pos, "%q closes nothing", c)
	}
	p.noCluster(root.kids)
	root.markRequired(p.params)
	p.distinct()
	if p.err != nil {
		return Usage{}, p.err
	}
	return Usage{Name: strings.TrimSpace(s[:start]), Params: p.params, root: root}, nil
}

// fail keeps the first error and ends the input, which unwinds the parser.
func (p *parser) fail(at int, format string, args ...any) {
	if p.err == nil {
		p.err = &Error{at + 1, fmt.Sprintf(format, args...)}
	}
	p.pos = len(p.src)
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.src); p.pos++ {
		if !isSpace(p.src[p.pos]) {
			return p.src[p.pos]
		}
	}
	return 0
}

func (p *parser) accept(s string) bool {
	ok := strings.HasPrefix(p.src[p.pos:], s)
	if ok {
		p.pos += len(s)
	}
	return ok
}

// boundary requires that the element just read has ended.
func (p *parser) boundary() {
	if p.pos < len(p.src) && !isSpace(p.src[p.pos]) && !strings.ContainsRune("])|", rune(p.src[p.pos])) {
		p.fail(p.pos, "unexpected %q; separate elements with spaces", p.src[p.pos])
	}
}

func (p *parser) add(param Param, at int) rule {
	param.Column = at + 1
	p.params = append(p.params, param)
	return rule{leaf: true, param: len(p.params) - 1}
}

func (p *parser) sequence(depth int) (seq []rule) {
	for {
		c := p.peek()
		if p.pos == len(p.src) || c == ']' || c == ')' || c == '|' {
			return seq
		}
		at := p.pos
		var r rule
		switch c {
		case '[', '(':
			r = p.group(depth + 1)
		case '-':
			r = p.flag()
		default:
			r = p.operand(depth > 0)
		}
		end := p.pos
		if p.peek(); p.accept("...") {
			if !r.leaf || p.params[r.param].Negatable {
				p.fail(at, "... repeats one operand, or one flag that has no negation")
				return nil
			}
			param := &p.params[r.param]
			param.Repeated = param.Value
			param.Counted = !param.Value
		} else {
			p.pos = end
		}
		p.boundary()
		if r.leaf || len(r.kids) > 0 {
			seq = append(seq, r)
		}
	}
}

func (p *parser) group(depth int) rule {
	at, optional, closer := p.pos, true, "]"
	if p.src[at] == '(' {
		optional, closer = false, ")"
	}
	if depth > MaxDepth {
		p.fail(at, "brackets nest more than %d deep", MaxDepth)
		return rule{}
	}
	for _, decoration := range [...]string{"[--]", "[flags]", "[options]", "[<options>]", "[OPTIONS]", "[FLAGS]"} {
		if p.accept(decoration) {
			return rule{}
		}
	}
	p.pos++
	var room [2]rule
	branches := room[:0]
	for more := true; more; more = p.accept("|") {
		seq := p.sequence(depth)
		switch {
		case len(seq) == 0 && p.pos < len(p.src):
			p.fail(p.pos, "nothing stands before %q", p.src[p.pos])
		case len(seq) == 1:
			branches = append(branches, seq[0])
		default:
			p.noCluster(seq)
			branches = append(branches, rule{kids: seq})
		}
	}
	if !p.accept(closer) {
		p.fail(at, "%q is never closed by %q", p.src[at], closer[0])
	}
	if p.err != nil {
		return rule{}
	}
	r := branches[0]
	if len(branches) > 1 || !optional {
		p.noCluster(branches)
	}
	if len(branches) > 1 {
		r = p.choice(branches, at)
	}
	p.operandGroup(&r, optional, at)
	if c := p.peekAfter(); r.leaf && !optional && !p.params[r.param].Value && (c == '<' || 'A' <= c && c <= 'Z') {
		p.fail(at, "put the flag's value inside the parentheses")
	}
	r.optional = r.optional || optional
	return r
}

func (p *parser) peekAfter() byte {
	pos := p.pos
	c := p.peek()
	p.pos = pos
	return c
}

// noCluster refuses -abc anywhere but alone in square brackets.
func (p *parser) noCluster(rules []rule) {
	for i := range rules {
		if r := &rules[i]; r.cluster && !r.optional {
			p.fail(p.params[r.first(anyParam)].Column-1, "-abc stands alone in [ ]; a long flag has two dashes")
		}
	}
}

// choice joins alternatives, of which a short and a long flag are one flag.
func (p *parser) choice(branches []rule, at int) rule {
	var short, long *Param
	for _, b := range branches {
		if b.leaf && !b.optional {
			switch param := &p.params[b.param]; {
			case param.Long == "" && param.Short != "":
				short = param
			case param.Short == "" && param.Long != "":
				long = param
			}
		}
	}
	if short == nil || long == nil {
		return rule{choice: true, kids: slices.Clone(branches)}
	}
	if len(branches) > 2 {
		p.fail(at, "unclear which short and long names are one flag; write [(-a | --all) | (-n | --none)]")
		return rule{}
	}
	sameValue := long.Value && short.OptionalValue == long.OptionalValue && short.Repeated == long.Repeated && slices.Equal(short.Choices, long.Choices)
	if short.Value && !sameValue || short.Counted && !long.Counted {
		p.fail(at, "-%s and --%s are one flag but take different values; write [-k | --key <v>]", short.Short, long.Long)
		return rule{}
	}
	merged := *long
	merged.Short = short.Short
	p.params = p.params[:len(p.params)-2]
	return p.add(merged, at)
}

// operandGroup allows operands in brackets only as [<a>] and [<a> [<b>]].
func (p *parser) operandGroup(r *rule, optional bool, at int) {
	switch {
	case r.first(func(i int) bool { return p.params[i].Operand }) < 0:
	case r.choice:
		p.fail(at, "only flags can be alternatives; write choices as <name:a|b>")
	case r.first(func(i int) bool { return !p.params[i].Operand }) >= 0:
		p.fail(at, "flags and operands can't share brackets; a flag's value is written --flag <value>")
	case !optional:
		p.fail(at, "parentheses group flags, not operands")
	case !r.leaf && !r.optional:
		for i, kid := range r.kids {
			if kid.optional != (i > 0) {
				p.fail(at, "write several optional operands as [<a> [<b>]]")
			}
		}
	}
}

// distinct refuses names used twice, and operands that can't be told apart.
func (p *parser) distinct() {
	repeated := false
	for i := range p.params {
		a := &p.params[i]
		for j := range i {
			if name := Clash(a, &p.params[j]); name != "" {
				p.fail(a.Column-1, "two parameters are named %s", name)
			}
		}
		switch {
		case !a.Operand:
		case repeated && a.Repeated:
			p.fail(a.Column-1, "only one operand can repeat")
		case repeated && !a.Required:
			p.fail(a.Column-1, "an optional operand can't follow a repeated one")
		case a.Repeated:
			repeated = true
		}
	}
}
