package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	proto "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/jsonw"
)

const (
	// maxRemoteTools also ends a list whose pages never do.
	maxRemoteTools = 10000
	maxSummary     = 160
)

// A Remote is another MCP server. It needs a Name, and either a Command or a URL.
type Remote struct {
	// Name and Summary are those of the group of commands.
	Name, Summary string

	// Command is a program that speaks MCP on its standard streams, and its
	// arguments. It runs without a shell.
	Command []string
	// Env holds the program's variables, as "NAME=value". Of this process's own it
	// gets only those that any program needs, such as PATH and HOME. Optional.
	Env []string

	// URL is the address of a Streamable HTTP server.
	URL string
	// Header is sent with each request to it. Optional.
	Header map[string]string

	// Avoid lists the flags of the app and of the groups above. An argument of such
	// a name becomes --arg-<name>; otherwise audit reports the clash. Optional.
	Avoid []string
}

// Mount returns a group with a command for each tool of another server, which is
// first contacted when the group is used. A tool's arguments are flags. One that
// says it is read-only is [agcli.ReadOnly], one that says it destroys nothing is
// [agcli.Writes], and any other is [agcli.Confirm].
//
// A program is stopped, with its children, after a call from the command line.
// While the app is itself served over MCP, it runs until it has been idle for ten
// minutes. On Unix it never outlives this process, however that ends.
func Mount(remote Remote) *agcli.Command {
	m := &mount{Remote: remote, dialing: make(chan struct{}, 1)}
	return &agcli.Command{Usage: remote.Name, Summary: remote.Summary, Load: m.load}
}

func (m *mount) load(ctx context.Context) ([]*agcli.Command, error) {
	if (len(m.Command) == 0) == (m.URL == "") {
		return nil, agcli.BadDefinition("a Remote needs either a Command or a URL")
	}
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	var tools []gjson.Result
	err := m.withConnection(ctx, keepAfterLoad, func(conn *connection) (err error) {
		tools, err = conn.list(ctx)
		return err
	})
	if err != nil {
		return nil, m.failure(err)
	}
	// In order of name, so that a clash is settled the same way each time.
	slices.SortStableFunc(tools, func(a, b gjson.Result) int { return cmp.Compare(a.Get("name").Str, b.Get("name").Str) })
	commands := make([]*agcli.Command, len(tools))
	taken := nameSet{}
	for i, tool := range tools {
		commands[i] = m.command(taken.claim(tool.Get("name").Str), tool)
	}
	return commands, nil
}

// A nameSet hands out names that the usage grammar takes, each once in any letter case.
type nameSet map[string]bool

func (taken nameSet) claim(wanted string) string {
	base := cmp.Or(strings.Join(strings.FieldsFunc(strings.TrimLeft(wanted, "-"), func(c rune) bool { return !isNameChar(c) }), "-"), "x")
	if base[0] == '-' {
		base = "x" + base
	}
	name := base
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	taken[strings.ToLower(name)] = true
	return name
}

func (m *mount) command(name string, tool gjson.Result) *agcli.Command {
	text := strings.TrimSpace(cmp.Or(tool.Get("description").Str, tool.Get("title").Str, "Call the tool "+name))
	first, _, _ := strings.Cut(text, "\n")
	cmd := &agcli.Command{
		Usage: name, Summary: clip(strings.TrimSpace(first), maxSummary), Params: map[string]agcli.Param{},
		Safety: agcli.Confirm, Idempotent: tool.Get("annotations.idempotentHint").Type == gjson.True,
	}
	if cmd.Summary != text {
		cmd.Details = text
	}
	switch { // the protocol's default is a tool that may destroy
	case tool.Get("annotations.readOnlyHint").Type == gjson.True:
		cmd.Safety = agcli.ReadOnly
	case tool.Get("annotations.destructiveHint").Type == gjson.False:
		cmd.Safety = agcli.Writes
	}
	flags := addFlags(cmd, tool.Get("inputSchema"), m.Avoid)
	remoteName := tool.Get("name").Str
	cmd.Handler = agcli.Func(func(ctx context.Context, c *agcli.Call) (any, error) {
		args, err := flags.arguments(c)
		if err != nil {
			return nil, err
		}
		return m.call(ctx, c, remoteName, args)
	})
	return cmd
}

