package agcli

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agcli-go/agcli/internal/binding"
	"github.com/agcli-go/agcli/internal/cursor"
	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/shape"
	"github.com/agcli-go/agcli/internal/spec"
)

// maxBatch is the most rows that a handler is asked for at once.
const maxBatch = 1000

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

// A batch is the rows that were fetched for one call, of any type.
type batch struct {
	items reflect.Value // a slice
	next  string
	total int
}

// A pager is a [Page] of any type.
type pager interface {
	toBatch() batch
	// fromBatch returns a Page of the same type with other contents.
	fromBatch(batch) any
}

func (p Page[T]) toBatch() batch { return batch{reflect.ValueOf(p.Items), p.Next, p.Total} }

func (Page[T]) fromBatch(b batch) any {
	items, _ := b.items.Interface().([]T)
	return Page[T]{items, b.next, b.total}
}

// batchOf returns the rows that a paged command's handler returned.
func (inv *invocation) batchOf(value any) (batch, *Error) {
	if v := reflect.ValueOf(value); value == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return batch{items: reflect.ValueOf([]any{})}, nil
	}
	if p, ok := value.(pager); ok {
		return p.toBatch(), nil
	}
	if items, ok := jsonw.List(value); ok {
		return batch{items: items}, nil
	}
	return batch{}, BadDefinition("command %q is Paged, but returned %T and not a slice or a Page", inv.op, value)
}

// pageSize returns how many rows the page may have.
func (inv *invocation) pageSize() int {
	budget := inv.budget()
	limit, _ := strconv.Atoi(inv.args.Flag(flagLimit))
	return min(cmp.Or(limit, budget.Items), budget.Bytes/2, maxLimit) // A row takes two bytes at least.
}

// batchSize returns how many rows to fetch from a handler that pages at its source.
func (inv *invocation) batchSize() int {
	switch {
	case inv.cursor.Count > 0: // The same batch is fetched again, for the rest of it.
		return max(1, inv.cursor.Size)
	case inv.budget().Bytes < unlimited:
		return min(inv.pageSize(), maxBatch)
	}
	return inv.pageSize()
}

// fetchRest calls the handler again while it has returned fewer rows than the call
// wants only because it is never asked for more than maxBatch.
func (inv *invocation) fetchRest(ctx context.Context, c *Call, value any) (any, error) {
	firstPage, isPage := value.(pager)
	wanted := inv.batchSize()
	if !isPage || wanted <= maxBatch {
		return value, nil
	}
	all, _ := inv.batchOf(value)
	if all.next == "" {
		return value, nil
	}
	all.items = all.items.Slice3(0, all.items.Len(), all.items.Len()) // Appending must not write to the handler's array.
	for again := *c; all.next != "" && all.items.Len() < wanted; {
		if ctx.Err() != nil {
			return nil, endOf(ctx)
		}
		again.Cursor = all.next
		again.Limit = min(wanted-all.items.Len(), maxBatch)
		value, err := inv.command().Handler.handle(ctx, &again)
		if err != nil {
			return nil, err
		}
		more, _ := inv.batchOf(value)
		if !more.items.IsValid() || more.items.Type() != all.items.Type() || more.next == all.next {
			return nil, BadDefinition("command %q did not return the next Page for its own cursor", inv.op)
		}
		all.items = reflect.AppendSlice(all.items, more.items)
		all.next = more.next
	}
	return firstPage.fromBatch(all), nil
}

// cursorScope returns the text that ties a cursor to its call.
func (inv *invocation) cursorScope() string {
	if inv.wantsHelp() {
		return "help " + inv.op + " " + inv.args.Flag(flagSearch)
	}
	return inv.op + string(inv.args.Object(inv.params, func(p *spec.Param, _ binding.Value) bool { return !p.Secret && p.Shared == nil }))
}

