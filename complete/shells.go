package complete

import (
	"context"
	"strings"
	"unicode"

	"github.com/agcli-go/agcli"
)

// bash completes a line up to the cursor. Bash's own words are of no use: it
// leaves them quoted and breaks them at = and :. It replaces only tail, the text
// after the last such break or open quote, and inserts a candidate as it is.
func bash(ctx context.Context, app *agcli.App, line, tail string) (Result, func(Candidate) string) {
	words, _, redirected := splitLine(line, false)
	if redirected || len(words) < 2 {
		return Result{Files: true}, nil
	}
	before, quote, _ := splitLine(strings.TrimSuffix(line, tail), false)
	kept := before[len(before)-1]
	r := Words(ctx, app, words[1:])
	return r, func(c Candidate) string { return requote(strings.TrimPrefix(r.Prefix+c.Value, kept), quote) }
}

// fish completes a line up to the cursor. Fish's own words include the files of redirections.
func fish(ctx context.Context, app *agcli.App, line string) (Result, func(Candidate) string) {
	words, _, redirected := splitLine(line, true)
	if redirected {
		return Result{Files: true}, nil
	}
	r := Words(ctx, app, words[1:])
	return r, func(c Candidate) string { return r.Prefix + c.Value + "\t" + c.Help }
}

// zsh completes words that the shell has unquoted, for its _describe.
func zsh(ctx context.Context, app *agcli.App, words []string) (Result, func(Candidate) string) {
	escape := strings.NewReplacer(`\`, `\\`, ":", `\:`).Replace
	return Words(ctx, app, words[1:]), func(c Candidate) string {
		if c.Help == "" {
			return escape(c.Value)
		}
		return escape(c.Value) + ":" + escape(c.Help)
	}
}

// splitLine returns the words of an unfinished line, without redirections and with
// nothing expanded. The last may be empty; quote is open at its end, and
// redirected reports that it names a redirection's file. Only fish has escapes
// between single quotes.
func splitLine(line string, fish bool) (words []string, quote byte, redirected bool) {
	var word []byte
	begun := false // A word has begun, though it may be empty, as in "".
	depth := 0     // of parentheses, as in $(date +%F)
	add := func(c byte) {
		word = append(word, c)
		begun = true
	}
	end := func() {
		switch {
		case begun && redirected:
			redirected = false
		case begun:
			words = append(words, string(word))
		}
		word = word[:0]
		begun = false
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && (quote != '\'' || fish) && i+1 == len(line):
			begun = true
		case c == '\\' && (quote == 0 || quote == '"' && strings.IndexByte("$`\"\\\n", line[i+1]) >= 0),
			c == '\\' && fish && (line[i+1] == quote || line[i+1] == c):
			i++
			if line[i] != '\n' {
				add(line[i])
			}
		case quote != 0:
			add(c)
		case c == '\'' || c == '"':
			quote = c
			begun = true
		case c == '(':
			add(c)
			depth++
		case depth > 0:
			add(c)
			if c == ')' {
				depth--
			}
		case c == '<' || c == '>':
			begun = begun && strings.Trim(string(word), "0123456789&") != "" // as in 2>
			end()
			redirected = true
		case c == ' ' || c == '\t' || c == '\n':
			end()
		default:
			add(c)
		}
	}
	return append(words, string(word)), quote, redirected
}

// isShellSpecial reports whether r can mean something to a shell.
func isShellSpecial(r rune) bool {
	return r <= unicode.MaxASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./+,%:=@", r)
}

// requote writes s so that it stays text after the given open quote, if any.
func requote(s string, quote byte) string {
	if quote == 0 && !strings.ContainsFunc(s, isShellSpecial) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case quote == '\'' && r == '\'', quote == '"' && r == '!':
			b.Write([]byte{quote, '\\', byte(r), quote})
		case quote == 0 && isShellSpecial(r), quote == '"' && strings.ContainsRune("$`\"\\", r):
			b.Write([]byte{'\\', byte(r)})
		default:
			b.WriteRune(r)
		}
	}
	// Readline takes a quote at the start for the open one, and one at the end for the closing one.
	s = b.String()
	q := string(quote)
	if strings.HasPrefix(s, q) {
		s = q + s
	}
	if strings.HasSuffix(s, q) {
		s += q
	}
	return s
}
