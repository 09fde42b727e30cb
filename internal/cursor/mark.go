package cursor

import (
	"slices"
	"strings"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// maxMarks is how many marks a cursor may hold.
const maxMarks = 3

// A Mark remembers the delivered rows by one of their members, for the case that
// other members change from call to call, as an age does.
type Mark struct {
	Name uint16 // a hash of the member's name
	Sum  uint32 // the sum of the hashes of its values
}

func nameHash(name string) uint16 { return uint16(hash(name)) }

// IsIdentifier reports whether a member's name says that it identifies its row.
func IsIdentifier(name string) bool {
	return slices.Contains([]string{"id", "uid", "uuid", "key", "name", "path"}, strings.ToLower(name))
}

// Marks chooses the members that tell the rows of a JSON array apart, and marks the
// first n rows by them. If one is named as an identifier, it is the only one.
func Marks(rows string, n int) []Mark {
	elements := jsonw.Elements(rows)
	var strs, numbers []string
	identifier := ""
	jsonw.Each(elements[0], func(name, value string) bool {
		switch {
		case elements[0][0] != '{' || !distinct(elements, name):
		case IsIdentifier(name):
			identifier = name
		case value[0] == '"':
			strs = append(strs, name)
		default:
			numbers = append(numbers, name)
		}
		return identifier == ""
	})
	names := append(strs, numbers...) // A number is likelier to be a measure or a rank.
	if identifier != "" {
		names = []string{identifier}
	}
	var marks []Mark
	for _, name := range names[:min(len(names), maxMarks)] {
		mark := Mark{Name: nameHash(name)}
		for _, row := range elements[:n] {
			mark.Sum += uint32(hash(jsonw.Member(row, name)))
		}
		marks = append(marks, mark)
	}
	return marks
}

// distinct reports whether every row has its own value for a member.
func distinct(rows []string, name string) bool {
	seen := map[string]bool{"": true}
	for _, row := range rows {
		value := jsonw.Member(row, name)
		if seen[value] {
			return false
		}
		seen[value] = true
	}
	return true
}

// Member returns the name of the marked member, if row has it.
func (m Mark) Member(row string) (name string, found bool) {
	jsonw.Each(row, func(key, _ string) bool {
		name, found = key, row[0] == '{' && nameHash(key) == m.Name
		return !found
	})
	return name, found
}
