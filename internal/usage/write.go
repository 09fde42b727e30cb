package usage

import "strings"

// A View returns the parameter at a place of a usage as callers are to see it,
// perhaps under other names. It returns nil for one that is left out.
type View func(place int) *Param

// Write returns the usage as a view shows it, without the command's name.
func (u *Usage) Write(view View) string { return u.write(&u.root, view) }

func (u *Usage) write(r *rule, view View) string {
	if r.leaf {
		p := view(r.param)
		if p == nil {
			return ""
		}
		shown := *p
		shown.Repeated = u.Params[r.param].Repeated
		return shown.Write(r.optional)
	}
	var parts []string
	for i := range r.kids {
		if part := u.write(&r.kids[i], view); part != "" {
			parts = append(parts, part)
		}
	}
	text := strings.Join(parts, " ")
	if r.choice {
		text = strings.Join(parts, " | ")
	}
	switch {
	case text == "" || r.cluster:
	case r.optional:
		text = "[" + text + "]"
	case r.choice && len(parts) > 1:
		text = "(" + text + ")"
	}
	return text
}

// Write returns the parameter as an element of a usage.
func (p *Param) Write(optional bool) string {
	text := p.Placeholder
	switch {
	case p.Operand:
	case p.OptionalValue:
		text = p.names() + "[=" + text + "]"
	case p.Value && (strings.HasPrefix(text, "<") || isUpper(FlagName(text))):
		text = p.names() + " " + text
	case p.Value:
		text = p.names() + "=" + text
	default:
		text = p.names()
	}
	if optional {
		text = "[" + text + "]"
	} else if p.Short != "" && p.Long != "" {
		text = "(" + text + ")"
	}
	if p.Repeated || p.Counted {
		text += "..."
	}
	return text
}

func (p *Param) names() string {
	if p.Long == "" {
		return "-" + p.Short
	}
	dashes := "--"
	if p.Negatable {
		dashes = "--[no-]"
	}
	text := dashes + p.Long
	for _, alias := range p.Aliases {
		text += ", " + dashes + alias
	}
	if p.Short != "" {
		text = "-" + p.Short + " | " + text
	}
	return text
}

// Relations says in words how param depends on the other flags in view, or returns "".
func (u *Usage) Relations(param int, view View) string {
	var parts []string
	keys := func(params []int) string {
		var names []string
		for _, p := range params {
			names = append(names, view(p).Key)
		}
		return strings.Join(names, ", ")
	}
	is := func(i int) bool { return i == param }
	inView := func(i int) bool { return view(i) != nil }
	_, r := u.root.branches(is)
	for r != nil && !r.leaf && !r.cluster {
		_, own := r.branches(is)
		var others []int
		for i := range r.kids {
			kid := &r.kids[i]
			if other := kid.first(inView); other >= 0 && kid != own && (r.choice || kid.leaf && !kid.optional) {
				others = append(others, other)
			}
		}
		switch {
		case len(others) == 0:
		case !r.choice:
			parts = append(parts, "needs "+keys(others))
		case r.optional:
			parts = append(parts, "not with "+keys(others))
		default:
			parts = append(parts, "give either this or "+keys(others))
		}
		r = own
	}
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, "; ") + ")"
}
