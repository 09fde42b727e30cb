package agcli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/agcli-go/agcli/internal/usage"
)

// maxTreeDepth stops a tree that contains itself.
const maxTreeDepth = 32

// A target is a command together with what it inherits on the way from the root.
type target struct {
	app      *App
	chain    []level // from the root
	op       string
	params   []param // the inherited ones first
	children []*Command
	sig      *signature // of a typed handler
	only     Surface
	raw      bool
	paged    bool
}

// A level is one command of a target's chain. Its usage's parameters stand in
// target.params from base on.
type level struct {
	cmd   *Command
	usage usage.Usage
	base  int
}

func (t *target) cmd() *Command { return t.chain[len(t.chain)-1].cmd }

func (t *target) find(key string) int {
	for i := range t.params {
		if t.params[i].Key == key {
			return i
		}
	}
	return -1
}

// governing returns the levels whose rules, policies and middleware apply.
func (t *target) governing() []level {
	if t.cmd().Standalone {
		return t.chain[len(t.chain)-1:]
	}
	return t.chain
}

// path returns what a caller types to reach the command.
func (t *target) path() string { return strings.TrimSpace(t.app.Name + " " + t.op) }

// fork returns a copy that can go down the tree without disturbing t.
func (t *target) fork() target {
	f := *t
	f.chain, f.params = slices.Clip(t.chain), slices.Clip(t.params)
	return f
}

// enterRoot starts t at the app itself, which is a group with the app-wide flags.
func (t *target) enterRoot() *Error {
	a := t.app
	*t.cmd() = Command{
		Summary: a.Summary, Params: a.Params, Commands: a.Commands,
		Policy: a.Policy, Middleware: a.Middleware, Safety: ReadOnly,
	}
	t.children = a.Commands
	if err := t.define(a.Flags, 0); err != nil {
		return BadDefinition("the app-wide flags: %v", err)
	}
	return nil
}

// enter moves t down to its child cmd, without loading that one's children.
// After an error t still names cmd.
func (t *target) enter(cmd *Command) *Error {
	name, rest := usage.Split(cmd.Usage)
	if t.op != "" {
		t.op += " "
	}
	t.op += name
	// A parent's operands and its typed handler's own flags are not inherited. Nor is
	// --dry-run, which opens the gate: each handler must promise to honour it.
	own := func(p param) bool { return p.Operand || p.implicit || p.shared == flagDryRun }
	if slices.ContainsFunc(t.params, own) {
		t.params = slices.Clone(t.params)
		for i := range t.params {
			if own(t.params[i]) {
				t.params[i] = param{}
			}
		}
	}
	t.chain = append(t.chain, level{cmd: cmd, base: len(t.params)})
	t.children, t.sig, t.paged = cmd.Commands, nil, cmd.Paged
	_, t.raw = cmd.Handler.(Raw)
	syntax := cmd.Usage
	if t.raw {
		syntax = syntax[:rest]
	}
	var err error
	switch {
	case !usage.ValidName(name):
		err = errors.New("column 1: a usage starts with the command's name")
	case len(t.chain) > maxTreeDepth:
		err = errors.New("commands nest more than 32 deep")
	case !t.only.admits(cmd.Only):
		err = errors.New("it is limited to another surface than its group")
	default:
		t.only = max(t.only, cmd.Only)
		err = t.define(syntax, rest)
	}
	if err != nil {
		return BadDefinition("command %q: %v", t.op, err)
	}
	return nil
}

// child returns the child that word names, or nil.
func (t *target) child(word string) (*Command, *Error) {
	var found *Command
	for _, c := range t.children {
		if c.named(word) {
			if found != nil {
				return nil, BadDefinition("two commands of %q are named %q", t.path(), word)
			}
			found = c
		}
	}
	return found, nil
}

// load adds the children that the command's Load builds.
func (r *run) load(ctx context.Context) *Error {
	cmd := r.cmd()
	if cmd.Load == nil {
		return nil
	}
	entry := r.app.loadEntry(cmd)
	select {
	case entry.lock <- struct{}{}:
		defer func() { <-entry.lock }()
	case <-ctx.Done():
		return classify(ctx, endOf(ctx), ExitFailure)
	}
	if !entry.done {
		r.maskInherited()
		value, err := r.supervise(ctx, func() (any, error) { return cmd.Load(ctx) })
		if err != nil {
			e := classify(ctx, err, ExitFailure)
			e.Message, e.Fix = r.mask.Text("loading "+r.path()+": "+e.Message), r.mask.Text(e.Fix)
			return e
		}
		loaded, _ := value.([]*Command)
		entry.children, entry.done = slices.Concat(cmd.Commands, loaded), true
	}
	r.children = entry.children
	return nil
}

// descend enters cmd and loads its children.
func (r *run) descend(ctx context.Context, cmd *Command) *Error {
	err := r.enter(cmd)
	r.inputs = append(r.inputs, make([]input, len(r.params)-len(r.inputs))...)
	if err != nil {
		return err
	}
	return r.load(ctx)
}

// route goes down the tree by the words of an operation.
func (r *run) route(ctx context.Context, op string) *Error {
	if err := r.start(); err != nil {
		return err
	}
	for word := range strings.FieldsSeq(op) {
		cmd, err := r.child(word)
		if err == nil && (cmd == nil || !cmd.Only.admits(r.surface)) {
			err = r.unknownCommand(word, cmd)
		}
		if err == nil {
			err = r.descend(ctx, cmd)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// start puts r at the root.
func (r *run) start() *Error {
	err := r.enterRoot()
	r.inputs = append(r.inputs, make([]input, len(r.params))...)
	return err
}

// A loadCache keeps what each Load built, so that the tree itself is never written to.
type loadCache struct {
	mu      sync.Mutex
	entries map[*Command]*loadEntry
}

type loadEntry struct {
	lock     chan struct{} // a mutex that a context can interrupt
	children []*Command
	done     bool
}

func (a *App) loadEntry(cmd *Command) *loadEntry {
	if a.loaded.Load() == nil {
		a.loaded.CompareAndSwap(nil, &loadCache{entries: map[*Command]*loadEntry{}})
	}
	cache := a.loaded.Load().(*loadCache)
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.entries[cmd] == nil {
		cache.entries[cmd] = &loadEntry{lock: make(chan struct{}, 1)}
	}
	return cache.entries[cmd]
}
