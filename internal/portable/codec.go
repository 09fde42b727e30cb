package portable

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// A string holds a value of another type as textPrefix and the value's JSON. Without
// the prefix, "5" could be the string or the number.
const (
	textPrefix = "json:"
	textHint   = "Give a string as it is, and any other value after " + textPrefix + ", as in " + textPrefix + "[1]"
)

// A Codec translates between arguments and the form that their plain schema has for
// them. The two differ where a value of no single type is published as a string.
// The nil Codec changes nothing.
type Codec struct {
	asText  bool
	members map[string]*Codec // of an object's properties
	rest    *Codec            // of its other members
	items   *Codec
}

// orNil returns nil in place of a codec that changes nothing.
func (c *Codec) orNil() *Codec {
	for _, member := range c.members {
		if member != nil {
			return c
		}
	}
	if c.rest == nil && c.items == nil {
		return nil
	}
	return c
}

// Decode returns the arguments that valid JSON from a client stands for. A value
// that the client sent as it is, and not in a string, stays.
func (c *Codec) Decode(doc string) string {
	switch {
	case c == nil || doc == "":
		return doc
	case doc[0] != '"':
		return c.translateParts(doc, (*Codec).Decode)
	case c.asText:
		if value, ok := heldValue(doc); ok {
			return value
		}
		return doc
	}
	// Clients also send a whole object or array as a string.
	if whole, ok := validJSON(jsonw.Text(doc)); ok {
		if decoded := c.translateParts(whole, (*Codec).Decode); decoded != whole {
			return decoded
		}
	}
	return doc
}

// Encode returns arguments in the form that fits the plain schema.
func (c *Codec) Encode(doc string) string {
	switch {
	case c == nil || doc == "":
		return doc
	case !c.asText:
		return c.translateParts(doc, (*Codec).Encode)
	}
	if _, mistakable := heldValue(doc); doc[0] == '"' && !mistakable {
		return doc
	}
	return jsonw.String(textPrefix + doc)
}

// heldValue returns the value that a JSON string holds after the prefix, if it has one.
func heldValue(doc string) (string, bool) {
	text, found := strings.CutPrefix(jsonw.Text(doc), textPrefix)
	if !found {
		return "", false
	}
	return validJSON(text)
}

func validJSON(text string) (string, bool) {
	return strings.TrimSpace(text), utf8.ValidString(text) && json.Valid([]byte(text))
}

// translateParts translates each member or element of doc. If that changes nothing,
// it returns doc as it is written.
func (c *Codec) translateParts(doc string, translate func(*Codec, string) string) string {
	isObject := doc[0] == '{'
	if !isObject && doc[0] != '[' {
		return doc
	}
	out := jsonw.Buffer{doc[0]}
	changed := false
	jsonw.Each(doc, func(key, part string) bool {
		var translated string
		if isObject {
			translated = translate(c.member(key), part)
			out.Raw(key, translated)
		} else {
			translated = translate(c.items, part)
			out.Add(translated)
		}
		changed = changed || translated != part
		return true
	})
	switch {
	case !changed:
		return doc
	case isObject:
		return out.End('}')
	}
	return out.End(']')
}

func (c *Codec) member(name string) *Codec {
	if codec, listed := c.members[name]; listed {
		return codec
	}
	return c.rest
}
