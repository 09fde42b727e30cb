package secret

import (
	"slices"
	"strings"
)

// findAll returns the secrets that text shows by its form alone, guesses included.
// An argument is one value, so a secret in it may run to its end. In other text,
// such as an error's message, a sentence goes on after the secret.
func findAll(text string, isArgument bool) []span {
	var found []span
	if strings.ContainsAny(text, ":=") {
		found = inURLs(found, text)
		found = inLogins(found, text)
		found = inParameters(found, text, 0, true)
		found = inAssignments(found, text, isArgument)
	}
	return afterBearer(found, text)
}

// inLogins appends guesses at the credentials before an at sign: in a URL that is
// malformed, and in a connection string that is none, such as app:pw@tcp(db)/app.
func inLogins(found []span, text string) []span {
	if !strings.Contains(text, "@") {
		return found
	}
	for start := 0; start < len(text); {
		end := skipTo(text, start, " \t\r\n")
		parts := strings.Split(text[start:end], "://")
		if len(parts) == 1 {
			found = inBareLogin(found, parts[0], start)
		}
		for i := 1; i < len(parts); i++ {
			start += len(parts[i-1]) + len("://")
			found = inLooseURL(found, parts[i-1], parts[i], start)
		}
		start = end + 1
	}
	return found
}

// inLooseURL is inLogins for the rest of a URL, which stands at offset, after its scheme.
func inLooseURL(found []span, scheme, rest string, offset int) []span {
	userEnd := skipTo(rest, 0, `:/?#["`)
	if byteAt(rest, userEnd) != ':' {
		// In ssh://git@host the user is a name. On the web it is more often a token.
		user, _, hasUser := strings.Cut(rest[:userEnd], "@")
		isPlainWord := len(user) < 16 && skip(user, 0, isLower) == len(user)
		if hasUser && endsIn(scheme, "http", "https") && !isPlainWord {
			found = append(found, span{start: offset, end: offset + len(user)})
		}
		return found
	}
	afterColon := rest[userEnd+1:]
	authority := afterColon[:skipTo(afterColon, 0, "/?#")]
	at := strings.LastIndexByte(authority, '@')
	isPort := authority != "" && skip(authority, 0, isDigit) == len(authority) && byteAt(afterColon, len(authority)) != '#'
	// A bare slash in the password makes the URL invalid, but it is found all the same.
	if at < 0 && !isPort {
		at = strings.LastIndexByte(afterColon, '@')
	} else if at >= 0 && !strings.ContainsAny(authority[at:], ".:") {
		at = strings.LastIndexByte(afterColon[:skipTo(afterColon, at, "?")], '@')
	}
	if at <= 0 || startsWithPort(afterColon) || isDigest(afterColon[at+1:]) {
		return found
	}
	return append(found, span{start: offset + userEnd + 1, end: offset + userEnd + 1 + at})
}

// inBareLogin is inLogins for a word without a scheme, which stands at offset.
func inBareLogin(found []span, word string, offset int) []span {
	at := strings.LastIndexByte(word, '@')
	colon := strings.IndexByte(word[:max(at, 0)], ':')
	if colon < 0 || colon+1 == at {
		return found
	}
	user, password, host := nameBefore(word, colon), word[colon+1:at], word[at+1:]
	// A label and a mail address, as in user:bob@example.com, is no login.
	isLabel := slices.Contains([]string{"mailto", "user", "group", "serviceaccount", "from", "to", "cc", "email", "author", "owner", "assignee"}, strings.ToLower(user))
	isAddress := isPlainName(host) && strings.Contains(host, ".") && isPlainName(strings.ReplaceAll(password, "+", "")) && !looksGenerated(password)
	isJSON := byteAt(word, colon-1) == '"'
	if isLabel && isAddress || isJSON || isDigest(host) || host == "" {
		return found
	}
	// The form of a MySQL address leaves no doubt.
	sure := strings.HasPrefix(host, "tcp(") || strings.HasPrefix(host, "unix(")
	return append(found, span{offset + colon + 1, offset + at, sure})
}

// isDigest reports whether text, which follows an at sign, pins an image.
func isDigest(text string) bool {
	return strings.HasPrefix(text, "sha256:") || strings.HasPrefix(text, "sha512:")
}

// nameBefore returns the name that an equals sign or colon at i belongs to. The
// name may be quoted, and spaces may follow it.
func nameBefore(text string, i int) string {
	start, end := nameSpanBefore(text, i)
	return text[start:end]
}

func nameSpanBefore(text string, i int) (start, end int) {
	from := max(0, i-maxName)
	end = from + len(strings.TrimRight(text[from:i], " \t\"'\\"))
	start = end
	for start > from && isNameByte(text[start-1]) {
		start--
	}
	return start, end
}

