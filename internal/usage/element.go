package usage

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// flag reads a flag with its value, a cluster of letters, or a bare "--".
func (p *parser) flag() rule {
	at := p.pos
	if rest := p.src[at:]; FlagName(rest) == "--" && !strings.HasPrefix(rest, "--[no-]") {
		p.pos += len("--")
		return rule{}
	}
	var param Param
	p.flagName(&param)
	for p.accept(",") {
		p.peek()
		p.flagName(&param)
	}
	param.Key = cmp.Or(param.Long, param.Short)
	p.value(&param)
	switch {
	case p.err != nil:
		return rule{}
	case param.Negatable && param.Value:
		p.fail(at, "--[no-]%s can't take a value", param.Long)
	case len(param.Short) <= 1:
	case param.Value || param.Long != "":
		p.fail(at, "-%s is a cluster of letters and can't take a value or another name; a long flag has two dashes", param.Short)
	default:
		cluster := rule{cluster: true}
		for i := range len(param.Short) {
			name := param.Short[i : i+1]
			letter := p.add(Param{Key: name, Short: name}, at)
			letter.optional = true
			cluster.kids = append(cluster.kids, letter)
		}
		return cluster
	}
	return p.add(param, at)
}

// flagName reads one of a flag's names, with its dashes.
func (p *parser) flagName(param *Param) {
	at := p.pos
	long := p.accept("--")
	dashed := long || p.accept("-")
	if long && p.accept("[no-]") {
		param.Negatable = true
	}
	name := FlagName(p.src[p.pos:])
	p.pos += len(name)
	switch {
	case !dashed || !ValidFlag(name) || !long && strings.ContainsAny(name, "-._"):
		p.fail(at, "a flag is -k or --name")
	case !long && param.Short != "":
		p.fail(at, "a flag has one letter at most")
	case !long:
		param.Short = name
	case param.Answers(name):
		p.fail(at, "--%s stands twice", name)
	case param.Long == "":
		param.Long = name
	default:
		param.Aliases = append(param.Aliases, name)
	}
}

// value reads what a flag takes, if anything.
func (p *parser) value(param *Param) {
	at := p.pos
	switch {
	case p.accept("[="):
		param.OptionalValue = true
		p.valueText(param)
		if !p.accept("]") {
			p.fail(at, "'[' is never closed by ']'")
		}
	case p.accept("["):
		p.fail(at, "an optional value is written --name[=<value>]")
	case p.accept("="):
		p.valueText(param)
	default:
		if c := p.peek(); p.pos > at && (c == '<' || isUpper(FlagName(p.src[p.pos:]))) {
			p.valueText(param)
		} else {
			p.pos = at
		}
	}
}

// valueText reads what stands for a flag's value.
func (p *parser) valueText(param *Param) {
	param.Value = true
	at := p.pos
	if strings.HasPrefix(p.src[at:], "<") {
		var name string
		name, param.Choices, param.Repeated = p.placeholder()
		param.SaysBoolean = name == "boolean"
	}
	// What is glued on is display text, as in <host>:<port> or k=v,...
	start := p.pos
	for p.pos < len(p.src) {
		rest := p.src[p.pos:]
		if isSpace(rest[0]) || strings.ContainsRune("[]()", rune(rest[0])) ||
			rest[0] == '|' && (len(rest) == 1 || rest[1] == '-' || isSpace(rest[1])) ||
			strings.HasPrefix(rest, "...") && p.src[p.pos-1] != ',' {
			break
		}
		if !p.accept("...") {
			p.pos++
		}
	}
	switch text := p.src[start:p.pos]; {
	case p.pos == at:
		p.fail(at, "a value must follow =")
	case strings.Count(text, "<") != strings.Count(text, ">"):
		p.fail(start, "< and > don't match")
	case text != "" && param.Choices != nil, strings.Contains(text, "|") && (start > at || strings.Contains(text, "<")):
		p.fail(at, "write choices as <a|b>")
	case strings.Contains(text, "|"):
		param.Choices = p.choices(text, at)
	}
	p.keepPlaceholder(param, at)
}

// keepPlaceholder gives param the text from start on, without the dots of <x...>.
func (p *parser) keepPlaceholder(param *Param, start int) {
	param.Placeholder = p.src[start:p.pos]
	if param.Repeated {
		param.Placeholder = strings.Replace(param.Placeholder, "...>", ">", 1)
	}
}

func (p *parser) operand(bracketed bool) rule {
	at := p.pos
	param := Param{Operand: true, Value: true}
	name := FlagName(p.src[at:])
	switch {
	case p.src[at] == '<':
		name, param.Choices, param.Repeated = p.placeholder()
	case name == "":
		p.fail(at, "unexpected %q", p.src[at])
	case isUpper(name), bracketed && p.alone(at, at+len(name)):
		p.pos += len(name)
	default:
		p.fail(at, "%q is neither <operand> nor flag; a usage starts with the command's own name only", name)
	}
	p.keepPlaceholder(&param, at)
	p.operands++
	if name == "" {
		name = "arg" + strconv.Itoa(p.operands)
	}
	param.Key = strings.Map(func(r rune) rune {
		if r < 0x80 && isWord(byte(r)) {
			return r
		}
		return '-'
	}, strings.ToLower(name))
	return p.add(param, at)
}

// alone reports whether a bare word opens square brackets and is followed only
// by their end, dots or more optional operands: [x], [x...], [x [y]].
func (p *parser) alone(start, end int) bool {
	after := strings.TrimSpace(p.src[end:])
	return strings.HasSuffix(strings.TrimSpace(p.src[:start]), "[") && (after == "" || strings.ContainsRune("].[", rune(after[0])))
}

// placeholder reads <name>, <name...>, <a|b> or <name:a|b>.
func (p *parser) placeholder() (name string, choices []string, repeated bool) {
	at := p.pos
	n := strings.IndexAny(p.src[at+1:], "<>[]()")
	if n < 0 || p.src[at+1+n] != '>' {
		p.fail(at, "'<' is never closed by '>'")
		return "", nil, false
	}
	p.pos += n + 2
	name = p.src[at+1 : at+1+n]
	if !strings.HasSuffix(name, ",...") {
		name, repeated = strings.CutSuffix(name, "...")
	}
	name = strings.TrimSpace(name)
	if name == "" {
		p.fail(at, "the placeholder has no name")
	}
	bar := strings.IndexByte(name, '|')
	if bar < 0 {
		return name, nil, repeated
	}
	colon := strings.IndexByte(name[:bar], ':')
	return strings.TrimSpace(name[:max(colon, 0)]), p.choices(name[colon+1:], at), repeated
}

func (p *parser) choices(text string, at int) []string {
	list := strings.Split(text, "|")
	for i := range list {
		if list[i] = strings.TrimSpace(list[i]); list[i] == "" || slices.Contains(list[:i], list[i]) {
			p.fail(at, "a choice is empty or stands twice")
		}
	}
	return list
}

func isUpper(word string) bool {
	return word != "" && 'A' <= word[0] && word[0] <= 'Z' && word == strings.ToUpper(word)
}
