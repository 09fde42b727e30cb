package binding

import (
	"slices"
	"strings"
)

// maxProblems is how many mistakes one refusal spells out.
const maxProblems = 20

// A Problem is one mistake in a call. Its JSON is an element of data.problems.
type Problem struct {
	Code string `json:"code"`
	// Param is the key of the parameter, if the mistake is about one.
	Param   string `json:"param,omitempty"`
	Message string `json:"-"`
	// Fix is empty where the command's usage is the best advice.
	Fix string `json:"-"`
}

// Problems lists the mistakes of one call, in the order in which they were found.
type Problems []Problem

// Add adds a problem.
func (ps *Problems) Add(code, param, message, fix string) {
	*ps = append(*ps, Problem{code, param, message, fix})
}

// AddRepeated adds the problem that a flag was given two different values.
func (ps *Problems) AddRepeated(key, spelling string) {
	ps.Add("PARSE_ERROR", key, spelling+" is given twice with different values", "Give "+spelling+" once.")
}

// Shown returns the problems that a refusal spells out.
func (ps Problems) Shown() Problems { return ps[:min(len(ps), maxProblems)] }

// Message joins the problems' messages.
func (ps Problems) Message() string {
	var messages []string
	for _, p := range ps.Shown() {
		messages = append(messages, p.Message)
	}
	if len(ps) > maxProblems {
		messages = append(messages, "and more")
	}
	return strings.Join(messages, "; ")
}

// Fix joins the problems' fixes, each once. If any problem has none, usage comes last.
func (ps Problems) Fix(usage string) string {
	var fixes []string
	for _, p := range ps.Shown() {
		if p.Fix != "" && !slices.Contains(fixes, p.Fix) {
			fixes = append(fixes, p.Fix)
		}
	}
	if slices.ContainsFunc(ps.Shown(), func(p Problem) bool { return p.Fix == "" }) {
		fixes = append(fixes, usage)
	}
	return strings.Join(fixes, " ")
}
