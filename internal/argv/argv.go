// Package argv splits command-line words into flags and operands. Which flags
// exist changes as commands are named, so the caller is asked for each one.
package argv

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agcli-go/agcli/internal/usage"
)

// Takes says what follows a flag.
type Takes uint8

// What a flag can take.
const (
	Boolean  Takes = iota // only =true or =false
	Value                 // a value
	Optional              // a value, unless a flag or the end follows
	Nothing               // not even =true
	Attached              // a value after =, or else nothing
)

// A Flag is what the scanner needs to know of a declared flag.
type Flag struct {
	// ID is for the Scope to recognise the flag by. The scanner only passes it on.
	ID    int
	Takes Takes
	// Choices are values that the flag is known to take.
	Choices []string
}

// IsChoice reports whether word is one of choices, or a list that starts with one.
func IsChoice(word string, choices []string) bool {
	first, _, _ := strings.Cut(word, ",")
	return slices.Contains(choices, word) || slices.Contains(choices, first)
}

// A Scope finds the flags that may stand at the current place.
type Scope interface {
	Flag(name string, long bool) (Flag, bool)
	// IsOperandChoice reports whether an operand declares word as one of its choices.
	IsOperandChoice(word string) bool
}

// Kind classifies a token.
type Kind uint8

// The kinds of token. Those from Unknown on are mistakes.
const (
	Word      Kind = iota // a command name or operand
	Set                   // a declared flag
	Unknown               // an undeclared flag
	Malformed             // --=x
	NoValue               // a value flag with nothing to take
	Surplus               // a value on a flag that takes none
	Ambiguous             // a flag that never takes the next word, followed by one of its values
)

// A Token is one word or flag.
type Token struct {
	Kind     Kind
	Flag     Flag
	Long     bool
	HasValue bool
	Name     string // without dashes
	Value    string
	// At is the index of the word that holds the value, if there is one, and else
	// of the flag. The value is that word's suffix.
	At int
}

// Spelling returns the token's flag as it was typed.
func (t *Token) Spelling() string {
	if t.Long {
		return "--" + t.Name
	}
	return "-" + t.Name
}

// A Scanner reads Args from the left.
type Scanner struct {
	Args   []string
	Pos    int  // the next word
	Ended  bool // "--" was seen
	letter int  // offset of the next letter in a cluster, or 0
}

// Next returns the next token.
func (s *Scanner) Next(scope Scope) (Token, bool) {
	if !s.Ended && s.Pos < len(s.Args) && s.Args[s.Pos] == "--" {
		s.Ended = true
		s.Pos++
	}
	if s.Pos == len(s.Args) {
		return Token{}, false
	}
	word := s.Args[s.Pos]
	switch {
	case s.Ended || !IsFlag(word, scope):
		s.Pos++
		return Token{Kind: Word, Value: word, HasValue: true, At: s.Pos - 1}, true
	case word[1] == '-':
		return s.long(word[2:], scope), true
	}
	return s.short(word, scope), true
}

// IsFlag reports whether word is read as a flag, or is "--".
func IsFlag(word string, scope Scope) bool {
	if len(word) < 2 || word[0] != '-' || isProse(word) {
		return false
	}
	if word != "--" && scope.IsOperandChoice(word) { // It wins over all but a flag's exact name.
		_, declared := scope.Flag(strings.TrimPrefix(word[1:], "-"), word[1] == '-')
		return declared
	}
	if digits := strings.TrimPrefix(word[1:], "."); digits != "" && '0' <= digits[0] && digits[0] <= '9' {
		_, declared := scope.Flag(word[1:2], false)
		return declared
	}
	return true
}

// isProse reports whether a word that starts with a dash is no attempt at a flag,
// such as "- fix this" or "-----BEGIN KEY-----". "---force" and "-?" are attempts.
func isProse(word string) bool {
	rest := strings.TrimLeft(word, "-")
	dashes := len(word) - len(rest)
	if rest == "" {
		return dashes > 2
	}
	first, _ := utf8.DecodeRuneInString(rest)
	startsLikeFlag := dashes <= 2 && (unicode.IsLetter(first) || unicode.IsDigit(first) || first == '_' || first == '=')
	return !startsLikeFlag && strings.ContainsFunc(rest, unicode.IsSpace)
}

func (s *Scanner) long(word string, scope Scope) Token {
	t := Token{Long: true, Name: usage.FlagName(word), At: s.Pos}
	s.Pos++
	rest := word[len(t.Name):]
	var equals, known bool
	t.Value, equals = strings.CutPrefix(rest, "=")
	t.HasValue = rest != ""
	if t.Name == "" {
		t.Kind = Malformed
		return t
	}
	if t.Flag, known = scope.Flag(t.Name, true); !known || t.HasValue && !equals {
		t.Kind = Unknown
		return t
	}
	return s.finish(t, scope)
}

func (s *Scanner) short(word string, scope Scope) Token {
	if s.letter == 0 {
		if t, bad := badCluster(word, scope); bad {
			t.At = s.Pos
			s.Pos++
			return t
		}
		s.letter = 1
	}
	t := Token{Name: word[s.letter : s.letter+1], At: s.Pos}
	t.Flag, _ = scope.Flag(t.Name, false)
	rest := word[s.letter+1:]
	if rest != "" && rest[0] != '=' && t.Flag.Takes != Value {
		s.letter++
		t.Kind = Set
		return t
	}
	s.letter = 0
	s.Pos++
	t.Value, t.HasValue = strings.TrimPrefix(rest, "="), rest != ""
	return s.finish(t, scope)
}

// badCluster checks all of -abc before any letter counts, so that a long flag
// with one dash is a mistake and not, say, -h.
func badCluster(word string, scope Scope) (Token, bool) {
	if word[1] == '=' {
		return Token{Kind: Malformed, Value: word[2:], HasValue: true}, true
	}
	for i := 1; i < len(word) && word[i] != '='; i++ {
		_, size := utf8.DecodeRuneInString(word[i:])
		name, rest := word[i:i+size], word[i+size:]
		f, known := scope.Flag(name, false)
		if !known {
			return Token{Kind: Unknown, Name: name, Value: strings.TrimPrefix(rest, "="), HasValue: rest != ""}, true
		}
		if f.Takes == Value {
			break
		}
	}
	return Token{}, false
}

// finish gives a declared flag the next word, if it is its value.
func (s *Scanner) finish(t Token, scope Scope) Token {
	t.Kind = Set
	if t.HasValue {
		if t.Flag.Takes == Nothing {
			t.Kind = Surplus
		}
		return t
	}
	var next string
	var follows, isChoice bool
	if s.Pos < len(s.Args) && s.Args[s.Pos] != "--" {
		next = s.Args[s.Pos]
		isChoice = IsChoice(next, t.Flag.Choices)
		follows = isChoice || !IsFlag(next, scope)
	}
	switch t.Flag.Takes {
	case Attached:
		if !isChoice {
			return t
		}
		t.Kind = Ambiguous
	case Value, Optional:
		if !follows {
			if t.Flag.Takes == Value {
				t.Kind = NoValue
			}
			return t
		}
	default:
		if !strings.EqualFold(next, "true") && !strings.EqualFold(next, "false") {
			return t
		}
		t.Kind = Ambiguous
		if t.Flag.Takes == Nothing {
			t.Kind = Surplus
		}
	}
	t.Value, t.HasValue, t.At = next, true, s.Pos
	s.Pos++
	return t
}
