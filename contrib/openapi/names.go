package openapi

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/agcli-go/agcli/extend"
)

const (
	maxName  = 64 // of an MCP tool or argument
	maxGroup = 24
)

// kebab returns the ASCII words of text, without accents, in kebab case.
func kebab(text string) string {
	return extend.Kebab(strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII:
			return r
		case unicode.IsMark(r):
			return -1
		}
		return ' '
	}, norm.NFD.String(text)))
}

// slug is kebab, with a name also for text that has no ASCII letter or digit.
func slug(text string) string {
	if name := kebab(text); name != "" {
		return name
	}
	return "x" + digest(text)
}

func groupName(tag string) string {
	if tag == "" {
		return ""
	}
	return shorten(slug(tag), maxGroup)
}

func digest(text string) string { return fmt.Sprintf("%06x", crc32.ChecksumIEEE([]byte(text))>>8) }

// shorten replaces the middle of a long name by a digest. The end stays, since
// it tells whether a flag is secret.
func shorten(name string, most int) string {
	if len(name) <= most {
		return name
	}
	keep := (most - 8) / 2
	return strings.TrimSuffix(name[:keep], "-") + "-" + digest(name) + "-" + strings.TrimPrefix(name[len(name)-keep:], "-")
}

// nameCommands makes the names distinct, and short enough for MCP tools. Every
// party to a collision is renamed, so that an operation which is added to the
// description can't take over the name of another.
func nameCommands(parent string, entries []*entry) {
	type place struct{ group, name string }
	suffixes := []func(int, *entry) string{
		func(_ int, e *entry) string { return kebab(e.Method) },
		func(_ int, e *entry) string { return digest(e.Method + " " + e.Path) },
		func(i int, _ *entry) string { return strconv.Itoa(i) },
	}
	fit := func(e *entry, name string) { e.Name = shorten(name, max(16, maxName-len(parent)-len(e.Group)-2)) }
	for _, e := range entries {
		fit(e, e.Name)
	}
	for _, suffix := range suffixes {
		uses := map[place]int{}
		for _, e := range entries {
			uses[place{e.Group, e.Name}]++
			uses[place{"", e.Group}]++
		}
		for i, e := range entries {
			if uses[place{e.Group, e.Name}] > 1 {
				fit(e, e.Name+"-"+suffix(i, e))
			}
		}
	}
}

// nameFlags gives each input a key. The first to want a free name gets it, and
// the others get their location before it: --query-format, then --query2-format.
func nameFlags(inputs []*input, taken []string) {
	used := make(map[string]bool, len(taken)+2*len(inputs))
	for _, name := range taken {
		used[name] = true
	}
	claim := func(in *input, name string) {
		name = shorten(name, maxName)
		spellings := []string{name, name + "-stdin"}
		if in.isSwitch() {
			spellings[1] = "no-" + name
		}
		if !used[spellings[0]] && !used[spellings[1]] {
			in.key, used[spellings[0]], used[spellings[1]] = name, true, true
		}
	}
	for _, in := range inputs {
		claim(in, slug(in.name))
	}
	for _, in := range inputs {
		for n, prefix := 2, in.in; in.key == ""; n, prefix = n+1, in.in+strconv.Itoa(n) {
			claim(in, prefix+"-"+slug(in.name))
		}
	}
}
