package openapi_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/contrib/openapi"
)

var readWrite = spec(`paths: {/x: {get: {operationId: read}, head: {operationId: peek}, post: {operationId: write}}}`)

func TestStatuses(t *testing.T) {
	const problem = `{"type":"about:blank","title":"No","detail":"It is so","balance":1.50}`
	for status, exit := range map[int]int{
		400: 2, 413: 2, 422: 2, 401: 4, 403: 4, 404: 3, 410: 3, 409: 8, 412: 8, 429: 7, 405: 5, 408: 5, 500: 5, 502: 5, 503: 5, 504: 5, 599: 5,
	} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			bothWays(t, openapi.Options{Description: readWrite}, respond(status, problem, "Content-Type", "application/problem+json"), func(t *testing.T, r *rig) {
				got := r.run(exit, "read")
				assert.Equal(t, problem, got.Get("data").Raw)
				assert.Regexp(t, "^GET /x: "+strconv.Itoa(status)+".*: It is so$", got.Get("error.message").Str)
				notDone := status == 408 || status == 429 || status == 503
				assert.Equal(t, notDone || status == 502 || status == 504, got.Get("error.retryable").Bool())
				assert.Equal(t, notDone, r.run(exit, "write --confirm").Get("error.retryable").Bool())
			})
		})
	}
}

func TestRetryAfter(t *testing.T) {
	for text, want := range map[string]int64{
		"120": 120_000, "Thu, 01 Jan 2026 00:00:30 GMT": 30_000, "Wed, 31 Dec 2025 00:00:00 GMT": 0,
		"soon": 0, "-5": 0, "99999999999999999999": (1<<32 - 1) * 1000,
	} {
		r := serve(t, readWrite, respond(429, "", "Retry-After", text, "Date", "Thu, 01 Jan 2026 00:00:00 GMT"))
		assert.Equal(t, want, r.run(7, "read").Get("error.retry_after_ms").Int(), text)
	}
	serve(t, readWrite, respond(403, "", "Retry-After", "1")).run(7, "read")
	assert.EqualValues(t, 2000, serve(t, readWrite, respond(503, "", "Retry-After", "2")).run(5, "read").Get("error.retry_after_ms").Int())
}

func TestBodies(t *testing.T) {
	const label = "Content-Type"
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		exit    int
		want    string
	}{
		"order and numbers": {respond(200, `{"z": 1.10, "a": [12345678901234567890, "<"]}`, label, "application/json"), 0, `{"z":1.10,"a":[12345678901234567890,"<"]}`},
		"a scalar":          {respond(200, "\uFEFF\"X\"\r\n", label, "Application/vnd.a+JSON; charset=utf-8"), 0, `"X"`},
		"unlabelled JSON":   {respond(200, `[1]`), 0, `[1]`},
		"no content":        {respond(204, ""), 0, `{"status":204}`},
		"empty JSON":        {respond(200, "\n", label, "application/json"), 0, `{"status":200}`},
		"not modified":      {respond(304, ""), 0, `{"status":304}`},
		"text":              {respond(200, "42", label, "text/plain"), 0, `{"status":200,"content_type":"text/plain","text":"42"}`},
		"broken JSON":       {respond(200, `{"a":`, label, "application/json"), 0, `{"status":200,"content_type":"application/json","text":"{\"a\":"}`},
		"an error's bytes":  {respond(500, "\x89PNG", label, "image/png"), 5, `{"status":500,"content_type":"image/png","bytes":4,"base64":"iVBORw=="}`},
		"an error page":     {respond(502, "<p>Down", label, "text/html"), 5, `{"status":502,"content_type":"text/html","text":"<p>Down"}`},
		"a list of errors":  {respond(422, `["no"]`, label, "application/json"), 2, `{"status":422,"body":["no"]}`},
		"an empty error":    {respond(404, ""), 3, `{"status":404}`},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, openapi.Options{Description: readWrite}, c.handler, func(t *testing.T, r *rig) {
				got := r.run(c.exit, "read")
				assert.Equal(t, c.want, got.Get("result").Raw+got.Get("data").Raw)
				assert.Equal(t, name == "broken JSON", got.Get("warnings").Exists())
			})
		})
	}
}

func TestHeaders(t *testing.T) {
	description := spec(`paths: {/x: {head: {operationId: peek}, get: {operationId: read, responses: {'200': {description: x, headers: {ETag: {schema: {type: string}}}}}}}}`)
	bothWays(t, openapi.Options{Description: description}, respond(200, `{"a":1}`, "ETag", "v7", "Set-Cookie", "session=sesame"), func(t *testing.T, r *rig) {
		assert.Equal(t, `{"a":1}`, r.run(0, "read").Get("result").Raw)
		for line, body := range map[string]string{"peek": "", "read --with-headers": `{"a":1}`} {
			got := r.run(0, line)
			assert.Equal(t, "v7", got.Get("result.headers.Etag").Str)
			assert.Equal(t, body, got.Get("result.body").Raw)
			assert.NotContains(t, got.Raw, "sesame")
		}
	})
}

