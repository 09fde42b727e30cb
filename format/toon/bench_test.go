package toon_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/format/toon"
)

type row struct {
	ID      int      `json:"id"`
	Name    string   `json:"name"`
	Email   string   `json:"email"`
	Status  string   `json:"status"`
	Score   float64  `json:"score"`
	Active  bool     `json:"active"`
	Created string   `json:"created"`
	Note    string   `json:"note"`
	Tags    []string `json:"tags,omitempty"`
}

func rows(n int, tags []string) any {
	items := make([]row, n)
	for i := range items {
		name := fmt.Sprint("user", i)
		items[i] = row{i, name, name + "@example.com", "running", float64(i) / 8, i%2 == 0, "2026-01-01T00:00:00Z", "moved, then renamed", tags}
	}
	return map[string]any{"ok": true, "result": items}
}

// BenchmarkRows alternates json.Marshal of some rows with encoding the result.
// The metric x-marshal is the second time over the first.
func BenchmarkRows(b *testing.B) {
	for _, form := range []struct {
		name string
		tags []string
	}{{"table", nil}, {"list", []string{"eu", "prod"}}} {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(form.name, "/", n), func(b *testing.B) {
				v := rows(n, form.tags)
				var marshalling, encoding time.Duration
				for b.Loop() {
					start := time.Now()
					doc, err := json.Marshal(v)
					middle := time.Now()
					require.NoError(b, err)
					_, err = toon.Format().Encode(doc, agcli.Display{})
					marshalling, encoding = marshalling+middle.Sub(start), encoding+time.Since(middle)
					require.NoError(b, err)
				}
				b.ReportMetric(float64(encoding)/float64(b.N), "ns/op")
				b.ReportMetric(float64(encoding)/float64(b.N*n), "ns/row")
				b.ReportMetric(float64(encoding)/float64(marshalling), "x-marshal")
			})
		}
	}
}

// BenchmarkShapes runs the shapes that tempt an encoder to do work twice. Each
// should keep its throughput at ten times the size.
func BenchmarkShapes(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		members := make([]string, n)
		for i := range members {
			members[i] = fmt.Sprintf(`"k%d":%d`, i, i)
		}
		wide := "{" + strings.Join(members, ",") + "}"
		slices.Reverse(members)
		depth := n / 400
		nested := strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth)
		for _, shape := range []struct{ name, doc string }{
			{"wide", wide},
			{"reordered", `{"r":[` + wide + ",{" + strings.Join(members, ",") + "}]}"},
			{"late-mismatch", `{"r":[` + strings.Repeat(`{"a":1},`, n) + `{"b":1}]}`},
			{"deep", strings.Repeat(`{"b":{"c":1},"a":`, depth) + `[` + strings.Repeat(`"text",`, n) + "1]" + strings.Repeat("}", depth)},
			{"nested-rows", `{"r":[` + strings.Repeat(nested+",", 399) + nested + "]}"},
		} {
			b.Run(fmt.Sprint(shape.name, "/", n), func(b *testing.B) {
				doc := []byte(shape.doc)
				b.SetBytes(int64(len(doc)))
				for b.Loop() {
					_, err := toon.Format().Encode(doc, agcli.Display{})
					require.NoError(b, err)
				}
			})
		}
	}
}
