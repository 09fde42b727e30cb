package agcli

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agcli-go/agcli/internal/cursor"
	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/shape"
)

const (
	// maxBatch is the most rows that a handler is asked for at once.
	maxBatch = 1000
	// maxFields is the most fields that a list names.
	maxFields = 100
)

// A Page is the result of a handler that pages at its source, by Call.Limit and
// Call.Cursor. For a larger limit, or --full, the handler is called until it is met.
type Page[T any] struct {
	// Items are the rows.
	Items []T
	// Next is the handler's own cursor for the rows that follow, or "" at the end. It
	// should name a row, not a position, so that it survives changes. Callers get it
	// wrapped, but not encrypted.
	Next string
	// Total is the number of rows in all pages, or 0 if that is unknown.
	Total int
}

// A batch is the rows that one call fetched.
type batch struct {
	rows  reflect.Value
	next  string
	total int
}

type pager interface {
	batch() batch
	with(batch) any
}

func (p Page[T]) batch() batch { return batch{reflect.ValueOf(p.Items), p.Next, p.Total} }

func (Page[T]) with(b batch) any {
	items, _ := b.rows.Interface().([]T)
	return Page[T]{items, b.next, b.total}
}

func (r *run) batchOf(value any) (batch, *Error) {
	if v := reflect.ValueOf(value); value == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return batch{rows: reflect.ValueOf([]any{})}, nil
	}
	if p, ok := value.(pager); ok {
		return p.batch(), nil
	}
	if rows, ok := jsonw.List(value); ok {
		return batch{rows: rows}, nil
	}
	return batch{}, BadDefinition("command %q is Paged, but returned %T and not a slice or a Page", r.op, value)
}

// limit returns how many rows the page may have.
func (r *run) limit() int {
	budget := r.budget()
	n, _ := strconv.Atoi(r.flags[flagLimit].text)
	return min(cmp.Or(n, budget.Items), budget.Bytes/2, maxLimit) // a row takes two bytes at least
}

// batchSize returns how many rows to fetch from a handler that pages at its source.
func (r *run) batchSize() int {
	switch {
	case r.cursor.Count > 0: // the same batch again, for the rest of it
		return max(1, r.cursor.Size)
	case r.budget().Bytes < unlimited:
		return min(r.limit(), maxBatch)
	}
	return r.limit()
}

// fetchRest calls the handler again while it has fewer rows than were asked for
// only because it is never asked for more than maxBatch.
func (r *run) fetchRest(ctx context.Context, c *Call, value any) (any, error) {
	first, ok := value.(pager)
	size := r.batchSize()
	if !ok || size <= maxBatch {
		return value, nil
	}
	all, _ := r.batchOf(value)
	if all.next == "" {
		return value, nil
	}
	all.rows = all.rows.Slice3(0, all.rows.Len(), all.rows.Len()) // appending must not write to the handler's array
	for again := *c; all.next != "" && all.rows.Len() < size; {
		if ctx.Err() != nil {
			return nil, endOf(ctx)
		}
		again.Cursor, again.Limit = all.next, min(size-all.rows.Len(), maxBatch)
		value, err := r.cmd().Handler.handle(ctx, &again)
		if err != nil {
			return nil, err
		}
		more, _ := r.batchOf(value)
		if !more.rows.IsValid() || more.rows.Type() != all.rows.Type() || more.next == all.next {
			return nil, BadDefinition("command %q did not return the next Page for its own cursor", r.op)
		}
		all.rows, all.next = reflect.AppendSlice(all.rows, more.rows), more.next
	}
	return first.with(all), nil
}

// identity is what ties a cursor to its call.
func (r *run) identity() string {
	if r.wantsHelp() {
		return "help " + r.op + " " + r.flags[flagSearch].text
	}
	return r.op + string(r.arguments(func(p *param, _ *input) bool { return !p.secret && p.shared == noFlag }))
}

