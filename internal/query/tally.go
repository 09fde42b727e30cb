package query

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/shape"
)

// A tally counts values, in memory that is bounded by its limit.
type tally struct {
	// limit is how many different values it holds. Past that, it forgets the rarer half.
	limit  int
	groups map[string]*group
	// shortBy is the most by which forgetting may have lowered any count.
	shortBy int
}

type group struct {
	count int
	// label is what the group is shown as.
	label string
}

func (t *tally) addValue(text string) { t.groupOf(text, text).count++ }

// addLine counts a line together with those that differ from it only in their digits.
func (t *tally) addLine(line string) {
	const maxLabel = 300
	form := joinLines(line, "", true)
	if len(form) > maxLabel { // A digest stands for the whole, so that the memory stays bounded.
		digest := fnv.New128a()
		_, _ = io.WriteString(digest, form) // A hash never fails.
		sum := digest.Sum(nil)
		label := fmt.Sprintf("%s…%x…%s", form[:maxLabel*2/3], sum[12:], form[len(form)-maxLabel/3:])
		t.groupOf(string(sum), strings.ToValidUTF8(label, "")).count++
		return
	}
	if len(line) > 2*maxLabel { // Its numbers are too long to keep.
		line = form
	}
	g := t.groupOf(form, line)
	g.count++
	if g.label != line {
		g.label = joinLines(g.label, line, false)
	}
}

// joinLines returns a with # for each of its numbers that b does not have in the same
// place, or with all for every number. Lines of one group differ in nothing else.
func joinLines(a, b string, all bool) string {
	isNumberByte := func(c byte) bool { return isDigit(c) || c == '#' }
	cutNumber := func(text string) (before, number, after string) {
		start := 0
		for start < len(text) && !isNumberByte(text[start]) {
			start++
		}
		end := start
		for end < len(text) && isNumberByte(text[end]) {
			end++
		}
		return text[:start], text[start:end], text[end:]
	}
	var joined strings.Builder
	joined.Grow(len(a))
	for a != "" {
		var before, number, other string
		before, number, a = cutNumber(a)
		_, other, b = cutNumber(b)
		if number != "" && (all || number != other) {
			number = "#"
		}
		joined.WriteString(before)
		joined.WriteString(number)
	}
	return joined.String()
}

func (t *tally) groupOf(key, label string) *group {
	if g := t.groups[key]; g != nil {
		return g
	}
	if t.groups == nil {
		t.groups = map[string]*group{}
	}
	if len(t.groups) >= t.limit {
		median := t.largestFirst()[t.limit/2].count
		maps.DeleteFunc(t.groups, func(_ string, g *group) bool { return g.count <= median })
		t.shortBy += median
	}
	// The texts are parts of a large document, which they must not keep alive.
	g := &group{label: strings.Clone(label)}
	t.groups[strings.Clone(key)] = g
	return g
}

func (t *tally) largestFirst() []*group {
	return slices.SortedFunc(maps.Values(t.groups), func(a, b *group) int {
		return cmp.Or(cmp.Compare(b.count, a.count), strings.Compare(a.label, b.label))
	})
}

// commonest lists the largest groups for a message.
func (t *tally) commonest() string {
	const shown, labelSize = 8, 80
	groups := t.largestFirst()
	var parts []string
	for _, g := range groups[:min(len(groups), shown)] {
		parts = append(parts, fmt.Sprintf("%s (%d)", jsonw.String(shape.Clip(g.label, labelSize)), g.count))
	}
	if len(groups) > shown || t.shortBy > 0 {
		parts = append(parts, "and more")
	}
	return strings.Join(parts, ", ")
}