// inAssignments appends the values that follow a secret's name, as in NAME=value,
// Name: value and "name":"value".
func inAssignments(found []span, text string, isArgument bool) []span {
	for i := skipTo(text, 0, "=:"); i < len(text); i = skipTo(text, i, "=:") {
		nameStart, nameEnd := nameSpanBefore(text, i)
		name, sign := text[nameStart:nameEnd], text[i]
		i++
		before := byteAt(text, nameStart-1)
		isSecret := IsName(name) || sign == '=' && isVariableName(name)
		if !isSecret || oneOf("?&#")(before) { // inParameters finds those of a URL.
			continue
		}
		start := skip(text, i, isBlank)
		value, isQuoted := quotedValue(text, start)
		switch isHeader := isArgument && isSureName(name) && oneOf("\x00\n\"'")(before); {
		case isQuoted && (sign == '=' || oneOf(`"'`)(before) || isHeader):
		case sign == '=' && isArgument:
			value = span{start: start, end: endOfSetting(text, start)}
		case sign == '=':
			value = span{start: start, end: endOfWord(text, start)}
		case isHeader || endsIn(name, "authorization", "cookie") && looksLikeHeaderValue(text, start):
			value = span{start: start, end: skipTo(text, start, "\r\n\"'")}
		default: // Most such text is prose, as in "invalid token: expired".
			if !isQuoted {
				value = span{start: start, end: skipTo(text[:endOfWord(text, start)], start, "@")}
			}
			if looksGenerated(text[value.start:value.end]) {
				found = append(found, value)
			}
			i = value.end
			continue
		}
		value.sure = isSureName(name)
		found = appendValue(found, text, name, value)
		i = value.end
	}
	return found
}

// quotedValue returns the content of the quotes that open at i, if any do. In text
// that is quoted itself, they are written \".
func quotedValue(text string, i int) (content span, isQuoted bool) {
	if strings.HasPrefix(text[i:], `\"`) {
		start := i + len(`\"`)
		inside, _, _ := strings.Cut(text[start:], `\"`)
		return span{start: start, end: start + len(inside)}, true
	}
	quote := byteAt(text, i)
	if quote != '"' && quote != '\'' {
		return span{}, false
	}
	end := i + 1
	for ; end < len(text) && text[end] != quote; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	return span{start: i + 1, end: min(end, len(text))}, true
}

func endOfWord(text string, i int) int { return skipTo(text, i, " \t\r\n\"'`;,&)]}\\") }

// endOfSetting returns where an unquoted value ends: at the next name=value, or at
// the end of its line.
func endOfSetting(text string, i int) int {
	for {
		i = skipTo(text, i, " \t;,&\r\n")
		next := skip(text, i, oneOf(" \t;,&"))
		nameEnd := skip(text, next, isNameByte)
		if byteAt(text, nameEnd) == ' ' && byteAt(text, i) == ';' { // A name may have two words there, as "User ID" does.
			nameEnd = skip(text, nameEnd+1, isNameByte)
		}
		if next == len(text) || oneOf("\r\n")(text[next]) || nameEnd > next && byteAt(text, nameEnd) == '=' {
			return i
		}
		i = next
	}
}

// looksLikeHeaderValue reports whether a credential's scheme, or a cookie, starts at i.
func looksLikeHeaderValue(text string, i int) bool {
	return afterScheme(text, i) > i || byteAt(text, skip(text, i, isNameByte)) == '='
}

// authSchemes are the words that stand before a credential in a header.
var authSchemes = [...]string{"bearer ", "basic ", "token "}

// afterScheme returns where the credential starts if a word such as Bearer is at i, and else i.
func afterScheme(text string, i int) int {
	for _, scheme := range authSchemes {
		if end := i + len(scheme); end < len(text) && strings.EqualFold(text[i:end], scheme) {
			return skip(text, end, isBlank)
		}
	}
	return i
}

// appendValue appends the secrets in the value of a name that is a secret's.
func appendValue(found []span, text, name string, value span) []span {
	value.start = afterScheme(text[:value.end], value.start)
	content := text[value.start:value.end]
	isPlaceholder := strings.HasPrefix(content, "<") && strings.HasPrefix(content[skip(content, 1, isNameByte):], ">")
	if isPlaceholder || slices.Contains([]string{"", "true", "false", "null", "..."}, content) {
		return found
	}
	if endsIn(name, "cookie") && strings.Contains(content, "=") { // The cookies' names are no secrets.
		for i := skipTo(text[:value.end], value.start, "="); i < value.end; i = skipTo(text[:value.end], i, "=") {
			start := i + 1
			i = skipTo(text[:value.end], start, ";")
			if i > start {
				found = append(found, span{start: start, end: i})
			}
		}
		return found
	}
	if firstWord := endOfWord(text[:value.end], value.start); value.start < firstWord && firstWord < value.end {
		found = append(found, span{start: value.start, end: firstWord}) // The rest may be a command, as in "TOKEN=x make".
	}
	return append(found, value)
}

// afterBearer appends a token that follows the word Bearer or Basic anywhere.
func afterBearer(found []span, text string) []span {
	for i := skipTo(text, 0, "Bb"); i < len(text); i = skipTo(text, i+1, "Bb") {
		if start := afterScheme(text, i); start > i {
			if end := endOfWord(text, start); looksGenerated(text[start:end]) {
				found = append(found, span{start: start, end: end})
			}
		}
	}
	return found
}