func (r *run) readCursor() *Error {
	s := r.flags[flagCursor]
	var ok bool
	if s.text == "" {
		return nil
	}
	if r.cursor, ok = cursor.Decode(s.text, r.identity()); !ok {
		return r.invalidCursor("the cursor is damaged, or belongs to a call with other arguments")
	}
	return nil
}

func (r *run) invalidCursor(message string) *Error {
	return &Error{Exit: ExitUsage, Code: "INVALID_CURSOR", Message: message, Fix: "Start again without " + r.flagLabel(flagCursor) + "."}
}

// A list is a page of rows on its way into an answer.
type list struct {
	batch
	at    cursor.Cursor // what was delivered before this page
	raw   string        // the page's rows, as the handler gave them
	whole string        // masked
	items string        // and projected; "" if --select asked only for metadata
	count int
	// With --select, only the metadata in asked stays.
	selected bool
	asked    []string
}

// page makes the body of a paged command's answer.
func (r *run) page(a *answer, value any) (err *Error) {
	l := &list{at: r.cursor}
	if l.batch, err = r.batchOf(value); err != nil {
		return err
	}
	l.at.Size = r.batchSize()
	if l.at.Count > 0 {
		if err := r.resume(l); err != nil {
			return err
		}
	}
	from := l.at.Start + l.at.Count
	l.count = min(r.limit(), l.rows.Len()-from)
	if l.raw, err = r.marshal(l.rows.Slice(from, from+l.count).Interface(), "the result"); err != nil {
		return err
	}
	l.whole = r.redact(l.raw)
	if err := r.projectList(a, l); err != nil {
		return err
	}
	if err := tooDeep(l.items, "the result"); err != nil {
		return err
	}
	a.kind, a.list = "list", l
	r.fillList(a, l.count)
	return nil
}

// resume finds the rows that were delivered already, which may have moved.
func (r *run) resume(l *list) (err *Error) {
	const chunk = 64
	var hashes []uint64
	base := -1
	start, ok := l.at.Locate(l.rows.Len(), func(row int) uint64 {
		if first := row - row%chunk; first != base && err == nil {
			var doc string
			_, failure := r.guard(func() (_ any, err error) {
				doc, _, err = jsonw.Marshal(l.rows.Slice(first, min(first+chunk, l.rows.Len())).Interface())
				return nil, err
			})
			if failure != nil {
				err = unserializable("the result", failure)
			}
			base, hashes = first, r.hashRows(hashes[:0], doc, chunk)
		}
		if err != nil {
			return 0
		}
		return hashes[row-base]
	})
	switch {
	case err != nil:
		return err
	case !ok:
		return r.invalidCursor("rows of the earlier pages have changed since, so going on could skip or repeat some")
	case start > l.at.Start:
		r.notice(fmt.Sprintf("new rows before the first page are not shown: %d", start-l.at.Start))
	}
	l.at.Start = start
	return nil
}

// hashRows appends the identities of the first n rows of a JSON array.
func (r *run) hashRows(hashes []uint64, rows string, n int) []uint64 {
	jsonw.Each(rows, func(_, row string) bool {
		if out := r.cmd().Output; out != nil && out.Key != "" && row[0] == '{' {
			key := jsonw.Member(row, out.Key)
			if row = cmp.Or(key, row); key == "" {
				r.notice(fmt.Sprintf("a row lacks %q, which the command declares as its key", out.Key))
			}
		}
		hashes = append(hashes, cursor.Hash(row))
		return len(hashes) < n
	})
	return hashes
}

// projectList applies --select and --compact to the rows, which both items.id
// and id reach. A name that no row has may be one of the list's own.
func (r *run) projectList(a *answer, l *list) *Error {
	l.items = l.whole
	if !r.flags[flagSelect].set && !r.on(flagCompact) {
		return nil
	}
	isOwn := func(path shape.Path) bool {
		return len(path) == 1 && slices.Contains([]string{"count", "total", "truncated", "next_cursor", "fields"}, path[0])
	}
	p, err := r.narrow(l.whole, r.paths, func(path shape.Path) []shape.Path {
		switch {
		case path[0] == "items":
			return []shape.Path{path[1:], path}
		case l.count == 0 && isOwn(path):
			return nil
		}
		return []shape.Path{path}
	})
	if err != nil {
		return err
	}
	var misses []shape.Path
	for _, path := range p.misses {
		if isOwn(path) {
			l.asked = append(l.asked, path[0])
		} else {
			misses = append(misses, path)
		}
	}
	if l.items, l.selected = p.doc, p.selected || len(l.asked) > 0; l.selected && !p.selected {
		l.items = ""
	}
	r.warnOfMisses(a, misses, l.selected, l.whole, "items.")
	return nil
}

