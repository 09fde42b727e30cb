package portable

import (
	"slices"
	"strings"
)

// Sketch says in a short notation what s admits, for a description to hold:
//
//	{id: integer (The row's number), tags: [string] | null, state: "new" | "sold"}
func (s *Schema) Sketch() string { return s.split().sketch() }

func (s split) sketch() string {
	switch {
	case s.isAny():
		return "any"
	case s == split{}:
		return "nothing"
	}
	var parts []string
	for _, o := range s {
		if o != nil {
			parts = append(parts, o.sketch())
		}
	}
	return strings.Join(parts, " | ")
}

func (o *option) sketch() string {
	switch {
	case o.Enum != nil:
		return strings.Join(o.Enum, " | ")
	case o.Items != nil:
		return "[" + o.Items.Sketch() + "]"
	case o.Properties != nil || o.Additional != nil:
		return o.sketchMembers()
	}
	text := o.Type
	for _, rule := range [][2]string{{" as ", o.Format}, {" matching ", o.Pattern}, {" from ", o.Minimum}, {" up to ", o.Maximum}} {
		if rule[1] != "" {
			text += rule[0] + rule[1]
		}
	}
	return text
}

func (o *option) sketchMembers() string {
	var members []string
	for _, p := range o.Properties {
		member := sketchMember(p.Name, p.Schema.split())
		if slices.Contains(o.Required, p.Name) {
			member = "required " + member
		}
		members = append(members, member)
	}
	if o.Additional != nil {
		members = append(members, sketchMember("*", o.Additional.split()))
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func sketchMember(name string, value split) string {
	text := name + ": " + value.sketch()
	if description := value.description(); description != "" {
		text += " (" + description + ")"
	}
	return text
}
