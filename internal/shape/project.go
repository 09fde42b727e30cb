package shape

import (
	"slices"

	"github.com/tidwall/sjson"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// Readings returns the ways to understand a path that a caller wrote. The first
// that exists in the document counts.
type Readings func(Path) []Path

// Literally is the [Readings] in which a path means only itself.
func Literally(path Path) []Path { return []Path{path} }

// InRows is the [Readings] for the rows of a list, which both id and items.id reach.
func InRows(path Path) []Path {
	if len(path) > 0 && path[0] == "items" {
		return []Path{path[1:], path}
	}
	return []Path{path}
}

// InResult adds to readings that a path may start at the envelope, as result.id does.
func InResult(readings Readings) Readings {
	return func(path Path) []Path {
		if path[0] == "result" {
			return append(readings(path), readings(path[1:])...)
		}
		return readings(path)
	}
}

// A Selection is what a caller wants to keep of a document.
type Selection struct {
	// Paths are kept. If none of them exists, everything is.
	Paths []Path
	// Compact drops empty members. If no path matched, it keeps CompactKeeps
	// instead, provided that any of those exists.
	Compact      bool
	CompactKeeps []Path
	Readings     Readings
}

// A Projection is a document after a [Selection].
type Projection struct {
	Doc string
	// Selected reports that one of the Paths matched. Narrowed also holds if one of
	// CompactKeeps did. Either way, the other members are gone.
	Selected, Narrowed bool
	// Misses are the Paths that matched nothing.
	Misses []Path
}

// Apply projects doc.
func (s Selection) Apply(doc string) (Projection, error) {
	p, err := pick(doc, s.Paths, s.Compact, s.Readings)
	if err != nil || p.Selected || !s.Compact {
		return p, err
	}
	kept, err := pick(doc, s.CompactKeeps, false, s.Readings)
	if err == nil && !kept.Selected {
		kept.Doc, _, err = Select(doc, nil, true)
	}
	return Projection{Doc: kept.Doc, Narrowed: kept.Selected, Misses: p.Misses}, err
}

// pick keeps the paths that exist in doc. That takes one walk, unless some don't.
func pick(doc string, paths []Path, compact bool, readings Readings) (Projection, error) {
	// untried holds, for each path, the readings that are not known to be absent.
	untried := make([][]Path, len(paths))
	for i, path := range paths {
		untried[i] = readings(path)
	}
	for {
		var attempt, misses []Path
		var owners []int // for each path of the attempt, its index in paths
		for i, left := range untried {
			if len(left) == 0 {
				misses = append(misses, paths[i])
				continue
			}
			attempt = append(attempt, left[0])
			owners = append(owners, i)
		}
		if len(attempt) == 0 {
			return Projection{Doc: doc, Misses: misses}, nil
		}
		projected, found, err := Select(doc, attempt, compact)
		if err != nil || !slices.Contains(found, false) {
			return Projection{Doc: projected, Selected: true, Narrowed: true, Misses: misses}, err
		}
		for j, i := range owners {
			if !found[j] {
				untried[i] = untried[i][1:]
			}
		}
	}
}

// KeepPartial puts back into a projected object the members by which the whole
// says that it is only a part, which must never look like everything.
func KeepPartial(whole, projected string) string {
	if jsonw.Member(whole, "truncated") != "true" {
		return projected
	}
	for _, key := range [...]string{"total", "distinct", "truncated", "full_output", "next_cursor"} {
		if value := jsonw.Member(whole, key); value != "" {
			projected, _ = sjson.SetRaw(projected, key, value) // The key is fixed and plain.
		}
	}
	return projected
}
