package query_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli/internal/query"
)

// randomNumber returns numbers that a float64 can't tell apart, in several notations.
func randomNumber(rnd *rand.Rand) string {
	digits := fmt.Sprint(9007199254740990 + rnd.Int64N(6))
	sign := []string{"", "-"}[rnd.IntN(2)]
	return sign + []string{digits, digits + ".0", digits + "0e-1", "0." + digits + "E16", digits + "e400", "0", "0.00"}[rnd.IntN(7)]
}

func exact(t *testing.T, text string) *big.Rat {
	number, ok := new(big.Rat).SetString(text)
	require.True(t, ok, text)
	return number
}

func TestNumbersCompareExactly(t *testing.T) {
	rnd := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		a, b := randomNumber(rnd), randomNumber(rnd)
		order := exact(t, a).Cmp(exact(t, b))
		for op, want := range map[string]bool{"<": order < 0, "<=": order <= 0, "=": order == 0, "!=": order != 0, ">=": order >= 0, ">": order > 0} {
			condition, err := query.ParseCondition("n" + op + b)
			require.NoError(t, err)
			scan := (&query.Query{Where: []query.Condition{condition}}).NewScan(1)
			scan.Add(`{"n":` + a + "}")
			require.Equal(t, want, scan.Matched == 1, a+op+b)
		}
	}
}

func TestAScanKeepsTheFirstRowsOfAStableSort(t *testing.T) {
	rnd := rand.New(rand.NewPCG(3, 4))
	orders, err := query.ParseOrders("items:desc")
	require.NoError(t, err)
	for range 100 {
		keep := 1 + rnd.IntN(10)
		scan := (&query.Query{Sort: orders}).NewScan(keep)
		rows := make([]string, rnd.IntN(100))
		for i := range rows {
			rows[i] = randomNumber(rnd)
			scan.Add(rows[i])
		}
		slices.SortStableFunc(rows, func(a, b string) int { return exact(t, b).Cmp(exact(t, a)) })
		require.Equal(t, rows[:min(keep, len(rows))], scan.TakeRows())
	}
}
