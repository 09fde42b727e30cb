package brief

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli/internal/layout"
)

// absent stands in a cell whose row has no such member. The string "-" is quoted.
const absent = "-"

// A table is objects with their nested objects flattened to dotted columns.
type table struct {
	columns []string
	rows    [][]cell

	places  map[string]int // of each column
	lastRow []int          // that has filled each column, counted from 1
	room    int            // the bytes that further names of columns may take
}

type cell struct {
	column int
	text   string
}

// tableOf reports false for elements that are not all objects, that repeat a key,
// or that are so unlike that a table would be much larger than they are.
func tableOf(elements []gjson.Result) (*table, bool) {
	const slack, cellsForEachValue = 256, 4
	t := &table{places: map[string]int{}, room: slack}
	values := 0
	for _, element := range elements {
		t.room += 2 * len(element.Raw)
		t.rows = append(t.rows, nil)
		if !element.IsObject() || !t.add("", layout.ObjectOf(element), 0) {
			return nil, false
		}
		values += len(t.rows[len(t.rows)-1])
	}
	return t, values > 0 && len(t.columns)*len(t.rows) <= cellsForEachValue*values+slack
}

// add puts the members of an object into the last row, in columns that start with prefix.
func (t *table) add(prefix string, o *layout.Object, depth int) bool {
	for _, m := range o.Members {
		column := prefix + label(m.Key)
		var added bool
		if nested := layout.ObjectOf(m.Value); !nested.IsEmpty() && depth < maxDepth {
			added = t.add(column+".", nested, depth+1)
		} else {
			added = t.fill(column, inline(m.Value))
		}
		if !added {
			return false
		}
	}
	return true
}

func (t *table) fill(column, text string) bool {
	place, known := t.places[column]
	if !known {
		place = len(t.columns)
		t.places[column] = place
		t.columns = append(t.columns, column)
		t.lastRow = append(t.lastRow, 0)
		t.room -= len(column)
	}
	row := len(t.rows)
	if t.lastRow[place] == row || t.room < 0 {
		return false
	}
	t.lastRow[place] = row
	t.rows[row-1] = append(t.rows[row-1], cell{place, text})
	return true
}

func (t *table) format(row []cell) string {
	texts := slices.Repeat([]string{absent}, len(t.columns))
	for _, c := range row {
		texts[c.column] = c.text
	}
	return strings.Join(texts, ",")
}
