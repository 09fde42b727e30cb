package agclitest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
)

const (
	// rounds is how often a difference must show before it is believed.
	rounds = 5
	// maxFaults is how many differences of one call are named.
	maxFaults = 3
)

// leaves holds the scalars and empty containers of an answer, as JSON by path.
type leaves map[string]string

// disagreements lists where Invoke answers a read-only call differently. Clocks
// and random values differ between any two calls, so a difference counts only if
// the command line's own answer stays the same around Invoke's, round after round.
func (cr *crawler) disagreements(v visit) (faults []string) {
	cr.t.Helper()
	// Invoke has no --compact, and answers only in JSON.
	if !v.op.Raw && (v.Envelope == nil || slices.ContainsFunc(v.Args, func(arg string) bool { return strings.HasPrefix(arg, "--compact") })) {
		return nil
	}
	first := v.leaves(v.op.Raw)
	var other leaves
	var paths []string
	for round := range rounds {
		ctx, cancel := cr.withDeadline(v.op)
		env := cr.app.Invoke(ctx, v.req)
		stopped := ctx.Err() != nil
		cancel()
		answer := gjson.ParseBytes(env.JSON)
		if env.ExitCode == agcli.ExitDenied || stopped && v.op.Stream { // a policy may tell surfaces apart
			return nil
		}
		other = leavesOf(answer)
		if round == 0 {
			paths = comparablePaths(first, other, isCut(answer) || isCut(gjson.ParseBytes(v.Envelope)))
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return first[path] == other[path] })
		if len(paths) == 0 {
			return nil
		}
		for range 1 + round%2 { // unevenly, so that a value which cycles is seen to change
			ctx, cancel = cr.withDeadline(v.op)
			again := cr.run(ctx, nil, v.Args).leaves(v.op.Raw)
			cancel()
			paths = slices.DeleteFunc(paths, func(path string) bool { return first[path] != again[path] })
		}
	}
	for _, path := range paths[:min(len(paths), maxFaults)] {
		faults = append(faults, fmt.Sprintf("%s is %s against %s", path, shortLeaf(first[path]), shortLeaf(other[path])))
	}
	return faults
}

// comparablePaths returns the paths of both answers. The surfaces' envelopes differ
// in size, so a budget cuts them at different places: cut results are not compared,
// and of two pages that go on, only the rows that both have.
func comparablePaths(a, b leaves, cut bool) []string {
	both := maps.Clone(a)
	maps.Copy(both, b)
	const cursor = "result.next_cursor"
	uneven := a[cursor] != b[cursor] && (a[cursor] != "" || b["result.guidance"] != "") && (b[cursor] != "" || a["result.guidance"] != "")
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(path string) bool {
		shared := strings.HasPrefix(path, "result.items.") && a[path] != "" && b[path] != ""
		copied := strings.HasSuffix(path, ".full_output") // Invoke points to a masked copy of a log
		return strings.HasPrefix(path, "result") && (cut || copied || uneven && !shared)
	})
}

func isCut(answer gjson.Result) bool {
	return slices.ContainsFunc(answer.Get("truncated.cuts.#.path").Array(), func(path gjson.Result) bool {
		return path.Str != "next_actions" && path.Str != "events" && path.Str != "warnings"
	})
}

// leaves returns r as Invoke would give it.
func (r *Result) leaves(raw bool) leaves {
	if raw && r.Envelope == nil {
		return leaves{
			"exit_code": "0", "result.exit_code": fmt.Sprint(int(r.Exit)),
			"result.stdout": quoted(r.Stdout), "result.stderr": quoted(r.Stderr),
		}
	}
	return leavesOf(gjson.ParseBytes(r.Envelope))
}

func leavesOf(answer gjson.Result) leaves {
	l := leaves{}
	for _, path := range []string{"exit_code", "error.code", "result"} {
		l.add(path, answer.Get(path))
	}
	return l
}

func (l leaves) add(path string, v gjson.Result) {
	members := 0
	if v.IsObject() || v.IsArray() {
		v.ForEach(func(key, member gjson.Result) bool {
			l.add(path+"."+key.String(), member)
			members++
			return true
		})
	}
	if v.Type == gjson.String {
		l[path] = quoted(v.Str)
	} else if members == 0 && v.Exists() {
		l[path] = v.Raw
	}
}

// quoted shows text as it is after a trip through JSON.
func quoted(s string) string { return fmt.Sprintf("%q", string([]rune(s))) }

func shortLeaf(leaf string) string {
	if leaf == "" {
		return "absent"
	}
	return fmt.Sprintf("%.80s", leaf)
}
