package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	proto "github.com/mark3labs/mcp-go/mcp"
	mcpgo "github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/jsonw"
)

// This file holds elicitation before protocol 2026-07-28: a request from the server
// in the middle of a call. mcp-go sends those only in sessions that it stores.

// formsSuffix ends the session id of an HTTP client that can show forms. The server
// stores no sessions, so the id must carry that fact.
const formsSuffix = ".forms"

// A questionKey finds the call that waits for a client's response.
type questionKey struct{ principal, id string }

// noteForms remembers, after initialize, that the client can show forms.
func noteForms(ctx context.Context, _ any, req *proto.InitializeRequest, _ *proto.InitializeResult) {
	if !showsForms(req.Params.Capabilities) {
		return
	}
	switch session := mcpgo.ClientSessionFromContext(ctx).(type) {
	case *stdioSession:
		session.showsForms.Store(true)
	case *clientScope:
		session.header.Set(mcpgo.HeaderKeySessionID, rand.Text()+formsSuffix)
	}
}

// elicit asks the client of a call to show a form, and waits for the result.
func (s *server) elicit(ctx context.Context, form proto.ElicitationParams) (gjson.Result, error) {
	ctx, cancel := endWithConnection(ctx)
	defer cancel()
	ctx, cancel = context.WithTimeout(ctx, approvalTime)
	defer cancel()
	key := questionKey{agcli.Principal(ctx), rand.Text()}
	responses := make(chan gjson.Result, 1)
	s.questions.Store(key, responses)
	defer s.questions.Delete(key)

	send, inputEnded := messagesTo(mcpgo.ClientSessionFromContext(ctx))
	if send == nil {
		return gjson.Result{}, errCannotAsk
	}
	send(map[string]any{"jsonrpc": proto.JSONRPC_VERSION, "id": key.id, "method": proto.MethodElicitationCreate, "params": form})
	select {
	case response := <-responses:
		if !response.Get("result").Exists() {
			return gjson.Result{}, errors.New("the client failed to ask a person")
		}
		return response.Get("result"), nil
	case <-ctx.Done():
		send(map[string]any{"jsonrpc": proto.JSONRPC_VERSION, "method": proto.MethodNotificationCancelled, "params": map[string]string{"requestId": key.id}})
	case <-inputEnded:
	}
	return gjson.Result{}, errors.New("no answer came from a person")
}

// messagesTo returns how to send a message during a call, or nil if the client can't be
// asked. The channel, if there is one, is closed once no response can come.
func messagesTo(client mcpgo.ClientSession) (send func(message any), inputEnded <-chan struct{}) {
	switch session := client.(type) {
	case *stdioSession:
		if session.showsForms.Load() {
			return session.write, session.draining.Done()
		}
	case *clientScope:
		if session.live != nil && strings.HasSuffix(session.id, formsSuffix) {
			return session.live.sendEvent, nil
		}
	}
	return nil, nil
}

// sendEvent sends a message ahead of the answer, which then becomes an event too.
func (l *liveResponse) sendEvent(message any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.start(http.StatusOK, streamHeader())
	_ = l.writeEvent([]byte(jsonw.Plain(message))) // The request's context tells of a lost connection.
	l.flusher.Flush()
}

// takeResponse reports whether a message is a client's response, and hands it to the
// call that waits for it. One that comes too late is dropped.
func (s *server) takeResponse(ctx context.Context, message []byte) bool {
	if !s.asksPerson {
		return false
	}
	response := gjson.ParseBytes(message)
	if response.Get("method").Exists() || !response.Get("result").Exists() && !response.Get("error").Exists() {
		return false
	}
	if waiting, ok := s.questions.LoadAndDelete(questionKey{agcli.Principal(ctx), response.Get("id").Str}); ok {
		waiting.(chan gjson.Result) <- response
	}
	return true
}
