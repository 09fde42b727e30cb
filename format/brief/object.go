package brief

import (
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli/internal/layout"
)

func isNumber(v gjson.Result) bool { return v.Type == gjson.Number }

// notesOf returns the members as phrases, such as "stream" and "needs --confirm".
func notesOf(o *layout.Object) []string {
	var notes []string
	for _, m := range o.Members {
		switch name := prose(m.Key.Str); m.Value.Type {
		case gjson.True:
			notes = append(notes, name)
		case gjson.String:
			notes = append(notes, name+" "+phrase(m.Value))
		default:
			notes = append(notes, name+" "+inline(m.Value))
		}
	}
	return notes
}

// describe returns the description followed by the other members as notes.
func describe(o *layout.Object) string {
	description := prose(o.Take("description").Str)
	return joinNotes(append([]string{description}, notesOf(o)...))
}
