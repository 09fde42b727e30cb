package openapi_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/contrib/openapi"
)

const (
	sse   = "text/event-stream"
	lines = "application/x-ndjson"
)

func producing(mediaType string) []byte {
	return one("get", "/x", `responses: {'200': {description: x, content: {`+mediaType+`: {}}}}`)
}

// unending sends a text, and then keeps the response open.
func unending(mediaType, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		_, _ = io.WriteString(w, text)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

func TestEvents(t *testing.T) {
	for name, c := range map[string]struct{ mediaType, body, want string }{
		"events":      {sse, ": hello\n\nevent: add\nid: 7\ndata: {\"a\":\ndata: 1.10}\n\ndata:[DONE]\n\n", `[["add",{"a":1.10}],["message","[DONE]"]]`},
		"CRLF, a BOM": {sse, "\uFEFFdata: a\r\ndata: b\r\n\r\ndata: c\r\rdata: d", `[["message","a\nb"],["message","c"],["message","d"]]`},
		"lines":       {lines, "{\"a\":1}\r\n\noops\n[2]", `[["message",{"a":1}],["message","oops"],["message",[2]]]`},
	} {
		handler := respond(200, c.body, "Content-Type", c.mediaType)
		t.Run(name, func(t *testing.T) {
			bothWays(t, openapi.Options{Description: producing(c.mediaType)}, handler, func(t *testing.T, r *rig) {
				output := ".." + `#(type=="event")#.[name,data]`
				assert.Equal(t, c.want, gjson.Get(r.run(0, "op").Raw, output).Raw)
			})
			bothWays(t, openapi.Options{Description: readWrite}, handler, func(t *testing.T, r *rig) {
				assert.Equal(t, c.want, r.run(0, "read").Get("result.events.#.[name,data]").Raw)
			})
		})
	}
}

func TestEventsArriveBeforeTheEnd(t *testing.T) {
	bothWays(t, openapi.Options{Description: producing(sse)}, unending(sse, "id: 7\ndata: 1\n\nid: 8\ndata: cut"), func(t *testing.T, r *rig) {
		ctx, end := context.WithCancelCause(t.Context())
		defer end(nil)
		answer := r.app.Invoke(ctx, agcli.Request{Op: "api op", OnEvent: func(event json.RawMessage) error {
			if gjson.GetBytes(event, "type").Str == "event" {
				end(context.DeadlineExceeded)
			}
			return nil
		}})
		got := gjson.ParseBytes(answer.JSON)
		assert.Equal(t, agcli.ExitTimeout, answer.ExitCode, got.Raw)
		assert.Equal(t, `[1]`, got.Get(`events.#(type=="event")#.data`).Raw)
		assert.JSONEq(t, `{"status":200,"count":1,"last_event_id":"7"}`, got.Get("data").Raw)
	})
}

func TestWatchKeepsWhatArrived(t *testing.T) {
	ctx, end := context.WithCancelCause(t.Context())
	defer end(nil)
	watch := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.(http.Flusher).Flush()
		_, _ = io.WriteString(w, "{\"n\":1}\n{\"n\":2}\n{\"n\"") // In process, this returns once it has been read.
		end(context.DeadlineExceeded)
	}
	r := newRig(t, true, openapi.Options{Description: readWrite}, watch)
	answer := r.app.Invoke(ctx, agcli.Request{Op: "api read"})
	assert.Equal(t, agcli.ExitTimeout, answer.ExitCode)
	assert.Equal(t, `[1,2]`, gjson.GetBytes(answer.JSON, "data.events.#.data.n").Raw, string(answer.JSON))
}

func TestEventOverTheLimit(t *testing.T) {
	body := strings.Repeat("1\n", 100) + strings.Repeat("x", 200)
	bothWays(t, openapi.Options{Description: producing(lines), MaxResponse: 100}, unending(lines, body), func(t *testing.T, r *rig) {
		got := r.invoke(5, "op", `{}`)
		assert.Equal(t, "RESPONSE_TOO_LARGE", got.Get("error.code").Str)
		assert.EqualValues(t, 100, got.Get("data.count").Int())
	})
}

func TestHandlerPanicsInAStream(t *testing.T) {
	r := newRig(t, true, openapi.Options{Description: producing(lines)}, func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		panic("a bug")
	})
	assert.Equal(t, "HANDLER_PANIC", r.invoke(1, "op", `{}`).Get("error.code").Str)
}
