// Package search ranks commands by the words of a query.
package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/agcli-go/agcli/internal/nearest"
)

// MaxWords bounds the work of one search. Callers refuse a query with more.
const MaxWords = 32

// An Entry is what is searched of one command.
type Entry struct {
	// Name is the command's path with its aliases, and Summary says what it does.
	Name, Summary string
	// Rest is any other text, such as the details and the usage.
	Rest string
}

// A Hit is an entry that has at least one word of the query.
type Hit struct {
	// Index is the entry's place in the list that was searched.
	Index int
	// Words is how many different words of the query it has.
	Words int

	score float64
}

// What a word of the query is worth, by where an entry has it.
const (
	inName    = 4.0
	inSummary = 2.0
	inRest    = 0.5
)

// Words returns the words of a text in lower case.
func Words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// Rank returns the entries that have any word of the query, the best first. A
// word counts for more the fewer entries have it, and a plural is the same word
// as its singular. A word that no entry has is tried as a part of a word, and
// then as a typo of a name. A query without words matches every entry.
func Rank(entries []Entry, query string) []Hit {
	wanted := stems(query)
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)

	documents := make([]document, len(entries))
	hits := make([]Hit, len(entries))
	for i, e := range entries {
		documents[i] = document{stems(e.Name), stems(e.Summary), stems(e.Rest)}
		hits[i].Index = i
	}
	if len(wanted) == 0 {
		return hits
	}
	for _, word := range wanted {
		weights, users := weigh(documents, word)
		rarity := math.Log(1 + float64(len(entries))/float64(max(1, users)))
		for i, weight := range weights {
			if weight > 0 {
				hits[i].Words++
				hits[i].score += weight * rarity
			}
		}
	}
	hits = slices.DeleteFunc(hits, func(h Hit) bool { return h.Words == 0 })
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.score, a.score) })
	return hits
}

// A document is an entry as stems.
type document struct{ name, summary, rest []string }

// weigh returns what a word is worth to each document, and how many have it.
func weigh(documents []document, word string) (weights []float64, users int) {
	whole := func(other string) bool { return other == word }
	part := func(other string) bool { return len(word) >= 3 && strings.Contains(other, word) }
	typo := func(other string) bool { return len(word) >= 4 && nearest.Of(word, []string{other}) != "" }
	weights = make([]float64, len(documents))
	for attempt, matches := range []func(string) bool{whole, part, typo} {
		for i, d := range documents {
			if attempt == 2 { // A typo of any word in a text would match by chance.
				d = document{name: d.name}
			}
			weights[i] = inName*share(d.name, matches) + inSummary*share(d.summary, matches) + inRest*share(d.rest, matches)
			if weights[i] > 0 {
				users++
			}
		}
		if users > 0 {
			break
		}
	}
	return weights, users
}

// share returns 0 if no word matches, and otherwise more the fewer words there
// are: "Delete a repository" says more about "delete" than a long sentence does.
func share(words []string, matches func(string) bool) float64 {
	if !slices.ContainsFunc(words, matches) {
		return 0
	}
	return 1 / math.Sqrt(float64(len(words)))
}

func stems(text string) []string {
	words := Words(text)
	for i, word := range words {
		words[i] = stem(word)
	}
	return words
}

// stem returns the same text for an English noun and its plural. That text need
// not be a word: "release" and "releases" give "releas".
func stem(word string) string {
	if len(word) <= 3 {
		return word
	}
	if !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us") {
		word = strings.TrimSuffix(word, "s")
	}
	if len(word) <= 3 {
		return word
	}
	word = strings.TrimSuffix(word, "e")
	if start, ok := strings.CutSuffix(word, "y"); ok {
		return start + "i"
	}
	return word
}
