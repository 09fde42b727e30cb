package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// Compact checks JSON from outside, strips its white space and escapes what is unsafe
// in it. The error's text completes a sentence whose subject is the JSON.
func Compact(text string) (string, error) {
	if jsonw.Deeper(text, MaxDepth) {
		return "", fmt.Errorf("nests more than %d levels deep", MaxDepth)
	}
	var b bytes.Buffer
	if !utf8.ValidString(text) || json.Compact(&b, []byte(text)) != nil {
		return "", syntaxError(text)
	}
	return jsonw.Escape(b.String()), nil
}

// A syntaxError is text that is no JSON. Often nobody asks why, so that is worked out late.
type syntaxError string

func (e syntaxError) Error() string { return e.explain(false) }

// Explain returns the text of an error from [Compact]. For a secret, it repeats no character.
func Explain(err error, secret bool) string {
	if syntax, ok := errors.AsType[syntaxError](err); ok {
		return syntax.explain(secret)
	}
	return err.Error()
}

func (e syntaxError) explain(secret bool) string {
	text := string(e)
	found, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage)))
	if !ok {
		return "is not valid JSON: it is not UTF-8"
	}
	at, cause := len(text), "it ends too early"
	// encoding/json names one byte, so the whole character is put in its place. It
	// also reads a space after the end.
	_, context, namesByte := strings.Cut(strings.TrimPrefix(found.Error(), "invalid character '"), "' ")
	blamed := int(found.Offset) - 1
	if namesByte && (text[blamed] == ' ' || !strings.HasPrefix(found.Error(), "invalid character ' '")) {
		at = blamed
		character, _ := utf8.DecodeRuneInString(text[at:])
		cause = fmt.Sprintf("unexpected %q %s", character, strings.TrimPrefix(context, "' "))
		if secret {
			cause = "an unexpected character"
		}
	}
	line := 1 + strings.Count(text[:at], "\n")
	column := 1 + utf8.RuneCountInString(text[strings.LastIndexByte(text[:at], '\n')+1:at])
	return fmt.Sprintf("is not valid JSON at line %d, column %d: %s", line, column, cause)
}
