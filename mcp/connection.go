package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	proto "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/sjson"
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
	// After a Load the process may exit without a call, as it does after help.
	stays := keep > 0 && m.current == conn && (keep != keepAfterLoad || conn.endsWithProcess())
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

// endsWithProcess reports whether nothing is left behind if the process exits without closing c.
func (c *connection) endsWithProcess() bool {
	if c.child != nil {
		return c.child.endsWithParent()
	}
	return c.client.GetSessionId() == ""
}

// leave closes an idle connection that would outlast the process.
func (m *mount) leave() {
	m.mu.Lock()
	conn := m.current
	m.mu.Unlock()
	if conn != nil && !conn.endsWithProcess() {
		m.closeIfIdle(conn)
	}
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
			transport.WithHTTPBasicClient(&http.Client{Transport: statusReader{}, CheckRedirect: checkRedirect}),
			transport.WithHTTPLogger(quiet), transport.WithHTTPMaxMessageBytes(maxMessage))
		if err != nil {
			return nil, err
		}
		conn.client = client.NewClient(tappedHTTP{t})
	} else {
		child, err := startChild(&m.Remote)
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

// An exchange gets round mcp-go's client, which omits an empty cursor, and decodes results
// into maps that lose the order of properties and the digits of large numbers.
type exchange struct {
	cursor *string // is added to the request
	result json.RawMessage
}

// The tapped transports serve the [exchange] that a request's context holds under tapKey.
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
	tapped, ok := ctx.Value(tapKey{}).(*exchange)
	if !ok {
		return t.SendRequest(ctx, req)
	}
	if tapped.cursor != nil {
		params, err := json.Marshal(req.Params)
		if err == nil {
			params, err = sjson.SetBytes(params, "cursor", *tapped.cursor)
		}
		if err != nil {
			return nil, err
		}
		req.Params = json.RawMessage(params)
	}
	response, err := t.SendRequest(ctx, req)
	if err != nil {
		return nil, err
	}
	tapped.result = response.Result
	if req.Method == string(proto.MethodToolsList) { // mcp-go would log some tools, and fail on others.
		response.Result = json.RawMessage(`{"tools":[]}`)
	}
	return response, nil
}
