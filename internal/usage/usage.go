// Package usage parses a command's usage string into its parameters and the
// rules that relate them.
package usage

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Limits on a usage string.
const (
	MaxLength = 16 << 10
	MaxDepth  = 16
)

// A Param is one flag or operand.
type Param struct {
	Key           string
	Long, Short   string   // without dashes; both are empty for an operand
	Aliases       []string // more long names
	Placeholder   string   // what stands for the value, as it was written
	Choices       []string
	Column        int
	Operand       bool
	Value         bool // false for a boolean or a counted flag
	OptionalValue bool // the flag may also stand alone
	Repeated      bool
	Counted       bool // a flag without a value that may be repeated
	Negatable     bool
	Required      bool // whatever else is given
	SaysBoolean   bool // the flag's value is written <boolean>
}

// Flag returns the flag as it is typed, preferring the long name.
func (p *Param) Flag() string {
	if p.Long != "" {
		return "--" + p.Long
	}
	return "-" + p.Short
}

// HasKey reports whether name stands for the parameter in JSON arguments.
func (p *Param) HasKey(name string) bool { return name == p.Key || slices.Contains(p.Aliases, name) }

// HasLong reports whether name is one of the flag's long names.
func (p *Param) HasLong(name string) bool {
	return name != "" && name == p.Long || slices.Contains(p.Aliases, name)
}

// HasNegation reports whether the long flag with this name turns p off.
func (p *Param) HasNegation(name string) bool {
	return p.Negatable && strings.HasPrefix(name, "no-") && p.HasLong(name[len("no-"):])
}

// Answers reports whether the long flag with this name sets p, to any value.
func (p *Param) Answers(name string) bool { return p.HasLong(name) || p.HasNegation(name) }

// Clash returns a name that both parameters claim, or "".
func Clash(a, b *Param) string {
	if name := a.nameTakenBy(b); name != "" {
		return name
	}
	return b.nameTakenBy(a)
}

func (p *Param) nameTakenBy(other *Param) string {
	switch {
	case other.HasKey(p.Key):
		return strconv.Quote(p.Key)
	case p.Short != "" && p.Short == other.Short:
		return "-" + p.Short
	case other.Answers(p.Long):
		return p.Flag()
	}
	if i := slices.IndexFunc(p.Aliases, other.Answers); i >= 0 {
		return "--" + p.Aliases[i]
	}
	return ""
}

// A Usage is the parsed form of what follows a command's name.
type Usage struct {
	// Name is the command's name. The app-wide flags have none.
	Name   string
	Params []Param
	root   rule
}

// An Error is a mistake in a usage string.
type Error struct {
	Column  int // in bytes, from 1
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("column %d: %s", e.Column, e.Message) }

// Split returns the first word of a usage string and the offset of what follows.
func Split(s string) (name string, rest int) {
	start := 0
	for start < len(s) && isSpace(s[start]) {
		start++
	}
	rest = start
	for rest < len(s) && !isSpace(s[rest]) {
		rest++
	}
	return s[start:rest], rest
}

// ValidName reports whether s can name a command.
func ValidName(s string) bool {
	for i := range len(s) {
		if !isWord(s[i]) && s[i] < 0x80 && (i == 0 || !strings.ContainsRune("-.:", rune(s[i]))) {
			return false
		}
	}
	return s != ""
}

// ValidFlag reports whether s can be a long flag's name.
func ValidFlag(s string) bool { return s != "" && s[0] != '-' && FlagName(s) == s }

// FlagName returns the longest prefix of s made of the characters of flag names.
func FlagName(s string) string {
	i := 0
	for i < len(s) && (isWord(s[i]) || s[i] == '-' || s[i] == '.' && i+1 < len(s) && isWord(s[i+1])) {
		i++
	}
	return s[:i]
}

// Allot says how many of n given operands go to each parameter, by calling take
// in order. Required operands are served first, then optional ones from the
// left; a repeated one takes the rest. It returns how many are left over.
func (u *Usage) Allot(n int, take func(param, count int)) int {
	spare := n
	for i := range u.Params {
		if p := &u.Params[i]; p.Operand && p.Required {
			spare--
		}
	}
	for i := range u.Params {
		p := &u.Params[i]
		if !p.Operand {
			continue
		}
		count := 0
		switch {
		case p.Repeated && spare > 0:
			count = spare
		case !p.Required && spare > 0:
			count = 1
		}
		spare -= count
		if p.Required && n > 0 {
			count++
		}
		n -= count
		take(i, count)
	}
	return n
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

func isWord(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}
