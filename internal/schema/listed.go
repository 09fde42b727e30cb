package schema

import (
	"fmt"
	"strings"
)

// Listed returns the texts for [Reader.Repeats] that a file gives the list n. The
// file is a JSON array, or has one value on each line that is not blank.
func (n *Node) Listed(content string) ([]string, error) {
	whole, err := Compact(content)
	switch {
	case err == nil && whole[0] == '[' && !n.Split:
		return n.elementTexts(whole)
	case err == nil && (whole[0] == '[' || n.Elem.Kind >= Array):
		return []string{whole}, nil
	case n.Elem.Kind < Array && opensArrayOfText(content):
		return nil, err
	}

	var texts []string
	number := 0
	for line := range strings.SplitSeq(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content), "\n") {
		number++
		trimmed := strings.TrimSpace(line)
		switch {
		case trimmed == "":
			continue
		case n.Elem.Kind >= Array:
			_, notJSON := Compact(line)
			if notJSON != nil && len(texts) == 0 { // It is one broken document, and not one a line.
				return nil, err
			}
			if notJSON != nil {
				_, notJSON = Compact(strings.Repeat("\n", number-1) + line) // That gives it its place in the file.
				return nil, notJSON
			}
		case n.Elem.Kind != String:
			line = trimmed
		case !strings.HasSuffix(line, trimmed): // Nobody sees it, so it may or may not be meant.
			return nil, fmt.Errorf("has a space at the end of line %d; if that is part of the value, give a JSON array", number)
		}
		texts = append(texts, line)
	}
	return texts, nil
}

// opensArrayOfText tells the start of a JSON array from a value such as [::1]:80.
func opensArrayOfText(content string) bool {
	rest, opens := strings.CutPrefix(strings.TrimSpace(content), "[")
	return opens && strings.IndexAny(rest, "\" \t\r\n") == 0
}