func (m *mount) call(ctx context.Context, c *agcli.Call, name string, args json.RawMessage) (any, error) {
	for _, text := range m.mask().Spellings() {
		c.Mask(agcli.NewSecret(text))
	}
	var keep time.Duration
	if c.Surface == agcli.MCP {
		keep = keepAfterCall
	}
	var result gjson.Result
	send := func(conn *connection) (err error) {
		result, err = conn.call(ctx, name, args)
		return err
	}
	err := m.withConnection(ctx, keep, send)
	if errors.Is(err, transport.ErrSessionTerminated) && c.Safety == agcli.ReadOnly { // a write may have run before that
		c.Warn("the session with %s had expired, so a new one was started", m.Name)
		err = m.withConnection(ctx, keep, send)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, m.failure(err)
	case result.Get("isError").Bool():
		return nil, toolError(result)
	}
	return toolResult(result), nil
}

// failure classifies what went wrong with the server itself.
func (m *mount) failure(err error) error {
	text := m.mask().Text(err.Error()) // A Load has no call whose mask would do it.
	e := &agcli.Error{
		Exit: agcli.ExitUpstream, Message: "the MCP server " + m.Name + ": " + text,
		Fix: "Check that server. If the command writes, check what was done before calling again.",
	}
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.Is(err, context.DeadlineExceeded):
		e.Exit = agcli.ExitTimeout
	case errors.Is(err, proto.ErrInvalidParams):
		e.Exit = agcli.ExitUsage
		e.Fix = ""
	case errors.Is(err, transport.ErrAuthorizationRequired), errors.Is(err, transport.ErrUnauthorized):
		e.Exit = agcli.ExitDenied
		e.Fix = ""
	}
	return e
}

// toolResult returns a tool's answer as a result that --select can reach into: its
// structured content, or the JSON in its only text, or that text, or else its blocks.
func toolResult(result gjson.Result) any {
	structured := result.Get("structuredContent")
	blocks := result.Get("content").Array()
	out := jsonw.Object()
	switch {
	case structured.Type != gjson.Null:
		blocks = slices.DeleteFunc(blocks, repeatsOf(structured))
		if len(blocks) == 0 {
			return json.RawMessage(structured.Raw)
		}
		if structured.IsObject() && !structured.Get("content").Exists() {
			for key, value := range structured.ForEach {
				out.Raw(key.Str, value.Raw)
			}
		} else {
			out.Raw("structured", structured.Raw)
		}
	case len(blocks) == 1 && blocks[0].Get("type").Str == "text":
		text := blocks[0].Get("text")
		if doc := gjson.Parse(text.Str); doc.Type == gjson.JSON && json.Valid([]byte(text.Str)) {
			return json.RawMessage(text.Str)
		}
		return struct {
			Text string `json:"text"`
		}{text.String()}
	}
	raws := make([]string, len(blocks))
	for i, block := range blocks {
		raws[i] = block.Raw
	}
	out.Raw("content", jsonw.Array(raws))
	return json.RawMessage(out.End('}'))
}

// repeatsOf returns a test for a block that only says again what structured says:
// all of it, a member, or an element of a member. Servers send such blocks for
// clients that predate structured content.
func repeatsOf(structured gjson.Result) func(block gjson.Result) bool {
	said := map[string]bool{canonicalJSON(structured.Raw): true}
	for _, value := range structured.ForEach {
		said[canonicalJSON(value.String())] = true
		for _, element := range value.Array() {
			said[canonicalJSON(element.String())] = true
		}
	}
	return func(block gjson.Result) bool {
		return block.Get("type").Str == "text" && said[canonicalJSON(block.Get("text").Str)]
	}
}

// canonicalJSON returns JSON without its spacing and order of keys, and other text as it is.
func canonicalJSON(text string) string {
	var value any
	d := json.NewDecoder(strings.NewReader(text))
	d.UseNumber()
	if !json.Valid([]byte(text)) || d.Decode(&value) != nil {
		return text
	}
	sorted, _, _ := jsonw.Marshal(value) // What was decoded can be encoded.
	return sorted
}

func toolError(result gjson.Result) error {
	e := &agcli.Error{Exit: agcli.ExitUpstream, Code: "TOOL_ERROR", Fix: "Remove the cause that the tool names, then call again."}
	var texts []string
	whole := result.Get("structuredContent").Type == gjson.Null // the message says everything
	for _, block := range result.Get("content").Array() {
		if block.Get("type").Str == "text" {
			texts = append(texts, block.Get("text").Str)
		} else {
			whole = false
		}
	}
	e.Message = cmp.Or(strings.Join(texts, "\n"), "the tool reported a failure")
	if !whole {
		e.Data = toolResult(result)
	}
	return e
}
