package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/shape"
)

const (
	// A count by a field is exact up to this many different values, or groups of lines.
	maxValues     = 1 << 20
	maxLineGroups = 20_000
	// maxHints is how many different values are counted to name the commonest.
	maxHints = 1000
	// sampleSize is how many rows are kept to name the fields that exist.
	sampleSize = 100
)

// A Scan applies a query to rows, one at a time.
type Scan struct {
	// Looked is how many rows it was given, and Matched how many met the conditions.
	Looked, Matched int

	query  *Query
	fields []Field // as Query.Fields lists them
	seen   []bool  // for each field, whether any row had it
	sample []string
	// hints counts the values of each condition's field. It is nil once a row has met the condition.
	hints  []*tally
	counts tally

	keep   int
	kept   []keptRow
	pruned bool     // kept[keep-1] is a row that every later one must beat
	keys   []scalar // reused for each row
	values []string // the same
}

type keptRow struct {
	json  string
	keys  []scalar
	place int // among the matches, which keeps a sort stable
}

// NewScan starts a scan that keeps the first matches, in the query's order, up to keep of them.
func (q *Query) NewScan(keep int) *Scan {
	s := &Scan{query: q, fields: q.Fields(), keep: keep, counts: tally{limit: maxValues}}
	s.seen = make([]bool, len(s.fields))
	for range q.Where {
		s.hints = append(s.hints, &tally{limit: maxHints})
	}
	return s
}

// valuesOf returns the values of the field at an index. They are valid until the next call.
func (s *Scan) valuesOf(field int, row string) []string {
	values, found := s.fields[field].values(s.values[:0], row)
	s.values = values
	s.seen[field] = s.seen[field] || found
	return values
}

// Add looks at one row, which is JSON.
func (s *Scan) Add(row string) {
	s.Looked++
	matches := true
	for i := range s.query.Where {
		if !matches && s.hints[i] == nil && s.seen[i] { // There is nothing left to learn.
			continue
		}
		values := s.valuesOf(i, row)
		if s.query.Where[i].holds(values) {
			s.hints[i] = nil
			continue
		}
		matches = false
		if s.hints[i] != nil {
			countValues(s.hints[i], values)
		}
	}
	if s.Unseen() != nil {
		s.lookForFields(row)
	}
	if !matches {
		return
	}
	s.Matched++
	switch {
	case s.query.CountBy != nil:
		countValues(&s.counts, s.valuesOf(len(s.fields)-1, row))
	case !s.query.Count:
		s.keepRow(row)
	}
}

func (s *Scan) lookForFields(row string) {
	for i := range s.fields {
		if !s.seen[i] {
			s.valuesOf(i, row)
		}
	}
	if s.Unseen() != nil && len(s.sample) < sampleSize {
		s.sample = append(s.sample, row)
	}
}

// countValues counts a row once for each different value that it has.
func countValues(t *tally, values []string) {
	if len(values) == 0 {
		t.addValue("null")
	}
	slices.Sort(values)
	for _, raw := range slices.Compact(values) {
		t.addValue(jsonw.Text(raw))
	}
}

func (s *Scan) keepRow(row string) {
	if len(s.query.Sort) == 0 {
		if len(s.kept) < s.keep {
			s.kept = append(s.kept, keptRow{json: strings.Clone(row)})
		}
		return
	}
	if s.pruned && s.compareRows(keptRow{keys: s.keysOf(row), place: s.Matched}, s.kept[s.keep-1]) > 0 {
		return
	}
	// The row is part of a large document, which it must not keep alive.
	row = strings.Clone(row)
	s.kept = append(s.kept, keptRow{row, slices.Clone(s.keysOf(row)), s.Matched})
	if len(s.kept) >= 2*s.keep {
		s.sortKept()
		s.pruned = true
	}
}

// keysOf returns what a row is sorted by. That is valid until the next call.
func (s *Scan) keysOf(row string) []scalar {
	s.keys = s.keys[:0]
	for i := range s.query.Sort {
		s.keys = append(s.keys, sortKey(s.valuesOf(len(s.query.Where)+i, row)))
	}
	return s.keys
}

