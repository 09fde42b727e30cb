package agcli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// A command's own parameter may have the name of an inherited flag. The policy and
// middleware of a group were written for the group's flag, so they get a Call in
// which that name still means it.

// level returns the level of the tree whose keys the call's Args has.
func (c *Call) level() int { return c.inv.params.Level() - c.above }

// seenFrom returns the call with the keys that a level of the tree knows.
func (c *Call) seenFrom(level int) *Call {
	if c.inv == nil || c.level() == level || !c.inv.params.HasRenamed() {
		return c
	}
	params := c.inv.params
	seen := *c
	seen.above = params.Level() - level
	if !json.Valid(c.Args) { // Middleware has spoilt it, which those who read it report.
		return &seen
	}
	args := jsonw.Object()
	jsonw.Each(string(c.Args), func(key, value string) bool {
		if p := params.FindFor(c.level(), key); p != nil {
			key = params.KeyFor(level, p)
		}
		args.Raw(key, value)
		return true
	})
	seen.Args = json.RawMessage(args.End('}'))
	return &seen
}

// atLevel returns f as a function that sees each call from a level of the tree.
func (t *target) atLevel(level int, f Func) Func {
	if !t.params.HasRenamed() {
		return f
	}
	return func(ctx context.Context, c *Call) (any, error) { return f(ctx, c.seenFrom(level)) }
}

// noticeShadowed warns of a shadowed flag that the caller gave and nothing has read,
// if the caller may have meant the command's own.
func (s *session) noticeShadowed(inv *invocation, read []string) {
	for i := range inv.params.Params {
		p := &inv.params.Params[i]
		if !p.Renamed() || !inv.args.Value(p.Key).FromCaller() || slices.Contains(read, p.Key) {
			continue
		}
		if own := inv.params.Find(p.DeclaredKey()); own != nil && !own.Operand && !inv.args.Value(own.Key).FromCaller() {
			s.notice(fmt.Sprintf("the inherited %s was given, but not read; %s has its own %s, which on a command line follows its name",
				s.caller.NameParam(p), inv.path(), s.caller.NameParam(own)))
		}
	}
}
