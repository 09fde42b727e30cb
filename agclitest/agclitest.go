// Package agclitest tests an agcli app in process, the way its callers use it.
//
// A [Client] runs command lines, and a [Result] is asserted on, followed or
// crawled. Every call also fails the test if a parameter that it gave was never
// read: a filter that is ignored returns all the data as a success. [Audit] and
// [Golden] check the command tree without running it.
package agclitest

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agcli-go/agcli"
)

// A Client calls an app on behalf of one test. Its fields may be set between calls.
type Client struct {
	// Context is that of each call, and may name a principal. The default is the test's.
	Context context.Context
	// Stdin is the standard input of [Client.Run] and [Result.Follow]. Optional.
	Stdin io.Reader
	// AllowUnread excuses a parameter that a command may ignore, or that it takes
	// from Call.Args. Optional.
	AllowUnread func(op, key string) bool

	t    testing.TB
	app  *agcli.App
	cost atomic.Int64
}

// New returns a client of a copy of app, which answers in JSON unless a call
// asks for another format.
func New(t testing.TB, app *agcli.App) *Client {
	watched := app.Clone()
	watched.Middleware = slices.Concat([]agcli.Middleware{watchReads}, app.Middleware)
	return &Client{Context: t.Context(), t: t, app: watched}
}

// Run runs a command line, given without the program's name.
func (c *Client) Run(args ...string) *Result {
	c.t.Helper()
	r := c.run(c.Context, c.Stdin, args)
	c.cost.Add(int64(len(c.commandLine(args)) + len(r.Stdout) + len(r.Stderr)))
	return r
}

// Bytes returns what the client's calls have cost a caller so far: their command
// lines, and all that they printed. It counts [Client.Run] and [Result.Follow],
// but not the calls of a crawl.
func (c *Client) Bytes() int { return int(c.cost.Load()) }

func (c *Client) run(ctx context.Context, stdin io.Reader, args []string) *Result {
	c.t.Helper()
	var stdout, stderr lockedBuffer
	var missed unreadParams
	exit := c.app.Run(context.WithValue(ctx, unreadKey{}, &missed), c.withJSONFlag(args), agcli.IO{Stdin: stdin, Stdout: &stdout, Stderr: &stderr})
	r := &Result{Args: args, Exit: exit, Stdout: stdout.String(), Stderr: stderr.String(), client: c, hadStdin: stdin != nil}
	r.read()
	missed.mu.Lock()
	defer missed.mu.Unlock()
	for _, p := range missed.params {
		if c.AllowUnread == nil || !c.AllowUnread(p.op, p.key) {
			c.t.Errorf("%s: the call gave %q, but succeeded without reading it", c.commandLine(args), p.key)
		}
	}
	return r
}

// withJSONFlag overrides the app's default format, and the one in a developer's environment.
func (c *Client) withJSONFlag(args []string) []string {
	if len(c.app.Formats) == 0 || slices.Contains(args, "--json") {
		return args
	}
	for _, arg := range args {
		if arg == "--" {
			break
		}
		if flag, _, _ := strings.Cut(arg, "="); flag == "--format" && !c.ownsFormat(args) {
			return args
		}
	}
	return slices.Concat([]string{"--json"}, args)
}

// ownsFormat reports whether the command that args name has a --format of its own.
func (c *Client) ownsFormat(args []string) bool {
	op := c.commandAt(args)
	return op.Raw || slices.ContainsFunc(op.Inputs, func(in agcli.Input) bool { return in.Name == "format" })
}

// commandAt describes the command that words lead to, even if they are no valid call.
func (c *Client) commandAt(words []string) agcli.Operation {
	at, _ := c.app.Describe(c.Context, "")
	for _, word := range words {
		if len(at.Commands) == 0 || word == "--" {
			break
		}
		if next, err := c.app.Describe(c.Context, at.Op+" "+word); err == nil {
			at = next
		}
	}
	return at
}

// commandLine names a call in a test's messages.
func (c *Client) commandLine(args []string) string {
	return strings.Join(slices.Concat([]string{c.app.Name}, args), " ")
}

type unreadKey struct{}

// unreadParams collects the parameters that one call left unread.
type unreadParams struct {
	mu     sync.Mutex
	params []struct{ op, key string }
}

// watchReads is the outermost middleware, so what the others read counts.
func watchReads(next agcli.Func) agcli.Func {
	return func(ctx context.Context, c *agcli.Call) (any, error) {
		value, err := next(ctx, c)
		if missed, ok := ctx.Value(unreadKey{}).(*unreadParams); ok && err == nil {
			missed.mu.Lock()
			defer missed.mu.Unlock()
			for _, key := range c.Unread() {
				missed.params = append(missed.params, struct{ op, key string }{c.Op, key})
			}
		}
		return value, err
	}
}

// A lockedBuffer may be written by a handler's goroutines.
type lockedBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.String()
}

// Audit fails the test for each error that [agcli.App.Audit] finds, and logs the warnings.
func Audit(t testing.TB, app *agcli.App) {
	t.Helper()
	for _, f := range app.Audit(t.Context()) {
		report := t.Logf
		if f.Severity == "error" {
			report = t.Errorf
		}
		report("%s: %s: %s [%s]", f.Severity, cmp.Or(f.Command, app.Name), f.Message, f.Code)
	}
}
