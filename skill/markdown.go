package skill

import (
	"strconv"
	"strings"
	"unicode"
)

// oneLine joins the words of s by single spaces.
func oneLine(s string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(s, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}

func unixLines(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// escaped returns one line of Markdown that reads as s, wherever on a line it stands.
func escaped(s string) string {
	runes := []rune(oneLine(s))
	inWord := func(i int) bool {
		return 0 <= i && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	digits := 0 // at the start, where they could number a list
	for i, r := range runes {
		switch {
		case strings.ContainsRune("\\`*[]<&#~", r),
			r == '_' && (!inWord(i-1) || !inWord(i+1)),
			i == 0 && strings.ContainsRune("-+=>|", r),
			i > 0 && i == digits && (r == '.' || r == ')'):
			b.WriteByte('\\')
		case i == digits && '0' <= r && r <= '9':
			digits++
		}
		b.WriteRune(r)
	}
	return b.String()
}

// sentence returns s as Markdown with a full stop, unless it is empty or ends in one.
func sentence(s string) string { return escaped(withFullStop(s)) }

// withFullStop returns s as one line that ends a sentence, unless it is empty.
func withFullStop(s string) string {
	s = oneLine(s)
	if s == "" || strings.TrimRight(s, ".!?。") != s {
		return s
	}
	return s + "."
}

// codeSpan returns s as a code span. A value that spaces alone can't show is quoted.
func codeSpan(s string) string {
	if s == "" || s != oneLine(s) {
		s = strconv.Quote(s)
	}
	ticks := fence(s, 1)
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

func codeSpans(list []string) string {
	spans := make([]string, len(list))
	for i, s := range list {
		spans[i] = codeSpan(s)
	}
	return strings.Join(spans, ", ")
}

// codeBlock returns s as a fenced block.
func codeBlock(language, s string) string {
	s = strings.TrimRight(verbatim(s), " \t\n")
	ticks := fence(s, 3)
	return ticks + language + "\n" + s + "\n" + ticks
}

// verbatim returns s with the line ends that survive a checkout.
func verbatim(s string) string {
	return strings.ReplaceAll(unixLines(strings.ToValidUTF8(s, "\uFFFD")), "\r", "\n")
}

// fence returns at least n backticks, and more than s has in a row.
func fence(s string, n int) string {
	run := 0
	for _, r := range s {
		if r == '`' {
			run++
		} else {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}

// yamlString quotes s for the front matter. Go's escapes are also YAML's. Some
// readers end the front matter at any three hyphens, even inside a string.
func yamlString(s string) string {
	return strings.ReplaceAll(strconv.Quote(s), "---", `-\x2d\x2d`)
}

// A page is a Markdown document, as its blocks.
type page []string

func (p *page) add(blocks ...string) {
	for _, b := range blocks {
		if b != "" {
			*p = append(*p, b)
		}
	}
}

func (p page) String() string { return strings.Join(p, "\n\n") + "\n" }

func comment(s string) string { return "<!-- " + s + " -->" }

func bullets(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "- " + strings.Join(items, "\n- ")
}
