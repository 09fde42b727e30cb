package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/mcp"
)

const (
	modernVersion = "2026-07-28"
	modernMeta    = `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}`
)

// A slowServer has the tools "read" and "write", which take 35 seconds. It is for a synctest bubble.
type slowServer struct {
	handler http.Handler
	ended   chan error
}

func newSlowServer(t *testing.T) *slowServer {
	s := &slowServer{ended: make(chan error, 2)}
	slow := do(func(ctx context.Context, _ *agcli.Call) (any, error) {
		select {
		case <-time.After(35 * time.Second):
		case <-ctx.Done():
		}
		s.ended <- ctx.Err()
		return "done", ctx.Err()
	})
	app := &agcli.App{Name: "slow", Commands: []*agcli.Command{{Usage: "read", Safety: agcli.ReadOnly, Handler: slow}, {Usage: "write", Handler: slow}}}
	var err error
	s.handler, err = mcp.Handler(t.Context(), app, &mcp.Options{Authenticate: func(*http.Request) (string, error) { return "ada", nil }})
	require.NoError(t, err)
	return s
}

// post serves a message with the given pairs of header and value.
func (s *slowServer) post(ctx context.Context, message string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(ctx, http.MethodPost, "http://localhost/", strings.NewReader(message))
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {"label"}}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

func (s *slowServer) call(ctx context.Context, version, tool string, meta ...string) *httptest.ResponseRecorder {
	if version == modernVersion {
		meta = append(meta, modernMeta)
	}
	message := rpc(1, "tools/call", fmt.Sprintf(`{"name":%q,"_meta":{%s}}`, tool, strings.Join(meta, ",")))
	return s.post(ctx, message, "Mcp-Protocol-Version", version, "Mcp-Method", "tools/call", "Mcp-Name", tool)
}

// readEvents returns the messages of an event stream, and the number of its comments.
func readEvents(t *testing.T, w *httptest.ResponseRecorder) (messages []gjson.Result, comments int) {
	require.Equal(t, "text/event-stream", w.Result().Header.Get("Content-Type"))
	require.Equal(t, "no", w.Result().Header.Get("X-Accel-Buffering"))
	for event := range strings.SplitSeq(strings.TrimSuffix(w.Body.String(), "\n\n"), "\n\n") {
		if data, ok := strings.CutPrefix(event, "event: message\ndata: "); ok {
			require.True(t, gjson.Valid(data), data)
			messages = append(messages, gjson.Parse(data))
		} else {
			require.Equal(t, ":", event)
			comments++
		}
	}
	return messages, comments
}

func TestASlowAnswerKeepsItsConnectionBusy(t *testing.T) {
	for _, version := range []string{"2025-11-25", modernVersion} {
		synctest.Test(t, func(t *testing.T) {
			s := newSlowServer(t)
			messages, comments := readEvents(t, s.call(t.Context(), version, "write"))
			assert.Equal(t, 3, comments)
			require.Len(t, messages, 1)
			assert.Equal(t, "done", envelopeOf(t, messages[0]).Get("result").Str)

			messages, _ = readEvents(t, s.call(t.Context(), version, "write", `"progressToken":7`))
			require.Len(t, messages, 4, version)
			assert.JSONEq(t, `{"progressToken":7,"progress":3,"message":"still running"}`, messages[2].Get("params").Raw)
			assert.Equal(t, "done", envelopeOf(t, messages[3]).Get("result").Str)
		})
	}
	synctest.Test(t, func(t *testing.T) {
		s := newSlowServer(t)
		message := rpc(1, "tools/call", toolCall("write", "{}"))
		onlyJSON := s.post(t.Context(), message, "Accept", "application/json")
		assert.Equal(t, "done", envelopeOf(t, gjson.Parse(onlyJSON.Body.String())).Get("result").Str)

		batch, _ := readEvents(t, s.post(t.Context(), "["+message+","+rpc(2, "ping", "{}")+"]"))
		assert.Equal(t, "[1,2]", batch[0].Get("#.id").Raw)
	})
}

func TestAQuietCallReportsProgressOverStdio(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := connect(t, shop(nil))
		s.call("wait", `{"for":"35s"}`)
		assert.Empty(t, s.notices, "without a token")

		s.ask("tools/call", `{"name":"count","arguments":{"to":2,"pause":"15s"},"_meta":{"progressToken":1}}`)
		var reports []string
		for _, notice := range s.notices {
			reports = append(reports, notice.Get("params.progress").Raw+" "+notice.Get("params.message").Str)
		}
		assert.Equal(t, []string{"1 count 50% at 1", "2 still running", "3 count 100% at 2", "4 still running"}, reports)
	})
}

func TestWhatALostConnectionCancels(t *testing.T) {
	for _, c := range []struct {
		version, tool string
		want          error
	}{
		{"", "write", nil},
		{"2025-11-25", "write", nil},
		{"2025-11-25", "read", context.Canceled},
		{modernVersion, "write", context.Canceled},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newSlowServer(t)
			ctx, hangUp := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, hangUp)
			s.call(ctx, c.version, c.tool)
			assert.Equal(t, c.want, <-s.ended, c)
		})
	}
}

func TestAWriteWithoutAConnectionCanStillBeEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowServer(t)
		ctx, hangUp := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, hangUp)
		time.AfterFunc(2*time.Second, func() { s.post(t.Context(), cancellation(1)) })
		s.call(ctx, "2025-11-25", "write")
		assert.Equal(t, context.Canceled, <-s.ended)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		s.call(ctx, "2025-11-25", "write")
		assert.Equal(t, context.DeadlineExceeded, <-s.ended)
	})
}
