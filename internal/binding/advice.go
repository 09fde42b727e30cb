package binding

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/schema"
	"github.com/agcli-go/agcli/internal/spec"
)

// This file guesses why text that should be JSON is not.

// QuotingFix returns advice if a shell seems to have changed the quotes of JSON that
// was typed for p, and else "".
func QuotingFix(p *spec.Param, v Value) string {
	if v.Source != Caller || p.Node.Scalar().Kind < schema.Array && !p.Node.Split {
		return ""
	}
	var fix string
	switch {
	case slices.ContainsFunc(v.Texts, lostQuotes):
		fix = `The JSON has no double quotes. Windows PowerShell strips them from arguments: there, write each as \".`
	case slices.ContainsFunc(v.Texts, keptBackslashes):
		fix = "The JSON's quotes arrived with backslashes, which this shell does not need: leave those out."
	default:
		return ""
	}
	var ways []string
	add := func(applies bool, way string) {
		if applies {
			ways = append(ways, way)
		}
	}
	add(p.Node.TakesPairs(), "as key=value")
	add(p.Repeated && p.Node.Split, "as a,b")
	add(p.Meta.File, "from a file, as '@file'") // To PowerShell, a bare @ is an operator.
	add(p.ReadsStdin(), "on standard input, with --"+p.Key+"-stdin")
	add(p.Meta.Env != "", "in $"+p.Meta.Env)
	if len(ways) == 0 {
		return fix
	}
	return fix + " Or give it " + strings.Join(ways, "; or ") + "."
}

// lostQuotes reports whether text is like {name:Ada}, or the first word of such text.
func lostQuotes(text string) bool {
	inner := strings.TrimLeft(text, "'{[ ")
	opens := strings.ContainsAny(text[:len(text)-len(inner)], "{[")
	first, _ := utf8.DecodeRuneInString(inner)
	return opens && unicode.IsLetter(first) && !strings.Contains(inner, `"`) && !json.Valid([]byte(text))
}

func keptBackslashes(text string) bool {
	return strings.HasPrefix(strings.TrimLeft(text, "{[ "), `\"`)
}

// fileFix returns advice if a caller seems to have named a file where none is read, and else "".
func fileFix(p *spec.Param, v Value) string {
	namesFile := func(text string) bool { return strings.HasPrefix(text, "@") }
	switch {
	case !slices.ContainsFunc(v.Texts, namesFile) && !namesFile(jsonw.Text(v.Sent)):
		return ""
	case p.Meta.File:
		return "Give the value itself: @file is read only on a command line."
	}
	return "Give the value itself: this parameter does not read @file."
}
