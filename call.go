package agcli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/schema"
)

// A Call is one use of a command. Its methods may be called from many goroutines.
//
// The methods that read a parameter take its key, and return the zero value if
// it is absent. Reading a key that was never declared, or as another type than
// it was declared with, is a bug: it panics, and the call fails with BAD_DEFINITION.
type Call struct {
	// Args is a JSON object of the declared parameters, inherited flags included,
	// validated and with the environment and defaults applied. It holds secrets unmasked.
	Args json.RawMessage
	// IO holds the streams. Except for a raw command, Stdout leads to standard
	// error, so that no print can break the envelope.
	IO IO

	// App is the app that is being called.
	App *App
	// Op is the command's path, such as "release rollback".
	Op string
	// Safety is the command's level, and Surface is where the call came from.
	Safety  Safety
	Surface Surface
	// RawArgs holds the words after a raw command's name.
	RawArgs []string
	// Limit and Cursor tell a handler that returns a [Page] how many rows to fetch,
	// at most 1,000, and after what. Cursor is the Next of the page before, or "".
	Limit  int
	Cursor string

	run *run
}

// value returns a parameter's JSON, or "", if it was declared as one of kinds.
func (c *Call) value(key string, kinds ...schema.Kind) string {
	r := c.run
	if r == nil { // a Call that a test wrote by hand
		return jsonw.Member(string(c.Args), key)
	}
	kind := schema.Boolean
	var raw string
	switch i, f := r.find(key), reservedNamed(key); {
	case i >= 0 && key != "":
		kind, raw = r.params[i].node.Kind, jsonw.Member(string(c.Args), key)
		r.mu.Lock()
		r.inputs[i].read = true
		r.mu.Unlock()
	case f.forHandler():
		raw = r.flags[f].text
		r.stdinRead.Store(r.stdinRead.Load() || f == flagStdin)
	default:
		panic(BadDefinition("command %q reads %q, which it does not declare", c.Op, key))
	}
	if len(kinds) > 0 && !slices.Contains(kinds, kind) {
		panic(BadDefinition("command %q reads %q as %s, but its type is %s", c.Op, key, kinds[0], kind))
	}
	return raw
}

// Has reports whether the parameter has a value, from any source.
func (c *Call) Has(key string) bool { return c.value(key) != "" }

// String returns a parameter that has one value, as text.
func (c *Call) String(key string) string {
	return jsonw.Text(c.value(key, schema.String, schema.Integer, schema.Number, schema.Duration, schema.Time, schema.Boolean))
}

// Strings returns the values of a repeated parameter, as text.
func (c *Call) Strings(key string) []string { return texts(c.value(key, schema.Array)) }

// Bool returns a boolean. It also reads the reserved no-input, no-cache, no-color and stdin.
func (c *Call) Bool(key string) bool { return c.value(key, schema.Boolean) == "true" }

// DryRun reports --dry-run: the handler must change nothing.
func (c *Call) DryRun() bool {
	if c.run != nil && c.run.shadowed(flagDryRun) {
		return c.run.on(flagDryRun)
	}
	return c.Bool("dry-run")
}

// Int returns a parameter of type integer.
func (c *Call) Int(key string) int {
	n, err := strconv.Atoi(c.value(key, schema.Integer))
	if errors.Is(err, strconv.ErrRange) {
		panic(Errorf(ExitUsage, "%q is too large", key))
	}
	return n
}

// Float returns a parameter of type number.
func (c *Call) Float(key string) float64 {
	f, _ := strconv.ParseFloat(c.value(key, schema.Number, schema.Integer), 64)
	return f
}

// Duration returns a parameter of type duration.
func (c *Call) Duration(key string) time.Duration {
	d, _ := time.ParseDuration(jsonw.Text(c.value(key, schema.Duration)))
	return d
}

// Time returns a parameter of type time.
func (c *Call) Time(key string) time.Time {
	t, _ := time.Parse(time.RFC3339, jsonw.Text(c.value(key, schema.Time)))
	return t
}

// JSON returns a parameter of any type as JSON, or nil.
func (c *Call) JSON(key string) json.RawMessage {
	if raw := c.value(key); raw != "" {
		return json.RawMessage(raw)
	}
	return nil
}

// Unread returns the keys of the parameters that the caller gave and that
// nothing has read yet, through these methods or a typed handler's input. Reading
// Args directly does not count.
func (c *Call) Unread() (keys []string) {
	c.run.update(func() {
		for i := range c.run.params {
			p, in := &c.run.params[i], &c.run.inputs[i]
			harmless := p.gap() || p.shared == flagDryRun && (c.Safety == ReadOnly || in.value == "false")
			if in.given() && !in.fromEnv && !in.read && !harmless {
				keys = append(keys, p.Key)
			}
		}
	})
	return keys
}

// Now returns the time in UTC, by the clock that the envelope uses.
func (c *Call) Now() time.Time {
	if c.run == nil {
		return time.Now().UTC()
	}
	return c.run.now()
}

// Getenv reads the app's environment, which a test may have replaced.
func (c *Call) Getenv(name string) string { return cmp.Or(c.App, &App{}).getenv(name) }

// Suggest offers actions that could follow, after a success or a failure.
func (c *Call) Suggest(actions ...Action) {
	c.run.update(func() { c.run.actions = append(c.run.actions, actions...) })
}

// Warn adds a notice to the answer.
func (c *Call) Warn(format string, args ...any) { c.run.warn(fmt.Sprintf(format, args...)) }

// SetExit gives a success a status other than zero, as diff does when files differ.
func (c *Call) SetExit(code ExitCode) {
	if code < 0 || code > 255 {
		code = ExitFailure
	}
	c.run.update(func() { c.run.exit = code })
}

// Mask keeps a secret that is no argument, such as a stored credential, out of the answer.
func (c *Call) Mask(s Secret) { c.run.update(func() { c.run.mask.Add(s.Reveal()) }) }

// Hijack hands the real streams to a handler that speaks a protocol of its own
// or prints a script. A success then writes no envelope, and a failure's goes to
// standard error. Under [App.Main] nothing else in the process, nor any child, can
// reach the two streams. It fails for a stream and through [App.Invoke].
func (c *Call) Hijack() (IO, error) {
	r := c.run
	if r == nil || r.surface != CLI || r.cmd().Stream || r.raw {
		return IO{}, BadDefinition("command %q can't take over the streams here", c.Op)
	}
	for _, f := range [...]flag{flagSelect, flagCompact, flagFull} {
		if name := r.flagLabel(f); r.flags[f].set {
			return IO{}, &Error{Exit: ExitUsage, Code: "INVALID_FLAG", Message: r.path() + " has no result for " + name + " to shape", Fix: "Leave out " + name + "."}
		}
	}
	r.update(func() {
		if !r.hijacked && r.proc != nil {
			r.io.Stdin = takeStdin()
		}
		r.hijacked = true
	})
	return IO{r.io.Stdin, &r.out, r.io.Stderr}, nil
}
