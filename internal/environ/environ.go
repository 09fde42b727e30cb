// Package environ names and reads an app's environment variables.
package environ

import (
	"os"
	"strings"
)

// Name returns the name of a variable: the parts joined by underscores, in upper
// case, with an underscore for every character outside A-Z and 0-9. The parts
// "my-app" and "format" give MY_APP_FORMAT.
func Name(parts ...string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(strings.Join(parts, "_")))
}

// Get returns the value of a variable from getenv, or from the environment of
// the process if getenv is nil.
func Get(getenv func(string) string, name string) string {
	if getenv == nil {
		return os.Getenv(name)
	}
	return getenv(name)
}
