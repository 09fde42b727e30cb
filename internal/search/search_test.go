package search_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli/internal/search"
)

func TestRank(t *testing.T) {
	entries := []search.Entry{
		{Name: "repos delete-webhook", Summary: "Delete a webhook of a repository"},
		{Name: "repos delete", Summary: "Delete a repository"},
		{Name: "repos list", Summary: "List the repositories", Rest: "[--archived]"},
		{Name: "keys list", Summary: "List the deploy keys"},
		{Name: "status", Summary: "Show the state of the boxes"},
	}
	for query, want := range map[string][]int{
		"":                    {0, 1, 2, 3, 4},
		"delete a repository": {1, 0, 2},
		"LIST Key":            {3, 2},
		"box statuses":        {4},
		"archived":            {2},
		"hook":                {0},
		"stauts":              {4},
		"zebra":               nil,
	} {
		var got []int
		for _, hit := range search.Rank(entries, query) {
			got = append(got, hit.Index)
		}
		assert.Equal(t, want, got, query)
	}
	assert.Equal(t, 2, search.Rank(entries, "list keys key")[0].Words)
}