func (s *session) readCursor(inv *invocation) *Error {
	token := inv.args.Flag(flagCursor)
	if token == "" {
		return nil
	}
	position, ok := cursor.Decode(token, inv.cursorScope())
	if !ok {
		return s.invalidCursor("the cursor is damaged, or belongs to a call with other arguments")
	}
	inv.cursor = position
	return nil
}

func (s *session) invalidCursor(message string) *Error {
	return usageError("INVALID_CURSOR", message, "Start again without "+s.caller.nameSetting(flagCursor)+".")
}

// offerNextPage returns the action that repeats a call from a cursor on.
func (s *session) offerNextPage(inv *invocation, token string) []string {
	return s.offerRepeat(inv, "Next page", "next-page", func(args *binding.Arguments) {
		if inv.wantsHelp() {
			args.ClearValues()
		}
		args.SetFlag(flagCursor, token)
	})
}

// A listResult is one page of a paged command's rows.
type listResult struct {
	batch
	// delivered is the part of the batch that earlier pages have shown.
	delivered cursor.Cursor
	count     int
	// The page's rows as a JSON array: as the handler gave them, masked, and projected.
	// projected is "" if --select asked only for members of the list itself.
	original, masked, projected string
	// Once --select has matched, only the list's own members that it names stay.
	selected bool
	named    []string
}

func newListResult(a *answer, value any) (result, *Error) {
	inv := a.inv
	fetched, err := inv.batchOf(value)
	if err != nil {
		return nil, err
	}
	l := &listResult{batch: fetched, delivered: inv.cursor}
	l.delivered.Size = inv.batchSize()
	if l.delivered.Count > 0 {
		if err := l.findDelivered(a); err != nil {
			return nil, err
		}
	}
	from := l.delivered.Start + l.delivered.Count
	l.count = min(inv.pageSize(), l.items.Len()-from)
	l.original, err = a.session.marshal(l.items.Slice(from, from+l.count).Interface(), "the result")
	return l, err
}

// findDelivered finds the rows that earlier pages have shown, which may have moved.
func (l *listResult) findDelivered(a *answer) *Error {
	start, found, err := l.delivered.Locate(l.items.Len(), func(from, to int) (hashes []uint64, err error) {
		err = a.session.guard(func() error {
			doc, _, err := jsonw.Marshal(l.items.Slice(from, to).Interface())
			hashes = hashRows(a, doc)
			return err
		})
		return hashes, err
	})
	switch {
	case err != nil:
		return unserializable("the result", nil, err)
	case !found:
		return a.session.invalidCursor("rows of the earlier pages have changed since, so going on could skip or repeat some")
	case start > l.delivered.Start:
		a.session.notice(fmt.Sprintf("new rows before the first page are not shown: %d", start-l.delivered.Start))
	}
	l.delivered.Start = start
	return nil
}

// hashRows returns the identity of each row of a JSON array.
func hashRows(a *answer, rows string) []uint64 {
	key := a.inv.outputRules().Key
	hashes, keyless := cursor.HashRows(rows, key)
	if keyless {
		a.session.notice(fmt.Sprintf("a row lacks %q, which the command declares as its key", key))
	}
	return hashes
}

func (*listResult) kind() string { return "list" }

func (l *listResult) rows() int { return l.count }

func (l *listResult) mask(a *answer) { l.masked = a.session.maskData(l.original, "the result") }

func (*listResult) cuttable(body string) (string, shape.Path) {
	return jsonw.Member(body, "items"), shape.Path{"result", "items"}
}

// isListMember reports whether a path names one of the members beside a list's items.
func isListMember(path shape.Path) bool {
	return len(path) == 1 && slices.Contains([]string{"count", "total", "truncated", "next_cursor", "fields"}, path[0])
}

