package plain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// These characters would make one value pass for two, or a shell would drop them.
const (
	lineBreaks   = "\n\r\x00"
	columnBreaks = lineBreaks + "\t"
)

// A leaf is a value that is no object with members. Its path tells it from the others in its row.
type leaf struct {
	path  string
	value gjson.Result
}

func appendLeaves(leaves []leaf, path string, value gjson.Result) []leaf {
	if !value.IsObject() {
		return append(leaves, leaf{path, value})
	}
	for key, member := range value.ForEach {
		leaves = appendLeaves(leaves, path+key.Raw, member)
	}
	return leaves
}

// value writes any result, one value a line.
func (p *printer) value(result gjson.Result) error {
	leaves := appendLeaves(nil, "", result)
	if len(leaves) != 1 {
		for _, l := range leaves {
			p.line(p.cell(l.value, lineBreaks))
		}
		return nil
	}
	switch only := leaves[0].value; {
	case only.IsArray():
		return p.rows(only.Array())
	case only.Type == gjson.String: // Its lines can't be taken for other values.
		p.block(only.Str)
	case only.Type != gjson.Null:
		p.line(only.Raw)
	}
	return nil
}

// rows writes one row a line. A value keeps its column even if other rows lack it.
func (p *printer) rows(rows []gjson.Result) error {
	columns, err := columnsOf(rows)
	if err != nil {
		return err
	}
	breaks := lineBreaks
	if len(columns) > 1 {
		breaks = columnBreaks
	}
	cells := make([]string, len(columns))
	for _, row := range rows {
		clear(cells)
		for _, l := range appendLeaves(nil, "", row) {
			if column, exists := columns[l.path]; exists {
				cells[column] = p.cell(l.value, breaks)
			}
		}
		p.line(strings.Join(cells, "\t"))
	}
	return nil
}

// columnsOf gives each path in the rows a column, in the order in which they first appear.
func columnsOf(rows []gjson.Result) (map[string]int, error) {
	const maxColumns = 1000 // Rows that each have keys of their own would take quadratic room.
	var paths []string
	hasValue := map[string]bool{}
	for _, row := range rows {
		for _, l := range appendLeaves(nil, "", row) {
			had, seen := hasValue[l.path]
			if !seen {
				paths = append(paths, l.path)
			}
			hasValue[l.path] = had || l.value.Type != gjson.Null
		}
		if len(paths) > maxColumns {
			return nil, fmt.Errorf("its rows have over %d fields; choose some with --select", maxColumns)
		}
	}
	columns := map[string]int{}
	for _, path := range paths {
		isInside := func(other string) bool { return other != path && strings.HasPrefix(other, path) }
		if hasValue[path] || !slices.ContainsFunc(paths, isInside) { // A null that stands for an object needs none.
			columns[path] = len(columns)
		}
	}
	return columns, nil
}

// cell returns a string's text, nothing for null, and else the JSON.
func (p *printer) cell(value gjson.Result, breaks string) string {
	switch value.Type {
	case gjson.Null:
		return ""
	case gjson.String:
		return p.bare(value.Str, breaks)
	}
	return value.Raw
}

// bare returns s as it is, unless it holds one of breaks or could command a terminal.
func (p *printer) bare(s, breaks string) string {
	commands := func(r rune) bool { return r != '\t' && jsonw.Unsafe(r) }
	if !strings.ContainsAny(s, breaks) && (!p.terminal || !strings.ContainsFunc(s, commands)) {
		return s
	}
	p.quoted++
	return jsonw.String(s)
}

// block writes a text that may have several lines.
func (p *printer) block(text string) {
	for line := range strings.Lines(text) {
		p.line(p.bare(strings.TrimSuffix(line, "\n"), ""))
	}
}

func (p *printer) line(text string) {
	p.out.WriteString(text)
	p.out.WriteByte('\n')
}