func (s *Scan) compareRows(a, b keptRow) int {
	for i, order := range s.query.Sort {
		result := compare(a.keys[i], b.keys[i])
		bothHaveIt := a.keys[i].class != absent && b.keys[i].class != absent // A row without it is last either way.
		if order.Descending && bothHaveIt {
			result = -result
		}
		if result != 0 {
			return result
		}
	}
	return cmp.Compare(a.place, b.place)
}

func (s *Scan) sortKept() {
	if len(s.query.Sort) > 0 {
		slices.SortFunc(s.kept, s.compareRows)
	}
	s.kept = slices.Delete(s.kept, min(len(s.kept), s.keep), len(s.kept))
}

// TakeRows returns the rows that were kept, in order, and starts to keep anew.
func (s *Scan) TakeRows() []string {
	s.sortKept()
	rows := make([]string, len(s.kept))
	for i, row := range s.kept {
		rows[i] = row.json
	}
	s.kept = nil
	s.pruned = false
	return rows
}

// AddLine looks at one line of a log, which is the value of every field, and
// reports whether it meets the conditions.
func (s *Scan) AddLine(line string) bool {
	s.Looked++
	matches := true
	for i := range s.query.Where {
		c := &s.query.Where[i]
		if c.acceptsText(line, true) != c.negated {
			s.hints[i] = nil
			continue
		}
		matches = false
		if s.hints[i] != nil && s.Looked <= maxLineGroups { // Grouping is slow, and a sample serves for a hint.
			s.hints[i].addLine(line)
		}
	}
	if matches {
		s.Matched++
	}
	if matches && s.query.CountBy != nil {
		s.counts.limit = maxLineGroups
		s.counts.addLine(line)
	}
	return matches
}

// Unseen returns a field of the query that no row so far had, or nil.
func (s *Scan) Unseen() *Field {
	if i := slices.Index(s.seen, false); i >= 0 {
		return &s.fields[i]
	}
	return nil
}

// Assume counts the fields for which exists holds as seen.
func (s *Scan) Assume(exists func(shape.Path) bool) {
	for i := range s.fields {
		s.seen[i] = s.seen[i] || slices.ContainsFunc(s.fields[i].Readings, exists)
	}
}

// Sample returns some rows as a JSON array, while a field is unseen.
func (s *Scan) Sample() string { return jsonw.Array(s.sample) }

// Warnings returns what the caller should know about the answer: the conditions
// that nothing met, each with the values that there are, and any doubt about the counts.
func (s *Scan) Warnings() []string {
	var warnings []string
	for i, hint := range s.hints {
		if c := &s.query.Where[i]; hint != nil && s.Looked > 0 {
			warnings = append(warnings, fmt.Sprintf("nothing has %s; the commonest values of %s are %s", shape.Clip(c.Text, 100), c.Field.Path, hint.commonest()))
		}
	}
	if s.counts.shortBy > 0 {
		warnings = append(warnings, fmt.Sprintf("there are over %d different values, so rare ones were dropped on the way, and a count may be too low by up to %d",
			s.counts.limit, s.counts.shortBy))
	}
	return warnings
}

// CountJSON returns the answer to a query that counts, with the largest groups up to limit of them.
func (s *Scan) CountJSON(limit int) string {
	b := jsonw.Object()
	groups := s.counts.largestFirst()
	if s.query.CountBy != nil {
		b.Raw("counts", "{")
		for _, g := range groups[:min(len(groups), limit)] {
			b.Int(g.label, int64(g.count))
		}
		b.Close('}')
	}
	b.Int("total", int64(s.Matched))
	if len(s.query.Where) > 0 {
		b.Int("of", int64(s.Looked))
	}
	if len(groups) > limit && s.counts.shortBy == 0 {
		b.Int("distinct", int64(len(groups)))
	}
	b.OptBool("truncated", len(groups) > limit || s.counts.shortBy > 0)
	return b.End('}')
}
