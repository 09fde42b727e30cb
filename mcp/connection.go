package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	proto "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

const (
	connectTime = 60 * time.Second // npx and its like may first install the server
	// A connection stays open after a Load for the call that usually follows, and after
	// a call over MCP for the next one, since servers keep state.
	keepAfterLoad = 2 * time.Second
	keepAfterCall = 10 * time.Minute
)

// A mount is a Remote with the connection that its calls share.
type mount struct {
	Remote
	dialing chan struct{} // a mutex that a context can interrupt

	mu      sync.Mutex
	current *connection
}

type connection struct {
	client *client.Client
	child  *child // nil over HTTP
	close  func()

	// Under the mount's mu:
	users int
	idle  *time.Timer
}

// withConnection calls f with a live connection, and then keeps that open for a while.
func (m *mount) withConnection(ctx context.Context, keep time.Duration, f func(*connection) error) error {
	conn, err := m.acquire(ctx)
	if err != nil {
		return err
	}
	err = f(conn)
	m.mu.Lock()
	if m.current == conn && (errors.Is(err, transport.ErrSessionTerminated) || errors.Is(err, transport.ErrTransportClosed)) {
		m.current = nil
	}
	// After a Load the process may exit without a call, so a program stays only if it ends with the process.
	stays := keep > 0 && m.current == conn && (keep != keepAfterLoad || conn.child == nil || conn.child.endsWithParent())
	conn.users--
	if stays && conn.users == 0 {
		conn.idle = time.AfterFunc(keep, func() { m.closeIfIdle(conn) })
	}
	m.mu.Unlock()
	if !stays {
		m.closeIfIdle(conn)
	}
	return conn.child.explainLoss(err)
}

func (m *mount) closeIfIdle(conn *connection) {
	m.mu.Lock()
	idle := conn.users == 0
	if idle && m.current == conn {
		m.current = nil
	}
	m.mu.Unlock()
	if idle {
		conn.close()
	}
}

func (m *mount) acquire(ctx context.Context) (*connection, error) {
	select {
	case m.dialing <- struct{}{}:
		defer func() { <-m.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	m.mu.Lock()
	conn := m.current
	if conn != nil && !conn.child.exited() {
		conn.users++
		if conn.idle != nil {
			conn.idle.Stop()
		}
		m.mu.Unlock()
		return conn, nil
	}
	m.mu.Unlock()
	if conn != nil {
		m.closeIfIdle(conn)
	}
	conn, err := m.dial(ctx)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.current = conn
	return conn, err
}

func (m *mount) dial(ctx context.Context) (*connection, error) {
	conn := &connection{users: 1}
	quiet := slog.New(slog.DiscardHandler)
	if m.URL != "" {
		t, err := transport.NewStreamableHTTP(m.URL, transport.WithHTTPHeaders(m.Header),
			transport.WithHTTPLogger(quiet), transport.WithHTTPMaxMessageBytes(maxMessage))
		if err != nil {
			return nil, err
		}
		conn.client = client.NewClient(tappedHTTP{t})
	} else {
		child, err := startChild(m.Command, m.Env)
		if err != nil {
			return nil, err
		}
		conn.child = child
		t := transport.NewIO(conn.child, conn.child.stdin, nil)
		transport.WithCommandLogger(quiet)(t)
		conn.client = client.NewClient(tappedStdio{t})
	}
	conn.close = sync.OnceFunc(func() {
		_ = conn.client.Close() // the answers are in; for a program, this closes its input
		conn.child.stop()
	})
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	err := conn.client.Start(context.Background()) // it keeps the context
	if err == nil {
		err = conn.initialize(ctx)
	}
	if err != nil {
		conn.close()
		return nil, conn.child.explainLoss(err)
	}
	return conn, nil
}

// initialize agrees on a version of the protocol. mcp-go begins with server/discover, but
// a program may exit or stay silent if its first message is not initialize.
func (c *connection) initialize(ctx context.Context) error {
	var hello proto.InitializeRequest
	hello.Params.ClientInfo = proto.Implementation{Name: "agcli", Version: "1"}
	if c.child != nil {
		classic := hello
		classic.Params.ProtocolVersion = proto.ProtocolVersion20251125
		if _, err := c.client.Initialize(ctx, classic); err == nil {
			return nil
		}
	}
	_, err := c.client.Initialize(ctx, hello)
	return err
}

// list returns the server's tools.
func (c *connection) list(ctx context.Context) (tools []gjson.Result, err error) {
	var req proto.ListToolsRequest
	for range maxRemoteTools {
		var raw json.RawMessage
		_, err := c.client.ListToolsByPage(context.WithValue(ctx, tapKey{}, &raw), req)
		page := gjson.ParseBytes(raw)
		if err != nil && !page.Get("tools").IsArray() {
			return nil, err
		}
		tools = append(tools, page.Get("tools").Array()...)
		if len(tools) > maxRemoteTools {
			break
		}
		req.Params.Cursor = proto.Cursor(page.Get("nextCursor").Str)
		if req.Params.Cursor == "" {
			return tools, nil
		}
	}
	return nil, fmt.Errorf("it lists more than %d tools or pages", maxRemoteTools)
}

// call returns the result of tools/call.
func (c *connection) call(ctx context.Context, name string, args json.RawMessage) (gjson.Result, error) {
	var raw json.RawMessage
	_, err := c.client.CallTool(context.WithValue(ctx, tapKey{}, &raw), proto.CallToolRequest{Params: proto.CallToolParams{Name: name, Arguments: args}})
	result := gjson.ParseBytes(raw)
	if complete := proto.ResultType(result.Get("resultType").Str).IsComplete(); complete && result.Get("content").IsArray() {
		err = nil // even if it has a kind of block that mcp-go doesn't know
	}
	return result, err
}

// mcp-go's client decodes results into maps, which lose the order of properties and
// the digits of large numbers. The tapped transports copy a result's bytes to the
// place that the request's context holds under tapKey.
type (
	tapKey      struct{}
	tappedStdio struct{ *transport.Stdio }
	tappedHTTP  struct{ *transport.StreamableHTTP }
)

func (t tappedStdio) SendRequest(ctx context.Context, req transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	return tap(ctx, t.Stdio, req)
}

func (t tappedHTTP) SendRequest(ctx context.Context, req transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	response, err := tap(ctx, t.StreamableHTTP, req)
	if ctx.Err() != nil && req.Method == string(proto.MethodToolsCall) && t.GetSessionId() != "" {
		// Where there are sessions, hanging up is no cancellation, and mcp-go only hangs up.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		notice := proto.JSONRPCNotification{JSONRPC: proto.JSONRPC_VERSION}
		notice.Method = string(proto.MethodNotificationCancelled)
		notice.Params.AdditionalFields = map[string]any{"requestId": req.ID}
		_ = t.SendNotification(ctx, notice) // the call has failed either way
	}
	return response, err
}

func tap(ctx context.Context, t transport.Interface, req transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	response, err := t.SendRequest(ctx, req)
	if raw, ok := ctx.Value(tapKey{}).(*json.RawMessage); ok && err == nil {
		*raw = response.Result
	}
	return response, err
}
