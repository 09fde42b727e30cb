// Package extend holds the rules of agcli that a package needs when it derives
// commands from something else, such as an API description. By using them, the
// derived commands follow the same conventions as those that an author writes.
//
// A program that only declares its own commands does not need this package.
package extend

import (
	"io"

	"github.com/agcli-go/agcli/internal/environ"
	"github.com/agcli-go/agcli/internal/kebab"
	"github.com/agcli-go/agcli/internal/proc"
)

// EnvName returns the name of an environment variable: the parts joined by
// underscores, in upper case, with an underscore for every character outside A-Z
// and 0-9. By convention the first part is the app's name. A handler reads the
// variable with Call.Getenv.
func EnvName(parts ...string) string { return environ.Name(parts...) }

// Kebab returns a name as agcli writes those of flags and commands: its words in
// lower case, joined by dashes. Any character other than a letter or a digit
// separates words, and a capital starts one unless it continues an initialism.
// Letters outside ASCII are kept, though a usage string does not take them.
func Kebab(name string) string { return kebab.Case(name) }

// HoldsInput reports whether a call's standard input is a pipe, or a file or buffer
// that is not empty. It reads nothing.
func HoldsInput(stdin io.Reader) bool { return proc.HoldsInput(stdin) }
