package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
)

// A pin is an app-wide flag that the server was started with. It holds for every call.
type pin struct {
	agcli.Input
	value gjson.Result
}

// pinsOf returns the app-wide flags that were typed in c.
func pinsOf(ctx context.Context, c *agcli.Call) ([]pin, error) {
	root, err := c.App.Describe(ctx, "")
	if err != nil {
		return nil, err
	}
	own, err := c.App.Describe(ctx, c.Op)
	if err != nil {
		return nil, err
	}
	var pins []pin
	typed := c.Unread() // no middleware runs before a standalone command
	for _, in := range root.Inputs {
		here := appFlagIn(own, in)
		if !slices.Contains(typed, here.Name) {
			continue
		}
		in.Flags = here.Flags
		value := gjson.ParseBytes(c.JSON(here.Name))
		if value.String() == "" {
			return nil, agcli.Errorf(agcli.ExitUsage, "%s can't be empty for a server", in.Flags[0]).WithFix("Give it a value or leave it out.")
		}
		pins = append(pins, pin{in, value})
	}
	return pins, nil
}

// text returns the value as a command line would give it.
func (p pin) text() string {
	if p.value.Type == gjson.String && p.Type != "json" {
		return p.value.Str
	}
	return p.value.Raw
}

// fixedValues returns the pins as a request takes them.
func fixedValues(pins []pin) map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	for _, p := range pins {
		values[p.Name] = json.RawMessage(p.value.Raw)
	}
	return values
}

// pinsFor returns the pins under the names that they have in a command, which may shadow them.
func pinsFor(op agcli.Operation, pins []pin) []pin {
	pins = slices.Clone(pins)
	for i := range pins {
		pins[i].Input = appFlagIn(op, pins[i].Input)
	}
	return pins
}

// appFlagIn returns an app-wide flag as a command has it.
func appFlagIn(op agcli.Operation, flag agcli.Input) agcli.Input {
	for _, in := range op.Inputs { // The app's flags come first.
		if cmp.Or(in.DeclaredAs, in.Name) == flag.Name {
			return in
		}
	}
	return flag
}

// isPinned reports whether the flag with this key is among the pins.
func isPinned(pins []pin, key string) bool {
	return slices.ContainsFunc(pins, func(p pin) bool { return p.Name == key })
}
