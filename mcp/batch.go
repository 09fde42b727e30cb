package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	proto "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

// maxBatch is the most messages in a batch, all of which may run at once.
const maxBatch = maxRunning

func isBatch(message []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(message), []byte("[")) }

// splitBatch returns the messages of a batch, or else the answer that refuses it. Protocol
// 2025-03-26 requires batches and the next version removed them. An unknown version is "".
func splitBatch(batch []byte, version string) (messages []json.RawMessage, refusal proto.JSONRPCMessage) {
	refuse := func(code int, text string) ([]json.RawMessage, proto.JSONRPCMessage) {
		return nil, proto.NewJSONRPCError(proto.RequestId{}, code, text, nil)
	}
	switch {
	case !json.Valid(batch):
		return refuse(proto.PARSE_ERROR, "the batch is not valid JSON")
	case version > proto.ProtocolVersion20250326:
		return refuse(proto.INVALID_REQUEST, "protocol versions after 2025-03-26 have no batches; send each message alone")
	}
	for _, message := range gjson.ParseBytes(batch).ForEach {
		if len(messages) == maxBatch {
			return refuse(proto.INVALID_REQUEST, fmt.Sprintf("a batch may have at most %d messages", maxBatch))
		}
		messages = append(messages, json.RawMessage(message.Raw))
	}
	if len(messages) == 0 {
		return refuse(proto.INVALID_REQUEST, "the batch is empty")
	}
	return messages, nil
}

// refuseInBatch returns the answer to a message that can't be part of a batch, and else nil.
func refuseInBatch(message []byte) proto.JSONRPCMessage {
	if !gjson.ParseBytes(message).IsObject() {
		return invalidRequest(message, "a message must be an object")
	}
	method := proto.MCPMethod(gjson.GetBytes(message, "method").Str)
	if method == proto.MethodInitialize || method == proto.MethodSubscriptionsListen {
		return invalidRequest(message, string(method)+" can't be part of a batch")
	}
	return nil
}

func invalidRequest(message []byte, text string) proto.JSONRPCMessage {
	var id proto.RequestId
	_ = json.Unmarshal([]byte(gjson.GetBytes(message, "id").Raw), &id) // Otherwise it stays null.
	return proto.NewJSONRPCError(id, proto.INVALID_REQUEST, text, nil)
}

// A batchAnswer collects the answers to the messages of a batch, in their order.
type batchAnswer struct {
	send func(answer any) // gets nil if no message needs an answer

	mu      sync.Mutex
	answers []any
	missing int
}

func newBatchAnswer(size int, send func(answer any)) *batchAnswer {
	return &batchAnswer{send: send, answers: make([]any, size), missing: size}
}

// set takes the answer to one message, which is nil if it needs none. With the last, all are sent.
func (b *batchAnswer) set(i int, answer any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.answers[i] = answer
	b.missing--
	if b.missing > 0 {
		return
	}
	if answers := slices.DeleteFunc(b.answers, func(answer any) bool { return answer == nil }); len(answers) > 0 {
		b.send(answers)
	} else {
		b.send(nil)
	}
}

// serveBatch gives each message of a batch to the transport as a request of its own.
func serveBatch(w http.ResponseWriter, r *http.Request, batch []byte, transport http.Handler) {
	messages, refusal := splitBatch(batch, r.Header.Get(proto.HeaderProtocolVersion))
	if refusal != nil {
		writeAnswer(w, http.StatusBadRequest, refusal)
		return
	}
	all := newBatchAnswer(len(messages), func(answer any) { writeAnswer(w, http.StatusOK, answer) })
	var running sync.WaitGroup
	for i, message := range messages {
		running.Go(func() { all.set(i, answerAlone(r, message, transport)) })
	}
	running.Wait()
}

// answerAlone returns the transport's answer to one message of a batch, or nil if it has none.
func answerAlone(r *http.Request, message []byte, transport http.Handler) any {
	if refusal := refuseInBatch(message); refusal != nil {
		return refusal
	}
	response := &heldResponse{header: http.Header{}}
	transport.ServeHTTP(response, withBody(r, message))
	switch {
	case response.Len() == 0:
		return nil
	case !json.Valid(response.Bytes()): // The transport refuses some requests in plain text.
		return invalidRequest(message, strings.TrimSpace(response.String()))
	}
	return json.RawMessage(response.Bytes())
}

func withBody(r *http.Request, body []byte) *http.Request {
	r = r.WithContext(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	return r
}

// writeAnswer ends a request with a JSON-RPC message, or without one if that is nil.
func writeAnswer(w http.ResponseWriter, status int, answer any) {
	if answer == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // It fails only if the client has gone.
}

// A heldResponse keeps a body in memory. It can't be flushed, so mcp-go sends it no notifications.
type heldResponse struct {
	bytes.Buffer
	header http.Header
}

func (h *heldResponse) Header() http.Header { return h.header }
func (h *heldResponse) WriteHeader(int)     {}
