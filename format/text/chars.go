package text

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/agcli-go/agcli/internal/quote"
)

// escape returns s with its unsafe characters written as in Go.
func escape(s string) string {
	return quote.ReplaceUnsafe(s, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// lines returns the escaped lines of s, at least one.
func lines(s string) []string {
	list := strings.Split(strings.TrimSuffix(strings.ReplaceAll(s, "\r\n", "\n"), "\n"), "\n")
	for i := range list {
		list[i] = escape(list[i])
	}
	return list
}

// width returns how many columns an escaped string takes.
func width(s string) int {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return uniseg.StringWidth(s)
		}
	}
	return len(s)
}

// head returns the longest start of s that fits room and splits no character.
func head(s string, room int) string {
	rest, state := s, -1
	for rest != "" {
		_, after, w, next := uniseg.FirstGraphemeClusterInString(rest, state)
		if room -= w; room < 0 {
			break
		}
		rest, state = after, next
	}
	return s[:len(s)-len(rest)]
}

// wrap breaks s at spaces into lines that fit room. A longer word is broken too
// if hard is set, and else sticks out.
func wrap(s string, room int, hard bool) (out []string) {
	for {
		end := len(head(s, room))
		if end < len(s) && s[end] != ' ' {
			switch space := strings.LastIndexByte(s[:end], ' '); {
			case space > 0 && strings.TrimLeft(s[:space], " ") != "":
				end = space
			case !hard || end == 0:
				word, _, _ := strings.Cut(s[end:], " ")
				end += len(word)
			}
		}
		out = append(out, strings.TrimRight(s[:end], " "))
		if s = strings.TrimLeft(s[end:], " "); s == "" {
			return out
		}
	}
}
