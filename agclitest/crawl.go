package agclitest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agcli-go/agcli"
)

const (
	// maxVisits is how many calls of one command a crawl runs.
	maxVisits = 100
	// A call that takes longer than callTime hangs. A stream may be endless, so it
	// is only watched for streamTime.
	callTime   = 30 * time.Second
	streamTime = time.Second
)

// Crawl goes on from r as a careful agent could: it runs each read-only action
// that it is offered, once, and parses the others. It fails the test for an action
// that does not resolve, does not parse or fails, for pages that never end, and
// where the command line and [agcli.App.Invoke] answer differently. r must be a
// success, unless [Result.Fails] was called. Crawl returns r and the calls it ran.
//
// It runs at most 100 calls of each command, and logs how many it left. It stops
// a stream after a second.
func (r *Result) Crawl() []*Result {
	c := r.client
	c.t.Helper()
	cr := &crawler{Client: c, seen: map[string]bool{}, visits: map[string]int{}, reported: map[string]bool{}}
	cr.queue = []visit{{Result: r}}
	if req, err := c.app.Parse(c.Context, r.Args); err == nil {
		cr.queue[0].req = req
		cr.queue[0].op, _ = c.app.Describe(c.Context, req.Op)
	}
	cr.seen[callKey(r.Args)] = true
	var results []*Result
	for i := 0; i < len(cr.queue); i++ {
		v := cr.queue[i]
		cr.examine(v)
		for _, a := range v.Actions {
			cr.follow(v, a)
		}
		results = append(results, v.Result)
	}
	for _, op := range slices.Sorted(maps.Keys(cr.visits)) {
		if left := cr.visits[op] - maxVisits; left > 0 {
			c.t.Logf("the crawl ran %q %d times, and only parsed %d more calls", op, maxVisits, left)
		}
	}
	return results
}

type crawler struct {
	*Client
	queue    []visit
	seen     map[string]bool // by key
	visits   map[string]int  // by command
	reported map[string]bool // by command and fault
}

// A visit is a call that was run.
type visit struct {
	*Result
	req     agcli.Request
	op      agcli.Operation // zero for help and version
	from    string          // the line that offered it
	pages   []string        // the keys of the pages before it
	stopped bool            // by the crawl's deadline
}

func callKey(args []string) string { return fmt.Sprintf("%q", args) }

// report fails the test, once for each command and fault.
func (cr *crawler) report(v visit, format string, args ...any) {
	cr.t.Helper()
	fault := fmt.Sprintf(format, args...)
	if id := v.req.Op + "\n" + fault; !cr.reported[id] {
		cr.reported[id] = true
		if v.from != "" {
			fault += "\noffered by: " + v.from
		}
		cr.t.Errorf("%s: %s", cr.commandLine(v.Args), fault)
	}
}

func (cr *crawler) examine(v visit) {
	cr.t.Helper()
	for _, warning := range append(v.member("warnings").Array(), v.member("data.warnings").Array()...) {
		if strings.HasPrefix(warning.Str, "the action ") && strings.Contains(warning.Str, " was left out: ") {
			cr.report(v, "%s", warning.Str)
		}
	}
	failure := v.member("error")
	switch {
	case v.stopped && v.op.Stream && (!failure.Exists() || v.Exit == agcli.ExitTimeout):
	case v.stopped && v.Exit == agcli.ExitTimeout:
		cr.report(v, "no answer within %v", callTime)
	case failure.Exists() && !v.mustFail:
		cr.report(v, "exit code %d, %s: %s", v.Exit, failure.Get("code"), failure.Get("message"))
	case v.op.Safety == agcli.ReadOnly && v.op.Only != agcli.CLI && !v.hadStdin:
		if faults := cr.disagreements(v); len(faults) > 0 {
			cr.report(v, "the command line and Invoke disagree: %s", strings.Join(faults, "; "))
		}
	}
}

func (cr *crawler) follow(from visit, a Action) {
	cr.t.Helper()
	if a.Argv == nil { // the framework has checked what is bound, and the rest is the caller's
		return
	}
	args := cr.argsOf(a.Argv)
	next := visit{from: cr.commandLine(from.Args)}
	if a.Rel == "next-page" {
		next.pages = append(slices.Clip(from.pages), callKey(from.Args))
		if slices.Contains(next.pages, callKey(args)) {
			cr.report(from, "its next page was read already, so paging never ends")
		}
	}
	if cr.seen[callKey(args)] {
		return
	}
	cr.seen[callKey(args)] = true
	var err error
	next.req, err = cr.app.Parse(cr.Context, args)
	if err != nil {
		cr.report(from, "the action %q does not parse: %v", a.Command, err)
		return
	}
	// What parses but can't be described is the built-in help or version.
	next.op, err = cr.app.Describe(cr.Context, next.req.Op)
	if err == nil && !next.op.Group && next.op.Safety != agcli.ReadOnly {
		return
	}
	cr.visits[next.req.Op]++
	if cr.visits[next.req.Op] > maxVisits {
		return
	}
	ctx, cancel := cr.withDeadline(next.op)
	defer cancel()
	next.Result = cr.run(ctx, nil, args)
	next.stopped = ctx.Err() != nil
	cr.queue = append(cr.queue, next)
}

func (cr *crawler) withDeadline(op agcli.Operation) (context.Context, context.CancelFunc) {
	if op.Stream {
		return context.WithTimeout(cr.Context, streamTime)
	}
	return context.WithTimeout(cr.Context, callTime)
}