func TestLargeResponses(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	endless := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(status)
			for r.Context().Err() == nil {
				_, _ = io.WriteString(w, strings.Repeat("x", 4096))
			}
		}
	}
	bothWays(t, openapi.Options{Description: readWrite}, endless(200), func(t *testing.T, r *rig) {
		got := r.run(5, "read")
		assert.Equal(t, "RESPONSE_TOO_LARGE", got.Get("error.code").Str)
		assert.Contains(t, got.Get("error.message").Str, "more than 8388608 bytes")
		assert.True(t, r.run(5, "write --confirm").Get("data.handler_ran").Bool())
	})
	bothWays(t, openapi.Options{Description: readWrite, MaxResponse: 10}, endless(404), func(t *testing.T, r *rig) {
		assert.Equal(t, `{"status":404,"body_omitted":"it has more than 10 bytes"}`, r.run(3, "read").Get("data").Raw)
	})
	body := "[" + strings.Repeat(`"row",`, 20_000) + "0]"
	bothWays(t, openapi.Options{Description: readWrite, MaxResponse: int64(len(body))}, respond(200, body), func(t *testing.T, r *rig) {
		got := r.run(0, "read")
		assert.LessOrEqual(t, len(got.Raw), 24<<10)
		assert.EqualValues(t, 20_001, got.Get("truncated.cuts.0.total").Int())
		assert.Equal(t, body, r.run(0, "read --full").Get("result").Raw)
	})
	bothWays(t, openapi.Options{Description: readWrite, MaxResponse: int64(len(body)) - 1}, respond(200, body), func(_ *testing.T, r *rig) { r.run(5, "read") })
}

func TestNoAnswer(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	bothWays(t, openapi.Options{Description: readWrite}, hang, func(_ *testing.T, r *rig) { r.run(124, "read --timeout 50ms") })

	abort := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	bothWays(t, openapi.Options{Description: readWrite}, abort, func(t *testing.T, r *rig) {
		got := r.run(5, "write --confirm")
		assert.False(t, got.Get("error.retryable").Bool())
		assert.Contains(t, got.Get("fix").Str, "may have taken effect")
		assert.Len(t, r.all(), 1)
	})

	short := serve(t, readWrite, respond(200, "[1]", "Content-Length", "100"))
	assert.Equal(t, "INCOMPLETE_RESPONSE", short.run(5, "read").Get("error.code").Str)

	stopped := httptest.NewServer(nil)
	r := &rig{t: t, app: &agcli.App{Name: "t", Commands: []*agcli.Command{openapi.Command(&openapi.Options{Description: readWrite, BaseURL: stopped.URL})}}}
	stopped.Close()
	got := r.run(5, "write --confirm")
	assert.Equal(t, "UNREACHABLE", got.Get("error.code").Str)
	assert.True(t, got.Get("error.retryable").Bool())
}

func TestHandlerSeesTheCallersContext(t *testing.T) {
	r := newRig(t, true, openapi.Options{Description: readWrite}, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			panic("a bug")
		}
		w.(http.Flusher).Flush()
		_, _ = io.WriteString(w, `["`+agcli.Principal(r.Context())+`"]`)
	})
	answer := r.app.Invoke(agcli.WithPrincipal(context.Background(), "ada"), agcli.Request{Op: "api read"})
	assert.Contains(t, string(answer.JSON), `"result":["ada"]`)
	assert.Equal(t, "HANDLER_PANIC", r.run(1, "write --confirm").Get("error.code").Str)
}

func TestLinkToTheNextPage(t *testing.T) {
	description := one("get", "/{shelf}", `parameters: [{name: shelf, in: path}, {name: page, in: query, schema: {type: integer}}, {name: q, in: query}]`)
	r := serve(t, description, func(w http.ResponseWriter, r *http.Request) {
		switch r.FormValue("page") {
		case "":
			w.Header().Set("Link", `</a?page=9>; rel="last", </a?page=2&q=x+y>; rel="next"`)
		case "2":
			w.Header().Set("Link", `</a?after=20>; rel=next`)
		}
		_, _ = io.WriteString(w, `{"text":"a page that has no rows"}`)
	})
	first := r.run(0, "op --shelf a --q", "x y")
	args := argsOf(first.Get("next_actions.0"))
	require.NotEmpty(t, args, first.Raw)
	second := r.run(0, "", args...)
	assert.Equal(t, "/a?page=2&q=x%20y", r.last().uri)
	assert.Equal(t, `["this is one page of several; the next is /a?after=20"]`, second.Get("warnings").Raw)
	assert.False(t, r.run(0, "op --shelf a --page 3").Get("warnings").Exists())
}

func TestRefusalsAreToldApart(t *testing.T) {
	const date = "Thu, 01 Jan 2026 00:00:00 GMT" // 1767225600
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		exit    int
		code    string
		waitMS  int64
	}{
		"401":              {respond(401, ""), 4, "UNAUTHENTICATED", 0},
		"403":              {respond(403, "", "X-RateLimit-Remaining", "59", "X-RateLimit-Reset", "60"), 4, "PERMISSION_DENIED", 0},
		"until a time":     {respond(403, "", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "1767225690", "Date", date), 7, "RATE_LIMITED", 90_000},
		"in milliseconds":  {respond(403, "", "X-Rate-Limit-Remaining", "0", "X-Rate-Limit-Reset", "1767225600500", "Date", date), 7, "RATE_LIMITED", 500},
		"for some seconds": {respond(429, "", "RateLimit-Remaining", "0", "RateLimit-Reset", "30"), 7, "RATE_LIMITED", 30_000},
		"only in words":    {respond(403, `{"message":"You have exceeded a secondary rate limit"}`), 7, "RATE_LIMITED", 0},
	} {
		got := serve(t, readWrite, c.handler).run(c.exit, "read")
		assert.Equal(t, c.code, got.Get("error.code").Str, name)
		assert.Equal(t, c.waitMS, got.Get("error.retry_after_ms").Int(), name)
	}
}
