package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	proto "github.com/mark3labs/mcp-go/mcp"
)

const (
	// quietTime is the longest that a client hears nothing of a call. Hosts and proxies
	// commonly wait 30 or 60 seconds.
	quietTime   = 10 * time.Second
	eventStream = "text/event-stream"
)

// A liveResponse keeps the connection of a slow request busy. A quick answer passes
// through. For a slow one it opens an event stream, writes comments to it, and
// makes an event of the answer. Each write must be one whole message.
type liveResponse struct {
	// header is apart from the real one, which the timer may be sending at any moment.
	header http.Header

	mu        sync.Mutex
	w         http.ResponseWriter
	flusher   http.Flusher
	timer     *time.Timer
	started   bool // the status has been sent
	streaming bool
	ended     bool
}

// keepAlive returns the response to write to in place of w, and a function to call
// before the handler returns. If the answer can't be a stream, that response is w.
func keepAlive(w http.ResponseWriter, r *http.Request) (_ http.ResponseWriter, end func()) {
	flusher, canFlush := w.(http.Flusher)
	if !canFlush || !strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Accept"), ",")), eventStream) {
		return w, func() {}
	}
	live := &liveResponse{header: http.Header{}, w: w, flusher: flusher}
	live.mu.Lock()
	defer live.mu.Unlock()
	live.timer = time.AfterFunc(quietTime, live.beat)
	return live, live.end
}

func streamHeader() http.Header {
	return http.Header{"Content-Type": {eventStream}, "Cache-Control": {"no-cache"}}
}

func (l *liveResponse) beat() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return
	}
	l.start(http.StatusOK, streamHeader())
	if l.streaming {
		_, _ = io.WriteString(l.w, ":\n\n") // The request's context tells of a lost connection.
		l.flusher.Flush()
		l.timer.Reset(quietTime)
	}
}

func (l *liveResponse) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
	l.timer.Stop()
}

// start sends the status and the header, unless that has been done.
func (l *liveResponse) start(status int, header http.Header) {
	if l.started {
		return
	}
	l.started = true
	l.streaming = header.Get("Content-Type") == eventStream
	maps.Copy(l.w.Header(), header)
	if l.streaming {
		l.w.Header().Set("X-Accel-Buffering", "no") // Otherwise nginx holds the events back.
	}
	l.w.WriteHeader(status)
}

func (l *liveResponse) Header() http.Header { return l.header }

func (l *liveResponse) WriteHeader(status int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.start(status, l.header)
}

func (l *liveResponse) Write(message []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.start(http.StatusOK, l.header)
	if !l.streaming || l.header.Get("Content-Type") == eventStream {
		return l.w.Write(message)
	}
	if err := l.writeEvent(message); err != nil {
		return 0, err
	}
	return len(message), nil
}

func (l *liveResponse) writeEvent(message []byte) error {
	_, err := fmt.Fprintf(l.w, "event: message\ndata: %s\n\n", bytes.TrimSpace(message))
	return err
}

func (l *liveResponse) Flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.start(http.StatusOK, l.header)
	l.flusher.Flush()
}

// Unwrap lets an [http.ResponseController] set deadlines.
func (l *liveResponse) Unwrap() http.ResponseWriter { return l.w }

// A connectionKey finds, in a context that outlives its connection, the one that doesn't.
type connectionKey struct{}

// outliveConnection returns the context for a request. From protocol 2026-07-28 on, a
// client cancels a call by closing its connection. Earlier versions say that a lost
// connection is no cancellation, so there only a deadline ends the context.
func outliveConnection(r *http.Request) (context.Context, context.CancelFunc) {
	connected := r.Context()
	if proto.IsModernProtocol(r.Header.Get(proto.HeaderProtocolVersion)) {
		return connected, func() {}
	}
	ctx := context.WithValue(context.WithoutCancel(connected), connectionKey{}, connected)
	if deadline, ok := connected.Deadline(); ok {
		return context.WithDeadline(ctx, deadline)
	}
	return ctx, func() {}
}

// endWithConnection undoes [outliveConnection], for a call whose only use is its answer.
func endWithConnection(ctx context.Context) (context.Context, context.CancelFunc) {
	connected, ok := ctx.Value(connectionKey{}).(context.Context)
	if !ok {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(connected, func() {
		if connectionLost(ctx) { // A deadline ends ctx by itself, with the right cause.
			cancel()
		}
	})
	return ctx, func() {
		stop()
		cancel()
	}
}

// connectionLost reports whether ctx has outlived its connection.
func connectionLost(ctx context.Context) bool {
	connected, ok := ctx.Value(connectionKey{}).(context.Context)
	return ok && errors.Is(connected.Err(), context.Canceled)
}
