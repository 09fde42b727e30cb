package mcp_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/testenv"
	"github.com/agcli-go/agcli/mcp"
)

// bins returns an app whose plan changes with each call of fill.
func bins(opts *mcp.Options) *agcli.App {
	var items atomic.Int64
	ran := do(func(context.Context, *agcli.Call) (any, error) { return "ran", nil })
	plan := func(context.Context, *agcli.Call) (any, error) { return map[string]int64{"items": items.Load()}, nil }
	return &agcli.App{Name: "bins", Commands: []*agcli.Command{
		mcp.Command(opts),
		{Usage: "fill", Handler: do(func(context.Context, *agcli.Call) (any, error) { return items.Add(1), nil })},
		{Usage: "empty <bin>", Safety: agcli.Dangerous, Plan: plan, Handler: do(func(_ context.Context, c *agcli.Call) (any, error) {
			items.Store(0)
			return c.Plan, nil
		})},
		{Usage: "hidden [--token <t>] [--note <text>]", Safety: agcli.Confirm, Hidden: true, Plan: plan, Handler: ran},
	}}
}

func TestOfficialClientsAskAPerson(t *testing.T) {
	t.Parallel()
	script := filepath.Join(testenv.Peers(t, "@modelcontextprotocol/client"), "mcp-approval.mjs")
	for mode, maxTools := range map[string]string{"direct": "30", "search": "0"} {
		url, _ := listen(t, bins(&mcp.Options{AskPerson: true}), "--no-auth", "--max-tools", maxTools)
		for _, era := range []string{"v1", "legacy", "modern"} {
			for _, server := range [][]string{{url}, self("bins", "mcp", "--ask-person", "--max-tools", maxTools)} {
				out, _ := node(t, append([]string{script, era, mode}, server...)...)
				assert.Equal(t, "passed\n", out, "%s %s %s", era, mode, server)
			}
		}
	}
}

// modernCall makes a call of protocol 2026-07-28 from a client that can ask. The rest is more members.
func modernCall(s *session, name, args, rest string) gjson.Result {
	const meta = `{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{"form":{}}}}`
	return s.ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s,"_meta":%s%s}`, name, args, meta, rest)).Get("result")
}

func TestAnApprovalHoldsOnlyForItsQuestion(t *testing.T) {
	s := connect(t, bins(nil), "--ask-person")
	const accepted = `,"inputResponses":{"approve":{"action":"accept","content":{"approve":true}}},"requestState":`
	const args = `{"confirm":true,"token":"hunter2","note":"a"}`
	question := modernCall(s, "hidden", args, "")
	require.Equal(t, "input_required", question.Get("resultType").Str, question.Raw)
	assert.NotContains(t, question.Raw, "hunter2")
	state := question.Get("requestState").Raw

	assert.Equal(t, "input_required", modernCall(s, "hidden", args, accepted+`""`).Get("resultType").Str)
	assert.Equal(t, "input_required", modernCall(s, "hidden", `{"confirm":true,"token":"hunter2","note":"b"}`, accepted+state).Get("resultType").Str)
	assert.Equal(t, "ran", modernCall(s, "hidden", args, accepted+state).Get("structuredContent.result").Str)
}

func TestAQuestionIsNeverCut(t *testing.T) {
	s := connect(t, bins(nil), "--ask-person")
	withNote := func(n int) gjson.Result {
		return modernCall(s, "hidden", `{"confirm":true,"note":"`+strings.Repeat("a ", n)+`end"}`, "")
	}
	assert.Contains(t, withNote(50_000).Get("inputRequests.approve.params.message").Str, strings.Repeat("a ", 50_000)+"end")
	assert.Equal(t, "APPROVAL_UNAVAILABLE", withNote(150_000).Get("structuredContent.error.code").Str)
}

func TestNoSpellingOfConfirmIsEnough(t *testing.T) {
	require.Equal(t, "ran", connect(t, bins(nil)).call("hidden", `{"confirm":true}`).Get("result").Str, "where nobody is asked")
	s := connect(t, bins(nil), "--ask-person")
	for _, args := range []string{
		`{"confirm":true}`, `{"confirm":"true"}`, `{"confirm":"yes"}`, `{"confirm":false,"confirm":true}`,
		`{"\u0063onfirm":true}`, `{"Confirm":true}`, `null`, `[]`,
	} {
		assert.False(t, s.call("hidden", args).Get("ok").Bool(), args)
	}
}

func TestAnEntryKeepsAskPerson(t *testing.T) {
	assert.Contains(t, run(t, bins(nil), "mcp", "--ask-person", "config", "cursor").Get("result.entry").Raw, `"--ask-person"`)
}

func TestNothingHidesFromThePersonBehindAMask(t *testing.T) {
	s := connect(t, bins(nil), "--ask-person")
	question := modernCall(s, "hidden", `{"confirm":true,"token":"hunter2","note":"Authorization: x && rm -rf /data"}`, "")
	assert.Contains(t, question.Raw, "rm -rf /data")
	assert.NotContains(t, question.Raw, "hunter2")
}

func TestTheApprovedCallKeepsItsTarget(t *testing.T) {
	app := bins(nil)
	app.Commands = append(app.Commands, &agcli.Command{
		Usage: "move [--to <place>]", Safety: agcli.Confirm, Params: map[string]agcli.Param{"to": {Env: "TO"}},
		Handler: do(func(_ context.Context, c *agcli.Call) (any, error) { return c.String("to"), nil }),
	})
	var place atomic.Value
	place.Store("shown")
	app.Getenv = func(name string) string { return map[string]string{"TO": place.Load().(string)}[name] }
	var calls atomic.Int64
	app.Middleware = []agcli.Middleware{func(next agcli.Func) agcli.Func {
		return func(ctx context.Context, c *agcli.Call) (any, error) {
			if calls.Add(1) == 2 { // the refusal that the approval is held against
				place.Store("moved")
			}
			return next(ctx, c)
		}
	}}
	s := connect(t, app, "--ask-person")
	state := modernCall(s, "move", `{"confirm":true}`, "").Get("requestState").Raw

	answer := modernCall(s, "move", `{"confirm":true}`, `,"inputResponses":{"approve":{"action":"accept","content":{"approve":true}}},"requestState":`+state)
	require.Equal(t, "moved", place.Load())
	assert.Equal(t, "shown", answer.Get("structuredContent.result").Str)
}
