package paging_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/paging"
	"github.com/agcli-go/agcli/internal/query"
	"github.com/agcli-go/agcli/internal/shape"
)

// sevens serves the numbers below 100 in batches of seven, whatever the limit is.
func sevens(source string, _ int) (paging.Batch, error) {
	first, _ := strconv.Atoi(source)
	var rows []string
	for n := first; n < min(first+7, 100); n++ {
		rows = append(rows, strconv.Itoa(n))
	}
	batch := paging.Batch{Len: len(rows), FromSource: true}
	batch.Encode = func(from, to int) (string, error) { return jsonw.Array(rows[from:to]), nil }
	if first+7 < 100 {
		batch.Next = strconv.Itoa(first + 7)
	}
	return batch, nil
}

func TestAPageMayBeCutAfterAnyRow(t *testing.T) {
	condition, err := query.ParseCondition("items~3")
	require.NoError(t, err)
	for cut := 1; cut <= 6; cut++ {
		request := paging.Request{
			Fetch: sevens, Size: 6, Query: &query.Query{Where: []query.Condition{condition}},
			Declared: func(shape.Path) bool { return false },
		}
		var got []string
		for more := true; more; {
			page, err := paging.Read(t.Context(), request)
			require.NoError(t, err)
			shown := min(cut, page.Count)
			got = append(got, jsonw.Elements(page.Rows)[:shown]...)
			request.From, more = page.After(shown)
		}
		assert.Equal(t, "[3 13 23 30 31 32 33 34 35 36 37 38 39 43 53 63 73 83 93]", fmt.Sprint(got), cut)
	}
}

func TestFillJoinsBatches(t *testing.T) {
	page, err := paging.Read(t.Context(), paging.Request{Fetch: sevens, Size: 9, Fill: true, Query: &query.Query{}})
	require.NoError(t, err)
	assert.Equal(t, "[0,1,2,3,4,5,6,7,8]", page.Rows)
	assert.Equal(t, -1, page.Total)
	next, more := page.After(9)
	assert.True(t, more)
	assert.Equal(t, []any{"7", 2}, []any{next.Source, next.Count})
}

func TestAnEndlessSourceIsReadUpToALimit(t *testing.T) {
	orders, err := query.ParseOrders("items")
	require.NoError(t, err)
	mib := `["` + strings.Repeat("x", 1<<20-4) + `"]`
	for name, c := range map[string]struct {
		query         query.Query
		rows, fetches int
	}{
		"256 MiB":                   {rows: 1, fetches: 256},
		"100,000 fetches":           {fetches: 100_000},
		"a sort is not from a part": {query: query.Query{Sort: orders}, fetches: 100_000},
	} {
		fetches := 0
		fetch := func(string, int) (paging.Batch, error) {
			fetches++
			require.LessOrEqual(t, fetches, c.fetches, name)
			encode := func(int, int) (string, error) { return []string{"[]", mib}[c.rows], nil }
			return paging.Batch{Len: c.rows, Encode: encode, Next: strconv.Itoa(fetches), FromSource: true}, nil
		}
		_, err := paging.Read(t.Context(), paging.Request{
			Fetch: fetch, Size: 1000, Fill: c.query.IsZero(), Query: &c.query, Declared: func(shape.Path) bool { return true },
		})
		assert.ErrorIs(t, err, paging.ErrTooLong, name)
		assert.Equal(t, c.fetches, fetches, name)
	}
}
