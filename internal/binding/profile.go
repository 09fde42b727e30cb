package binding

import (
	"fmt"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/spec"
)

// ProfileKey is the key of the app-wide flag that names a profile.
const ProfileKey = "profile"

// Stored is what a profile has for the flags of one command.
type Stored struct {
	// Name is the profile's.
	Name string
	// Values holds JSON by key. It is "" for a secret that has not been fetched.
	Values map[string]string
}

// Storable reports whether a profile may give p its value. It can neither confirm
// a call nor make it a dry run.
func Storable(p *spec.Param) bool {
	return !p.Operand && p.Shared == nil && p.DeclaredKey() != "yes" && !NamesProfile(p)
}

// NamesProfile reports whether p is the flag that names a profile, in an app that has profiles.
func NamesProfile(p *spec.Param) bool { return p.Level == 0 && p.DeclaredKey() == ProfileKey }

// fillFromProfile gives the profile's values to the parameters of one level that
// have none yet, and that no value from elsewhere excludes.
func (b *Binder) fillFromProfile(level int) {
	if b.Args.Stored == nil {
		return
	}
	_, byAnyone := b.chosenAt(level)
	byOthers := func(place int) bool {
		return byAnyone(place) && b.Args.Value(b.Scope.At(level, place).Key).Source != Profile
	}
	for i := range b.Scope.Params {
		p := &b.Scope.Params[i]
		value, has := b.Args.Stored.Values[p.Key]
		v := b.Args.Value(p.Key)
		if has && p.Level == level && !v.supplied() && !v.Open && !b.Scope.Usages[level].Excluded(p.Place, byOthers) {
			b.Store(p, value)
		}
	}
}

// Store gives p a profile's value, which is JSON. A string is read as a variable's text is.
func (b *Binder) Store(p *spec.Param, value string) {
	switch {
	case value == "":
		b.Args.SetValue(p.Key, Value{Source: Profile})
	case value[0] == '"':
		b.validate(p, Value{Source: Profile, Texts: []string{jsonw.Text(value)}})
	default:
		b.validate(p, Value{Source: Profile, Sent: value})
	}
}

// nameStored names, in a message, a flag that has a profile's value.
func (b *Binder) nameStored(name string) string {
	if b.Args.Stored == nil {
		return name
	}
	return fmt.Sprintf("%s (from the profile %q)", name, b.Args.Stored.Name)
}
