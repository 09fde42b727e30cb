package spec

import (
	"cmp"
	"slices"

	"github.com/agcli-go/agcli/internal/usage"
)

// A command may declare a name that an inherited flag has. The two stay apart: the
// command's own has the name, and the inherited one gets another, such as
// "global-region". The policy and middleware that stand beside the inherited flag's
// declaration still know it by its first name.

// DeclaredKey returns the key that the parameter has where it is declared.
func (p *Param) DeclaredKey() string { return cmp.Or(p.shadowedKey, p.Key) }

// Renamed reports whether a command below has taken the parameter's key.
func (p *Param) Renamed() bool { return p.Key != p.DeclaredKey() }

// HasRenamed reports whether any parameter is Renamed.
func (s *Set) HasRenamed() bool {
	for i := range s.Params {
		if s.Params[i].Renamed() {
			return true
		}
	}
	return false
}

// shadow takes from the inherited flags the names that the command's own parameters have.
func (s *Set) shadow() {
	// A reserved switch that is declared twice is still one switch.
	own := s.Params[s.inherited():]
	if slices.ContainsFunc(own, func(p Param) bool { return p.Shared != nil }) {
		own = slices.Clone(own)
		s.Params = slices.DeleteFunc(s.Params, func(p Param) bool {
			return p.Level < s.Level() && p.Shared != nil && slices.ContainsFunc(own, func(o Param) bool { return o.Shared == p.Shared })
		})
	}
	for i := range s.inherited() {
		for j := range own {
			if p := &s.Params[i]; p.Shared == nil && usage.Clash(&p.Param, &own[j].Param) != "" {
				s.giveWay(p, &own[j])
			}
		}
	}
}

// inherited returns how many of the parameters are inherited.
func (s *Set) inherited() int {
	n := 0
	for n < len(s.Params) && s.Params[n].Level < s.Level() {
		n++
	}
	return n
}

// giveWay takes from the inherited p the names that own has.
func (s *Set) giveWay(p, own *Param) {
	p.shadowedKey = p.DeclaredKey()
	isTaken := func(long string) bool { return own.Answers(long) || p.Negatable && own.Answers("no-"+long) }
	p.Aliases = slices.DeleteFunc(slices.Clone(p.Aliases), func(alias string) bool { return own.HasKey(alias) || isTaken(alias) })
	if p.Short == own.Short {
		p.Short = ""
	}
	needsLong := isTaken(p.Long) || p.Long == "" && p.Short == ""
	if !p.Renamed() && (needsLong || own.HasKey(p.Key)) {
		p.Key = s.freeName(s.qualifier(p.Level), p.Key)
	}
	if needsLong {
		p.Long = p.Key
	}
}

// qualifier returns what stands before the name of a level's shadowed flag.
func (s *Set) qualifier(level int) string {
	switch name := s.Usages[level].Name; {
	case level == 0:
		return "global"
	case usage.ValidFlag(name):
		return name
	}
	return "group"
}

// freeName puts a qualifier before a name, as often as it takes to get one that no parameter has.
func (s *Set) freeName(qualifier, name string) string {
	for {
		name = qualifier + "-" + name
		if !slices.ContainsFunc(s.Params, func(p Param) bool { return p.HasKey(name) || p.Answers(name) }) {
			return name
		}
	}
}

// Same returns the parameter that p, from the set of a command above or beside,
// is in s. It returns nil if s does not have it.
func (s *Set) Same(p *Param) *Param {
	if !p.Implicit() {
		return s.At(p.Level, p.Place)
	}
	if own := s.Find(p.Key); own != nil && own.Level == p.Level {
		return own
	}
	return nil
}

// KeyFor returns the key by which the policy and middleware of a level know p.
func (s *Set) KeyFor(level int, p *Param) string {
	if level == s.Level() {
		return p.Key
	}
	var owner *Param // of the name, as seen from that level
	for i := range s.Params {
		if other := &s.Params[i]; other.Level <= level && other.DeclaredKey() == p.DeclaredKey() {
			owner = other
		}
	}
	switch {
	case owner == p:
		return p.DeclaredKey()
	case owner != nil && !p.Renamed():
		return s.freeName("command", p.Key)
	}
	return p.Key
}

// FindFor is Find by the keys that a level knows.
func (s *Set) FindFor(level int, key string) *Param {
	for i := range s.Params {
		if p := &s.Params[i]; s.KeyFor(level, p) == key {
			return p
		}
	}
	return nil
}
