package main

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// compile returns the test for one of grep's patterns: a basic or extended
// regular expression or a fixed string, or several on lines of their own.
func compile(pattern string, extended, fixed, fold bool, words wordChars) (func(line []byte) bool, error) {
	var tests []func([]byte) bool
	for p := range strings.SplitSeq(pattern, "\n") {
		literal, expr := fixed || regexp.QuoteMeta(p) == p, regexp.QuoteMeta(p)
		if text := []byte(p); literal && !fold { // also for bytes that aren't UTF-8, which regexp refuses
			tests = append(tests, func(line []byte) bool { return bytes.Contains(line, text) })
			continue
		}
		var err error
		if !literal {
			if expr, err = translate(p, extended, words); err != nil {
				return nil, err
			}
		}
		if fold {
			expr = "(?i)" + expr
		}
		test, err := compileExpression(expr, words)
		if bad, ok := errors.AsType[*syntax.Error](err); ok { // It quotes the translation, which can be very long.
			return nil, fmt.Errorf("%s: %s", p, bad.Code)
		}
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	return func(line []byte) bool {
		return slices.ContainsFunc(tests, func(test func([]byte) bool) bool { return test(line) })
	}, nil
}

// compileExpression returns the test for a regular expression in the syntax of package regexp.
func compileExpression(expr string, words wordChars) (func(line []byte) bool, error) {
	matcher, err := newWordMatcher(expr, words)
	if err != nil {
		return nil, err
	}
	if matcher != nil {
		return matcher.match, nil
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	return re.Match, nil
}

// translate rewrites a POSIX regular expression for package regexp.
func translate(pattern string, extended bool, words wordChars) (string, error) {
	// A token is a bracket expression, an escape or a character.
	tokens := regexp.MustCompile(`\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\?.`).FindAllString(pattern, -1)
	if !extended { // where these are operators with a backslash, and characters without
		for i, t := range tokens {
			if len(t) == 1 && strings.Contains("(){}|+?", t) {
				tokens[i] = `\` + t
			} else if len(t) == 2 && t[0] == '\\' && strings.Contains("(){}|+?", t[1:]) {
				tokens[i] = t[1:]
			}
		}
	}
	out := []string{"("} // the start is like that of a group
	for i, t := range tokens {
		before := out[len(out)-1]
		first := before == "(" || before == "|"
		last := i == len(tokens)-1 || tokens[i+1] == ")" || tokens[i+1] == "|"
		switch {
		case t[0] == '[':
			if strings.Contains(t[1:], "[.") || strings.Contains(t[1:], "[=") {
				return "", fmt.Errorf("%s: collating elements are not supported", t)
			}
			t = strings.ReplaceAll(t, `\`, `\\`)
		case t == `\<`:
			t = wordStart
		case t == `\>`:
			t = wordEnd
		case t == `\w`:
			t = "[" + words.class() + "]"
		case t == `\W`:
			t = "[^" + words.class() + "]"
		case strings.Contains("*+?{", t) && slices.Contains([]string{wordStart, wordEnd, `\b`, `\B`}, before):
			return "", fmt.Errorf("%s: a word boundary can't be repeated", t)
		case len(t) == 2 && t[0] == '\\' && '1' <= t[1] && t[1] <= '9':
			return "", fmt.Errorf("%s: back-references are not supported", t)
		case len(t) > 1 && t[0] == '\\' && !strings.Contains("bBsS", t[1:]):
			t = regexp.QuoteMeta(t[1:])
		case t == "?" && (before == "+" || before == "}"): // optional to grep, but lazy to regexp
			return "", fmt.Errorf("%s?: put the repetition in a group before the ?", before)
		case t == "," && before == "{":
			t = "0,"
		case !extended && (t == "^" && !first || t == "$" && !last || strings.Contains("*+?{", t) && (first || before == "^")):
			t = `\` + t
		}
		out = append(out, t)
	}
	return strings.Join(out[1:], ""), nil
}
