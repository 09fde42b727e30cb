package main

import (
	"cmp"
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Package regexp knows only the ASCII boundaries of words, and can't tell their
// starts from their ends. This file runs a pattern that has such boundaries.

// A line holds no line end, so these two are free to stand for \< and \>.
const (
	wordStart = `(?m:^)`
	wordEnd   = `(?m:$)`
)

// wordChars are the characters that words are made of.
type wordChars []*unicode.RangeTable

// wordCharsOf returns the letters, the digits and the underscore. As in GNU grep,
// they are only those of ASCII if the environment names the locale C or POSIX.
func wordCharsOf(getenv func(string) string) wordChars {
	ascii := &unicode.RangeTable{R16: []unicode.Range16{
		{Lo: '0', Hi: '9', Stride: 1}, {Lo: 'A', Hi: 'Z', Stride: 1}, {Lo: '_', Hi: '_', Stride: 1}, {Lo: 'a', Hi: 'z', Stride: 1},
	}}
	if locale := cmp.Or(getenv("LC_ALL"), getenv("LC_CTYPE"), getenv("LANG")); locale == "C" || locale == "POSIX" {
		return wordChars{ascii}
	}
	return wordChars{ascii, unicode.L, unicode.Nd, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase}
}

func (w wordChars) has(r rune) bool {
	if r < utf8.RuneSelf {
		return syntax.IsWordChar(r)
	}
	return unicode.In(r, w...)
}

// class returns the characters as the inside of a bracket expression.
func (w wordChars) class() string {
	var b strings.Builder
	add := func(low, high, stride uint32) {
		if stride == 1 {
			fmt.Fprintf(&b, `\x{%x}-\x{%x}`, low, high)
			return
		}
		for r := low; r <= high; r += stride {
			fmt.Fprintf(&b, `\x{%x}`, r)
		}
	}
	for _, table := range w {
		for _, r := range table.R16 {
			add(uint32(r.Lo), uint32(r.Hi), uint32(r.Stride))
		}
		for _, r := range table.R32 {
			add(r.Lo, r.Hi, r.Stride)
		}
	}
	return b.String()
}

// between returns the assertions that hold between two characters. -1 is an end of the line.
func (w wordChars) between(before, after rune) (holds syntax.EmptyOp) {
	switch wasWord, isWord := w.has(before), w.has(after); {
	case wasWord == isWord:
		holds = syntax.EmptyNoWordBoundary
	case isWord:
		holds = syntax.EmptyWordBoundary | syntax.EmptyBeginLine
	default:
		holds = syntax.EmptyWordBoundary | syntax.EmptyEndLine
	}
	if before < 0 {
		holds |= syntax.EmptyBeginText
	}
	if after < 0 {
		holds |= syntax.EmptyEndText
	}
	return holds
}

// A wordMatcher follows all the ways through a pattern at once, so its time is
// linear in the length of a line. It matches one line at a time.
type wordMatcher struct {
	program *syntax.Prog
	words   wordChars

	waiting, advanced []uint32 // instructions before and after the current character
	position          int      // counts on over all lines
	visited           []int    // the last position at which each instruction was reached
}

// newWordMatcher returns the matcher of a regular expression, or nil if that has no word boundaries.
func newWordMatcher(expr string, words wordChars) (*wordMatcher, error) {
	parsed, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	for _, inst := range program.Inst {
		if inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0 {
			return &wordMatcher{program: program, words: words, visited: make([]int, len(program.Inst))}, nil
		}
	}
	return nil, nil
}

func (m *wordMatcher) match(line []byte) bool {
	m.advanced = m.advanced[:0]
	for before := rune(-1); ; {
		r, size := utf8.DecodeRune(line)
		if size == 0 {
			r = -1
		}
		m.position++
		m.waiting = m.waiting[:0]
		m.advanced = append(m.advanced, uint32(m.program.Start)) // A match may start anywhere.
		holds := m.words.between(before, r)
		for _, pc := range m.advanced {
			if m.follow(pc, holds) {
				return true
			}
		}
		if size == 0 {
			return false
		}
		m.advanced = m.advanced[:0]
		for _, pc := range m.waiting {
			if inst := &m.program.Inst[pc]; inst.MatchRune(r) {
				m.advanced = append(m.advanced, inst.Out)
			}
		}
		before = r
		line = line[size:]
	}
}

// follow goes from an instruction to those that wait for a character, and reports
// whether it reached the end of the pattern.
func (m *wordMatcher) follow(pc uint32, holds syntax.EmptyOp) bool {
	if m.visited[pc] == m.position {
		return false
	}
	m.visited[pc] = m.position
	switch inst := &m.program.Inst[pc]; inst.Op {
	case syntax.InstMatch:
		return true
	case syntax.InstFail:
	case syntax.InstAlt, syntax.InstAltMatch:
		return m.follow(inst.Out, holds) || m.follow(inst.Arg, holds)
	case syntax.InstEmptyWidth:
		return syntax.EmptyOp(inst.Arg)&^holds == 0 && m.follow(inst.Out, holds)
	case syntax.InstCapture, syntax.InstNop:
		return m.follow(inst.Out, holds)
	default:
		m.waiting = append(m.waiting, pc)
	}
	return false
}
