package shape

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// A Cut records that only the first Kept of Total characters or elements of the
// value at Path are shown.
type Cut struct {
	Path  string `json:"path"`
	Kept  int    `json:"kept"`
	Total int    `json:"total"`
}

// Report returns the JSON that announces cuts and says where the whole is, or ""
// if there are none.
func Report(fullOutput string, cuts []Cut) string {
	if len(cuts) == 0 {
		return ""
	}
	return jsonw.Plain(struct {
		FullOutput string `json:"full_output,omitempty"`
		Cuts       []Cut  `json:"cuts"`
	}{fullOutput, cuts})
}

// Clip shortens text for a message to size bytes of JSON, and says so.
func Clip(text string, size int) string {
	for i, r := range text {
		size -= Width(r)
		if size < 0 {
			return fmt.Sprintf("%s… (%d more bytes)", text[:i], len(text)-i)
		}
	}
	return text
}

// Largest returns the largest n from low to high that fits, or 0 if none does.
func Largest(low, high int, fits func(n int) bool) int {
	return search(low, high, fits, func(int, int) bool { return false })
}

// NearlyLargest is like [Largest] with fewer tries: its n may be 2% too small.
func NearlyLargest(low, high int, fits func(n int) bool) int {
	return search(low, high, fits, func(best, high int) bool { return best > 0 && high-best <= best/64 })
}

func search(low, high int, fits func(n int) bool, closeEnough func(best, high int) bool) int {
	best := 0
	for low <= high && !closeEnough(best, high) {
		if n := low + (high-low)/2; fits(n) {
			best = n
			low = n + 1
		} else {
			high = n - 1
		}
	}
	return best
}

// elementShare is the least room an array's element gets, so that a long array
// loses elements before its short strings lose their ends.
const elementShare = 1024

// Shorten cuts each string and array in doc to about room bytes, and each string
// to chars characters unless that is 0. The paths of the cuts begin with at.
func Shorten(doc string, at Path, room, chars int) (string, []Cut) {
	c := cutter{chars: chars}
	c.value(doc, at, room)
	return string(c.out), c.cuts
}

type cutter struct {
	out   jsonw.Buffer
	cuts  []Cut
	chars int
}

func (c *cutter) value(raw string, at Path, room int) {
	switch {
	case len(raw) <= room && (c.chars == 0 || len(raw) <= c.chars+2), !strings.ContainsRune(`"[{`, rune(raw[0])):
		c.out = append(c.out, raw...)
	case raw[0] == '"':
		c.text(jsonw.Text(raw), at, room)
	case raw[0] == '[':
		c.array(raw, at, room)
	default:
		c.out = append(c.out, '{')
		jsonw.Each(raw, func(key, member string) bool {
			c.out.Raw(key, "")
			c.value(member, append(at, key), room)
			return true
		})
		c.out.Close('}')
	}
}

func (c *cutter) text(s string, at Path, room int) {
	end, kept := len(s), 0
	for i, r := range s {
		if room -= Width(r); room < 0 || kept == c.chars && c.chars > 0 {
			end = i
			c.cuts = append(c.cuts, Cut{at.String(), kept, kept + utf8.RuneCountInString(s[i:])})
			break
		}
		kept++
	}
	c.out = jsonw.AppendString(c.out, s[:end])
}

// Width returns how many bytes r takes in a JSON string.
func Width(r rune) int {
	switch {
	case r == '"' || r == '\\' || r == '\n' || r == '\r' || r == '\t':
		return 2
	case jsonw.Unsafe(r):
		return 6
	}
	return utf8.RuneLen(r)
}

func (c *cutter) array(raw string, at Path, room int) {
	total := 0
	jsonw.Each(raw, func(_, _ string) bool { total++; return true })
	share := room
	if len(raw) > room && total > 0 {
		share = max(room/total*7/8, min(room, elementShare))
	}
	start, kept := len(c.out), 0
	c.out = append(c.out, '[')
	jsonw.Each(raw, func(_, element string) bool {
		mark, cuts := len(c.out), len(c.cuts)
		c.out.Next()
		c.value(element, append(at, strconv.Itoa(kept)), share)
		// The first element may overshoot: an object is as long as its members together.
		if size := len(c.out) - start; size > room && (kept > 0 || size > 8*room) {
			c.out, c.cuts = c.out[:mark], c.cuts[:cuts]
			return false
		}
		kept++
		return true
	})
	c.out.Close(']')
	if kept < total {
		c.cuts = append(c.cuts, Cut{at.String(), kept, total})
	}
}
