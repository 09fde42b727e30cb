package agcobra

import (
	"bytes"
	"slices"
	"strings"

	"github.com/agcli-go/agcli"
)

const (
	// keptErrors is how many of the last bytes of standard error are kept, at least.
	keptErrors = 256 << 10
	// maxLine bounds one line of standard error, and maxMessage the message of a failure.
	maxLine    = 1000
	maxMessage = 2000
)

// errorLines holds the end of a child's standard error, in constant memory. It cuts only
// at white space, so that no half of a secret is left for the framework to miss.
type errorLines struct {
	data    []byte
	dropped int
}

func (e *errorLines) Write(p []byte) (int, error) {
	e.data = append(e.data, p...)
	if excess := len(e.data) - keptErrors; excess > keptErrors {
		excess += bytes.IndexAny(e.data[excess:], " \n") + 1
		e.dropped += excess
		e.data = slices.Delete(e.data, 0, excess)
	}
	return len(p), nil
}

// lines returns the lines that are not blank. A long one comes in several pieces.
func (e *errorLines) lines() []string {
	var lines []string
	for line := range strings.FieldsFuncSeq(string(e.data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimRight(line, " \t")
		for len(line) > maxLine {
			end := strings.IndexAny(line[maxLine:], " \t")
			if end < 0 {
				break
			}
			lines = append(lines, line[:maxLine+end])
			line = line[maxLine+end+1:]
		}
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// warn adds lines to the answer. The framework shows the first, and saves all to a file.
func (e *errorLines) warn(c *agcli.Call, lines []string) {
	if e.dropped > 0 {
		c.Warn("the first %d bytes of the program's standard error were dropped", e.dropped)
	}
	for _, line := range lines {
		c.Warn("%s", line)
	}
}

// withoutUsage leaves out the usage that cobra prints after an error. It describes the
// plain program, and would crowd out the cause.
func withoutUsage(lines []string) []string {
	start := slices.Index(lines, "Usage:")
	if start < 0 {
		return lines
	}
	after := slices.DeleteFunc(slices.Clone(lines[start:]), func(line string) bool {
		isHeading := slices.Contains([]string{"Usage:", "Aliases:", "Examples:", "Flags:", "Global Flags:"}, line) || strings.HasSuffix(line, " Commands:")
		return isHeading || line[0] == ' ' || line[0] == '\t' || strings.HasSuffix(line, "for more information about a command.")
	})
	return slices.Concat(lines[:start], after)
}

// splitMessage returns the last lines as the message of a failure, and those before them.
func splitMessage(lines []string) (earlier []string, message string) {
	first, size := len(lines), 0
	for first > 0 && (size == 0 || size+len(lines[first-1]) <= maxMessage) {
		first--
		size += len(lines[first]) + len("\n")
	}
	return lines[:first], strings.Join(lines[first:], "\n")
}
