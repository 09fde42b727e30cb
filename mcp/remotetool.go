package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	proto "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

const (
	// maxRemoteTools also ends a list whose pages never do.
	maxRemoteTools = 10000
	// headerKeyword marks an argument that must also be sent as an HTTP header.
	headerKeyword = "x-mcp-header"
)

// list returns the server's tools, each name once.
func (c *connection) list(ctx context.Context) (tools []gjson.Result, err error) {
	listed := map[string]bool{}
	followed := map[string]bool{}
	var cursor *string
	for range maxRemoteTools {
		page, err := c.listPage(ctx, cursor)
		// An empty cursor is a cursor. But some servers write one after their last page,
		// and then refuse it or start again.
		doubtful := cursor != nil && *cursor == ""
		if doubtful && errors.Is(err, proto.ErrInvalidParams) {
			return tools, nil
		} else if err != nil {
			return nil, err
		}
		before := len(tools)
		for _, tool := range page.Get("tools").Array() {
			if name := tool.Get("name").Str; !listed[name] {
				listed[name] = true
				tools = append(tools, tool)
			}
		}
		if len(tools) > maxRemoteTools {
			break
		}
		next := page.Get("nextCursor")
		if next.Type != gjson.String || doubtful && len(tools) == before && followed[next.Str] {
			return tools, nil
		}
		followed[next.Str] = true
		cursor = &next.Str
	}
	return nil, fmt.Errorf("it lists more than %d tools or pages", maxRemoteTools)
}

// listPage returns the result of tools/list. The first page has no cursor.
func (c *connection) listPage(ctx context.Context, cursor *string) (gjson.Result, error) {
	tapped := exchange{cursor: cursor}
	_, err := c.client.ListToolsByPage(context.WithValue(ctx, tapKey{}, &tapped), proto.ListToolsRequest{})
	page := gjson.ParseBytes(tapped.result)
	if err == nil && !page.IsObject() {
		err = errors.New("its list of tools is no object")
	}
	return page, err
}

// mirrorsArguments reports whether calls must repeat marked arguments as headers.
func (c *connection) mirrorsArguments() bool {
	return c.child == nil && proto.IsModernProtocol(c.client.ProtocolVersion())
}

// whyUnusable says why no call of a tool can work, or returns "".
func (c *connection) whyUnusable(tool gjson.Result) string {
	if tool.Get("execution.taskSupport").Str == "required" {
		return "it runs only as a task, which a mount can't start"
	}
	schema := tool.Get("inputSchema")
	if !c.mirrorsArguments() || !strings.Contains(schema.Raw, headerKeyword) {
		return ""
	}
	definition := headerDefinition(tool)
	if err := proto.ValidateParamHeaderAnnotations(definition); err != nil {
		return "its definition is invalid: " + err.Error()
	}
	if countHeaderMarks(schema) > len(proto.ExtractParamHeaderBindings(definition)) {
		return "its definition is invalid: " + headerKeyword + " stands in a list, an alternative or a referenced schema"
	}
	return ""
}

// countHeaderMarks counts the uses of [headerKeyword] anywhere in a schema.
func countHeaderMarks(schema gjson.Result) (count int) {
	if schema.Type != gjson.JSON {
		return 0
	}
	for key, value := range schema.ForEach {
		switch {
		case key.Str == headerKeyword && value.Type == gjson.String:
			count++
		case !slices.Contains([]string{"const", "default", "enum", "examples"}, key.Str): // Those hold data.
			count += countHeaderMarks(value)
		}
	}
	return count
}

// headerDefinition returns as much of a tool as mcp-go needs to work out its headers.
func headerDefinition(tool gjson.Result) *proto.Tool {
	return &proto.Tool{Name: tool.Get("name").Str, RawInputSchema: json.RawMessage(tool.Get("inputSchema").Raw)}
}

// A remoteTool is what calls need to know of a tool. It outlasts connections, so that a
// new one need not list the tools again.
type remoteTool struct{ definition atomic.Pointer[proto.Tool] }

func newRemoteTool(tool gjson.Result) *remoteTool {
	t := &remoteTool{}
	t.definition.Store(headerDefinition(tool))
	return t
}

// call returns the result of tools/call. A server refuses wrong headers before the
// tool runs, so the call is then safe to repeat with the tool's current definition.
func (c *connection) call(ctx context.Context, t *remoteTool, args json.RawMessage) (gjson.Result, error) {
	known := t.definition.Load()
	result, err := c.callOnce(ctx, known, args)
	if _, mismatch := errors.AsType[proto.HeaderMismatchError](err); !mismatch || !c.mirrorsArguments() {
		return result, err
	}
	tools, listErr := c.list(ctx)
	i := slices.IndexFunc(tools, func(tool gjson.Result) bool { return tool.Get("name").Str == known.Name })
	if i < 0 || c.whyUnusable(tools[i]) != "" {
		return result, errors.Join(err, listErr)
	}
	current := headerDefinition(tools[i])
	t.definition.Store(current)
	return c.callOnce(ctx, current, args)
}

func (c *connection) callOnce(ctx context.Context, tool *proto.Tool, args json.RawMessage) (gjson.Result, error) {
	req := proto.CallToolRequest{Header: http.Header{}, Params: proto.CallToolParams{Name: tool.Name, Arguments: args}}
	if c.mirrorsArguments() {
		for name, value := range proto.GenerateParamHeaders(tool, fmt.Appendf(nil, `{"arguments":%s}`, args)) {
			req.Header.Set(name, value)
		}
	}
	var tapped exchange
	_, err := c.client.CallTool(context.WithValue(ctx, tapKey{}, &tapped), req)
	result := gjson.ParseBytes(tapped.result)
	if complete := proto.ResultType(result.Get("resultType").Str).IsComplete(); complete && result.Get("content").IsArray() {
		err = nil // even if it has a kind of block that mcp-go doesn't know
	}
	return result, err
}
