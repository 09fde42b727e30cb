package usage

// A rule is a node of the usage tree: one parameter, a sequence or a choice.
type rule struct {
	kids     []rule
	param    int // index in Params, for a leaf
	leaf     bool
	choice   bool // exactly one of kids
	optional bool
	cluster  bool // written as -abc
}

// first returns the first parameter under r for which f holds, or -1.
func (r *rule) first(f func(int) bool) int {
	if r.leaf && f(r.param) {
		return r.param
	}
	for i := range r.kids {
		if p := r.kids[i].first(f); p >= 0 {
			return p
		}
	}
	return -1
}

func anyParam(int) bool { return true }

// branches returns the first parameter for which f holds of each branch that
// has one, and the last such branch.
func (r *rule) branches(f func(int) bool) (params []int, last *rule) {
	for i := range r.kids {
		if p := r.kids[i].first(f); p >= 0 {
			params, last = append(params, p), &r.kids[i]
		}
	}
	return params, last
}

// Fault is the way in which a call breaks a usage's rules.
type Fault int

// The faults. The comments say what a Violation's Params holds.
const (
	Missing  Fault = iota // the missing parameter
	Needs                 // the missing parameter, then the one that needs it
	NoneOf                // the alternatives, of which none was given
	Together              // the alternatives that were given
)

// A Violation is one broken rule.
type Violation struct {
	Fault  Fault
	Params []int
}

// Check returns the rules that a call breaks. given reports what the caller
// wrote; present adds what the environment supplies, which can satisfy a rule
// but does not bring an optional group into force.
func (u *Usage) Check(given, present func(int) bool) []Violation {
	return u.root.check(nil, given, present, -1)
}

func (r *rule) check(out []Violation, given, present func(int) bool, because int) []Violation {
	if r.optional {
		if because = r.first(given); because < 0 && !r.choice {
			return out
		}
	}
	switch {
	case r.leaf && present(r.param):
	case r.leaf && because >= 0:
		out = append(out, Violation{Needs, []int{r.param, because}})
	case r.leaf:
		out = append(out, Violation{Missing, []int{r.param}})
	case r.choice:
		taken, branch := r.branches(present)
		switch {
		case len(taken) > 1:
			out = append(out, Violation{Together, taken})
		case r.optional && because < 0:
		case len(taken) == 1:
			out = branch.check(out, given, present, taken[0])
		default:
			all, _ := r.branches(anyParam)
			out = append(out, Violation{NoneOf, all})
		}
	default:
		for i := range r.kids {
			out = r.kids[i].check(out, given, present, because)
		}
	}
	return out
}

// Excluded reports whether an alternative to param was given, so that neither
// its environment variable nor its default may apply.
func (u *Usage) Excluded(param int, given func(int) bool) bool {
	is := func(i int) bool { return i == param }
	for r := &u.root; r != nil && !r.leaf; {
		_, own := r.branches(is)
		if r.choice && own != nil && own.first(given) < 0 && r.first(given) >= 0 {
			return true
		}
		r = own
	}
	return false
}

// Rivals returns two parameters for which f holds and that exclude each other.
func (u *Usage) Rivals(f func(int) bool) (a, b *Param, found bool) {
	if pair := u.root.rivals(f); pair != nil {
		return &u.Params[pair[0]], &u.Params[pair[1]], true
	}
	return nil, nil, false
}

func (r *rule) rivals(f func(int) bool) []int {
	if r.choice {
		if taken, _ := r.branches(f); len(taken) > 1 {
			return taken
		}
	}
	for i := range r.kids {
		if pair := r.kids[i].rivals(f); pair != nil {
			return pair
		}
	}
	return nil
}

// markRequired flags the parameters that no optional group or choice encloses.
func (r *rule) markRequired(params []Param) {
	if r.optional || r.choice {
		return
	}
	if r.leaf {
		params[r.param].Required = true
	}
	for i := range r.kids {
		r.kids[i].markRequired(params)
	}
}
