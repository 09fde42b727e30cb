package agclitest

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli/internal/jsonw"
	types "github.com/agcli-go/agcli/internal/schema"
)

// durationPatternWithoutDays is what the golden files of the first release hold for a duration.
const durationPatternWithoutDays = `^[-+]?(0|([0-9.]+(ns|us|µs|ms|s|m|h))+)$`

// A schema is a JSON Schema by keyword. The nil schema admits anything.
type schema map[string]json.RawMessage

func parseSchema(raw json.RawMessage) (s schema) {
	_ = json.Unmarshal(raw, &s) // what is no object says nothing
	return s
}

// canonicalSchema returns a schema with its keywords sorted and its strings escaped
// in one way, since neither says anything to a caller. Properties keep their order.
func canonicalSchema(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 {
		return raw
	}
	return json.RawMessage(canonical(gjson.ParseBytes(raw), false))
}

// canonical returns a value inside a schema in one spelling. The members of an
// object are sorted, unless they are properties.
func canonical(value gjson.Result, isProperties bool) string {
	var parts []string
	switch {
	case value.IsObject():
		for key, member := range value.ForEach {
			parts = append(parts, jsonw.String(key.Str)+":"+canonical(member, !isProperties && key.Str == "properties"))
		}
		if !isProperties {
			slices.Sort(parts)
		}
		return "{" + strings.Join(parts, ",") + "}"
	case value.IsArray():
		for _, element := range value.Array() {
			parts = append(parts, canonical(element, false))
		}
		return jsonw.Array(parts)
	case value.Str == durationPatternWithoutDays: // The framework's own pattern is no change of the author's.
		return jsonw.String(types.DurationPattern)
	case value.Type == gjson.String:
		return jsonw.String(value.Str)
	}
	return value.Raw
}

func (s schema) members(keyword string) schema { return parseSchema(s[keyword]) }

func (s schema) text(keyword string) (text string) {
	_ = json.Unmarshal(s[keyword], &text) // absent is empty
	return text
}

// json returns a keyword's value in one spelling, or "".
func (s schema) json(keyword string) string {
	if s[keyword] == nil {
		return ""
	}
	return string(marshal(s[keyword]))
}

func (s schema) list(keyword string) (list []string) {
	var elements []json.RawMessage
	_ = json.Unmarshal(s[keyword], &elements) // absent is empty
	for _, element := range elements {
		list = append(list, string(marshal(element)))
	}
	return list
}

func (s schema) kind() string { return cmp.Or(s.text("type"), s.json("type"), "any") }

func keysOfBoth(a, b schema) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b))))))
}

// compareAccepted compares what an input accepts. It may only widen.
func (d *diff) compareAccepted(path string, was, now schema) {
	if from, to := was.kind(), now.kind(); from != to {
		nested := from == "object" || from == "array"
		wider := from == "integer" && to == "number" || nested && to == "any" || !nested && from != "any" && to == "string"
		d.add(!wider, "%s: the type changed from %s to %s", path, from, to)
		if !wider {
			return
		}
	}
	for _, keyword := range keysOfBoth(was, now) {
		from, to := was.json(keyword), now.json(keyword)
		what := path + ": the " + keyword
		switch keyword {
		case "type", "description", "title", "default", "example", "examples", "deprecated", "$comment":
		case "minimum", "exclusiveMinimum", "minItems", "minLength", "minProperties":
			d.compareBounds(what, from, to, 1)
		case "maximum", "exclusiveMaximum", "maxItems", "maxLength", "maxProperties":
			d.compareBounds(what, from, to, -1)
		case "required":
			for _, name := range without(now.list(keyword), was.list(keyword)) {
				d.breaking("%s: the member %s is now required", path, name)
			}
		case "properties":
			if from != "" && to != "" {
				d.compareProperties(path, was, now, d.compareMember)
				break
			}
			d.add(to != "", "%s: its members changed from %s to %s", path, describeMembers(from), describeMembers(to))
		case "items":
			d.compareAccepted(path+"[]", was.members(keyword), now.members(keyword))
		default:
			switch {
			case from == to:
			case keyword == "enum" && from != "" && to != "":
				d.compareSets(path+": the choice", was.list(keyword), now.list(keyword))
			case keyword == "additionalProperties" && was.members(keyword) != nil && now.members(keyword) != nil:
				d.compareAccepted(path+".*", was.members(keyword), now.members(keyword))
			default: // any other keyword narrows, so only its removal is known to be safe
				d.add(to != "", "%s changed from %s to %s", what, cmp.Or(from, "none"), cmp.Or(to, "none"))
			}
		}
	}
}