// project reaches the rows by both items.id and id. A name that no row has may be
// one of the list's own members.
func (l *listResult) project(a *answer) *Error {
	p, err := a.project(l.masked, func(path shape.Path) []shape.Path {
		switch {
		case path[0] == "items":
			return []shape.Path{path[1:], path}
		case l.count == 0 && isListMember(path):
			return nil
		}
		return []shape.Path{path}
	})
	if err != nil {
		return err
	}
	var misses []shape.Path
	for _, path := range p.Misses {
		if isListMember(path) {
			l.named = append(l.named, path[0])
		} else {
			misses = append(misses, path)
		}
	}
	l.selected = p.Selected || len(l.named) > 0
	if p.Selected || !l.selected {
		l.projected = p.Doc
	}
	a.warnOfMisses(misses, l.selected, l.masked, "items.")
	return checkDepth(l.projected, "the result")
}

func (l *listResult) fill(a *answer, rows int) {
	s, inv := a.session, a.inv
	shows := func(member string) bool { return !l.selected || slices.Contains(l.named, member) }
	next := l.nextCursor(a, rows)
	partial := next != "" // No selection hides that.
	var fields []string
	if shows("fields") {
		fields = shape.Fields(l.firstRows(l.masked, rows), "items")
	}

	b := append(make(jsonw.Buffer, 0, 128+len(l.projected)), '{')
	b.OptRaw("items", l.firstRows(l.projected, rows))
	if shows("count") {
		b.Int("count", int64(rows))
	}
	if total, known := l.totalRows(); known && (shows("total") || partial) {
		b.Int("total", int64(total))
	}
	if shows("truncated") || partial {
		b.Bool("truncated", partial)
	}
	b.OptText("next_cursor", next)
	if len(fields) > 0 {
		b.Raw("fields", jsonw.Strings(fields))
	}
	if rows < l.count && !l.selected && inv.scope().Accepts(flagSelect) {
		b.Text("guidance", fmt.Sprintf("Only %d rows fit the output budget; %s makes rows smaller.", rows, s.caller.nameSetting(flagSelect)))
	}
	a.body = b.End('}')

	a.leading, a.trailing = nil, nil
	if inv.args.On(flagQuiet) {
		return
	}
	if partial {
		a.leading = s.offerNextPage(inv, next)
	}
	if len(fields) > 0 && !inv.args.HasFlag(flagSelect) && inv.scope().Lists(flagSelect) {
		a.trailing = s.offerRepeat(inv, "Keep only the fields you need", "select", func(args *binding.Arguments) {
			args.SetFlag(flagSelect, strings.Join(fields, ","))
		})
	}
}

// firstRows returns the first n rows of one of the page's arrays.
func (l *listResult) firstRows(array string, n int) string {
	if n == l.count || array == "" {
		return array
	}
	return shape.FirstElements(array, n)
}

// totalRows returns the number of rows in all pages, if the handler has said it or returned them all.
func (l *listResult) totalRows() (total int, known bool) {
	if l.total == 0 && l.delivered.Source == "" && l.next == "" {
		return l.items.Len(), true
	}
	return l.total, l.total > 0
}

// nextCursor returns the cursor for what follows the page's first n rows, or "" if nothing does.
func (l *listResult) nextCursor(a *answer, n int) string {
	position := l.delivered
	switch endsBatch := position.Start+position.Count+n == l.items.Len(); {
	case endsBatch && l.next == "":
		return ""
	case endsBatch:
		position = cursor.Cursor{Source: l.next}
	default:
		position.Deliver(hashRows(a, l.firstRows(l.original, n)))
	}
	return position.Encode(a.inv.cursorScope())
}

// listSchema returns the JSON Schema of a list, given that of its items.
func listSchema(items string) string {
	return `{"type":"object","properties":{"items":` + items + `,"count":{"type":"integer"},"total":{"type":"integer"},` +
		`"truncated":{"type":"boolean"},"next_cursor":{"type":"string"},"fields":{"type":"array","items":{"type":"string"}},` +
		`"guidance":{"type":"string"}}}`
}
