// Package kebab turns names from other languages into names of flags and commands.
package kebab

import (
	"strings"
	"unicode"
)

// Case returns the words of a name in lower case, joined by dashes. Any character
// other than a letter or a digit separates words. A capital starts one, unless it
// continues an initialism: "getHTTPStatus" and "get_http_status" both give
// "get-http-status", and "UserIDsFilter" gives "user-ids-filter".
func Case(name string) string {
	var words []string
	for field := range strings.FieldsFuncSeq(name, isSeparator) {
		runes := []rune(field)
		start := 0
		for i := 1; i < len(runes); i++ {
			if startsWord(runes, i) {
				words = append(words, string(runes[start:i]))
				start = i
			}
		}
		words = append(words, string(runes[start:]))
	}
	return strings.ToLower(strings.Join(words, "-"))
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// startsWord reports whether the rune at i, which is not the first, starts a word.
func startsWord(runes []rune, i int) bool {
	if !unicode.IsUpper(runes[i]) {
		return false
	}
	if !unicode.IsUpper(runes[i-1]) {
		return true
	}
	// The last of several capitals belongs to the lower-case letters after it, as in
	// APIKey. A lone s is no word, but the plural of an initialism, as in IDs.
	isLower := func(j int) bool { return j < len(runes) && unicode.IsLower(runes[j]) }
	return isLower(i+1) && (runes[i+1] != 's' || isLower(i+2))
}