func describeMembers(properties string) string {
	if properties == "" {
		return "any"
	}
	return "a fixed set"
}

// compareMember compares a member of an input that is an object.
func (d *diff) compareMember(path string, was, now schema) {
	if from, to := was.json("default"), now.json("default"); from != to {
		d.add(from != "", "%s: the default changed from %s to %s", path, cmp.Or(from, "none"), cmp.Or(to, "none"))
	}
	d.compareAccepted(path, was, now)
}

// compareProperties reports the members that came and went, and compares the others.
func (d *diff) compareProperties(path string, was, now schema, compare func(string, schema, schema)) {
	from, to := was.members("properties"), now.members("properties")
	for _, name := range keysOfBoth(from, to) {
		switch at := path + "." + name; {
		case to[name] == nil:
			d.breaking("%s was removed", at)
		case from[name] == nil:
			d.compatible("%s is new", at)
		default:
			compare(at, from.members(name), to.members(name))
		}
	}
}

// compareBounds compares two limits. tighter is the sign of a change that admits less.
func (d *diff) compareBounds(what, was, now string, tighter int) {
	if was != now {
		narrower := now != "" && (was == "" || compareLimits(now, was) == tighter)
		d.add(narrower, "%s changed from %s to %s", what, cmp.Or(was, "none"), cmp.Or(now, "none"))
	}
}

// compareLimits compares two numbers, two durations or two times.
func compareLimits(a, b string) int {
	x, xOK := new(big.Rat).SetString(a)
	y, yOK := new(big.Rat).SetString(b)
	if xOK && yOK {
		return x.Cmp(y)
	}
	if x, err := time.Parse(time.RFC3339, a); err == nil {
		y, _ := time.Parse(time.RFC3339, b)
		return x.Compare(y)
	}
	long, _ := time.ParseDuration(a)
	other, _ := time.ParseDuration(b)
	return cmp.Compare(long, other)
}

// compareOutputs compares what a result holds. It may gain members, and its types may only narrow.
func (d *diff) compareOutputs(path string, was, now schema) {
	was, wasNull := was.unwrap()
	now, nowNull := now.unwrap()
	if from, to := was.kind(), now.kind(); from != to {
		d.add(from != "any" && (from != "number" || to != "integer"), "%s: the type changed from %s to %s", path, from, to)
		return
	}
	if was == nil || now == nil {
		return
	}
	d.compareGuarantee(path, "always set", !wasNull, !nowNull)
	if from, to := was.text("format"), now.text("format"); from != to {
		d.add(from != "", "%s: the format changed from %s to %s", path, cmp.Or(from, "none"), cmp.Or(to, "none"))
	}
	d.compareProperties(path, was, now, d.compareOutputs)
	d.compareOutputs(path+"[]", was.members("items"), now.members("items"))
	d.compareOutputs(path+".*", was.members("additionalProperties"), now.members("additionalProperties"))
}

// unwrap returns the schema of the values other than null, and whether null is one.
func (s schema) unwrap() (schema, bool) {
	var options []schema
	if json.Unmarshal(s["anyOf"], &options) != nil || len(options) != 2 || options[1].kind() != "null" {
		return s, false
	}
	inner, _ := options[0].unwrap()
	return inner, true
}