// fillList writes the list with its first n rows into the answer.
func (r *run) fillList(a *answer, n int) {
	l := a.list
	next := r.nextCursor(l, n)
	shown := func(key string) bool { return !l.selected || slices.Contains(l.asked, key) }
	b := append(make(jsonw.Buffer, 0, 128+len(l.items)), '{')
	b.OptRaw("items", firstRows(l.items, n, l.count))
	if shown("count") {
		b.Int("count", int64(n))
	}
	total := l.total
	if total == 0 && (l.at.Source != "" || l.next != "") {
		total = -1
	}
	if total >= 0 && (shown("total") || next != "") {
		b.Int("total", int64(cmp.Or(total, l.rows.Len())))
	}
	if shown("truncated") || next != "" {
		b.Bool("truncated", next != "")
	}
	b.OptText("next_cursor", next)
	var fields []string
	if shown("fields") {
		if fields = fieldsOf(firstRows(l.whole, n, l.count)); len(fields) > 0 {
			b.Raw("fields", jsonw.Strings(fields))
		}
	}
	if n < l.count && !l.selected && r.offers(flagSelect) {
		b.Text("guidance", fmt.Sprintf("Only %d rows fit the output budget; %s makes rows smaller.", n, r.flagLabel(flagSelect)))
	}
	a.body, a.first, a.last = b.End('}'), nil, nil
	if r.on(flagQuiet) {
		return
	}
	if next != "" {
		a.first = r.offerRepeat("Next page", "next-page", func(again *run) { again.flags[flagCursor] = setting{next, true} })
	}
	if len(fields) > 0 && !r.flags[flagSelect].set && r.applies(flagSelect) {
		a.last = r.offerRepeat("Keep only the fields you need", "select", func(again *run) {
			again.flags[flagSelect] = setting{strings.Join(fields, ","), true}
		})
	}
}

// nextCursor returns the cursor for what follows the page's first n rows, if anything does.
func (r *run) nextCursor(l *list, n int) string {
	at := l.at
	if at.Start+at.Count+n == l.rows.Len() {
		if l.next == "" {
			return ""
		}
		return cursor.Cursor{Source: l.next}.Encode(r.identity())
	}
	at.Count += n
	for _, hash := range r.hashRows(nil, l.raw, n) {
		at.Sum += hash
	}
	return at.Encode(r.identity())
}

// firstRows returns the first n of the count elements of a JSON array.
func firstRows(rows string, n, count int) string {
	if n == count || rows == "" {
		return rows
	}
	end := 0
	jsonw.Each(rows, func(_, row string) bool {
		end += len(row) + 1
		n--
		return n > 0
	})
	return rows[:end] + "]"
}

// fieldsOf returns the sorted paths of the rows' members, unless they are too many to help.
func fieldsOf(rows string) []string {
	var keys []string
	jsonw.Each(rows, func(_, row string) bool {
		if i := 0; row[0] == '{' {
			jsonw.Each(row, func(key, _ string) bool {
				if (i >= len(keys) || keys[i] != key) && !slices.Contains(keys, key) {
					keys = append(keys, key)
				}
				i++
				return len(keys) <= maxFields
			})
		}
		return len(keys) <= maxFields
	})
	for i, key := range keys {
		keys[i] = shape.Path{"items", key}.String()
	}
	if slices.Sort(keys); len(keys) > maxFields || len(strings.Join(keys, "")) > 40*maxFields {
		return nil
	}
	return keys
}
