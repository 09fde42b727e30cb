package openapi_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/contrib/openapi"
)

var protected = spec(`
security: [{bearer: []}]
components:
  securitySchemes:
    bearer: {type: http, scheme: Bearer}
    basic: {type: http, scheme: basic}
    oauth: {type: oauth2, flows: {}}
    header: {type: apiKey, in: header, name: X-Pass}
    query: {type: apiKey, in: query, name: k}
    cookie: {type: apiKey, in: cookie, name: sid}
    cert: {type: mutualTLS}
paths:
  /bearer: {get: {operationId: bearer, security: [{bearer: []}]}, post: {operationId: write}}
  /basic: {get: {operationId: basic, security: [{basic: []}]}}
  /oauth: {get: {operationId: oauth, security: [{oauth: [read]}]}}
  /header: {get: {operationId: header, security: [{header: []}], parameters: [{name: x-pass, in: header, required: true}]}}
  /query: {get: {operationId: query, security: [{query: []}]}}
  /cookie: {get: {operationId: cookie, security: [{cookie: []}]}}
  /plain: {get: {operationId: authorization, security: [], parameters: [{name: Authorization, in: header, required: true}]}}
  /cert: {get: {operationId: cert, security: [{cert: []}]}}
  /open: {get: {operationId: open, security: []}}
  /optional: {get: {operationId: optional, security: [{}, {bearer: []}]}}
  /either: {get: {operationId: either, security: [{header: [], query: []}, {bearer: []}]}}`)

// presented returns what a request holds in any of the schemes' places.
func presented(s seen) string {
	_, query, _ := strings.Cut(s.uri, "?")
	return s.header.Get("Authorization") + s.header.Get("X-Pass") + s.header.Get("Cookie") + query
}

func TestCredentialsFromTheEnvironment(t *testing.T) {
	for _, c := range [][3]string{
		{"bearer", "sesame-opens-1\r\n", "Bearer sesame-opens-1"},
		{"bearer", "Bearer sesame-opens-1", "Bearer sesame-opens-1"},
		{"basic", "ada:sesame:opens:1", "Basic YWRhOnNlc2FtZTpvcGVuczox"},
		{"oauth", "sesame-opens-1", "Bearer sesame-opens-1"},
		{"header", "sesame-opens-1", "sesame-opens-1"},
		{"query", "sesame-opens &=1", "k=sesame-opens%20%26%3D1"},
		{"cookie", "sesame-opens-1==", "sid=sesame-opens-1=="},
		{"authorization", "Token sesame-opens-1", "Token sesame-opens-1"},
	} {
		name, value, want := c[0], c[1], c[2]
		blab := func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			http.Error(w, fmt.Sprint(r.RequestURI, r.URL.Query(), r.Header, password), http.StatusUnauthorized)
		}
		t.Run(name, func(t *testing.T) {
			bothWays(t, openapi.Options{Description: protected}, blab, func(t *testing.T, r *rig) {
				variable := "T_API_" + strings.ToUpper(name)
				assert.Contains(t, r.run(4, name).Get("fix").Str, "$"+variable)
				assert.Equal(t, "MISSING_CREDENTIALS", r.invoke(4, name, "").Get("error.code").Str)
				assert.Len(t, r.describe(name).Inputs, 1, "only --dry-run: no argument holds a credential")

				r.env[variable] = value
				preview := r.run(0, name+" --dry-run").Raw
				assert.Contains(t, preview, "<redacted>")
				assert.Empty(t, r.all())
				assert.NotRegexp(t, "sesame|YWRh", preview+r.run(4, name).Raw)
				assert.Equal(t, want, presented(r.last()))
			})
		})
	}
}

func TestChoiceOfCredentials(t *testing.T) {
	r := serve(t, protected, nil)
	r.run(0, "optional")
	assert.Empty(t, presented(r.last()))
	r.env["T_API_HEADER"] = "head"
	assert.Contains(t, r.run(4, "either").Get("fix").Str, "$T_API_HEADER and $T_API_QUERY, or $T_API_BEARER")
	r.run(4, "cert")

	r.env["T_API_BEARER"] = "tok"
	for op, want := range map[string]string{"either": "Bearer tok", "optional": "Bearer tok", "open": ""} {
		r.run(0, op)
		assert.Equal(t, want, presented(r.last()), op)
	}
	r.env["T_API_QUERY"] = "key"
	r.run(0, "either")
	assert.Equal(t, "headk=key", presented(r.last()))

	sent := len(r.all())
	r.env["T_API_BEARER"], r.env["T_API_BASIC"], r.env["T_API_COOKIE"] = "sesame\nX: 1", "sesame", "sesame; admin=1"
	for _, op := range []string{"bearer", "basic", "cookie"} {
		assert.NotContains(t, r.run(4, op).Raw, "sesame")
	}
	assert.Len(t, r.all(), sent)
}

func TestCredentialsFromTheHost(t *testing.T) {
	r := newRig(t, true, openapi.Options{Description: protected, Credential: func(_ context.Context, scheme string) (agcli.Secret, error) {
		switch scheme {
		case "oauth":
			return agcli.NewSecret("from-the-host"), nil
		case "header":
			return agcli.Secret{}, errors.New("the vault is sealed")
		}
		return agcli.Secret{}, nil
	}}, nil)
	r.env["T_API_BEARER"] = "the operator's own"
	r.run(4, "bearer")
	assert.Contains(t, r.run(4, "header").Get("error.message").Str, "the vault is sealed")
	assert.Empty(t, r.all())
	r.run(0, "oauth")
	assert.Equal(t, "Bearer from-the-host", presented(r.last()))
}

func TestPasswordInTheBaseURL(t *testing.T) {
	b := &backend{handler: func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		http.Error(w, r.Header.Get("Authorization")+" "+password, http.StatusForbidden)
	}}
	opts := &openapi.Options{Description: protected, BaseURL: strings.Replace(listen(t, b), "//", "//ada:sesame-opens-1@", 1)}
	r := &rig{backend: b, t: t, app: &agcli.App{Name: "t", Commands: []*agcli.Command{openapi.Command(opts)}}}
	assert.NotRegexp(t, "sesame|YWRh", r.run(0, "basic --dry-run").Raw+r.run(4, "basic").Raw)
	assert.Equal(t, "Basic YWRhOnNlc2FtZS1vcGVucy0x", presented(r.last()))
}

func TestRedirectToAnotherHostIsNotFollowed(t *testing.T) {
	other := &backend{}
	elsewhere := listen(t, other)
	for _, status := range []int{301, 302, 303, 307, 308} {
		redirect := func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere+r.RequestURI, status) }
		bothWays(t, openapi.Options{Description: protected}, redirect, func(t *testing.T, r *rig) {
			for _, op := range []string{"bearer", "header", "query", "cookie"} {
				r.env["T_API_"+strings.ToUpper(op)] = "sesame-opens-1"
				got := r.run(5, op)
				assert.Equal(t, "REDIRECT_NOT_FOLLOWED", got.Get("error.code").Str)
				assert.Contains(t, got.Get("data.location").Str, elsewhere+"/"+op)
				assert.NotContains(t, got.Raw, "sesame")
			}
			assert.Len(t, r.all(), 4)
		})
	}
	assert.Empty(t, other.all())
}

func TestRedirectWithinTheOrigin(t *testing.T) {
	moved := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/moved" {
				http.Redirect(w, r, "/moved", status)
			}
		}
	}
	bothWays(t, openapi.Options{Description: protected}, moved(302), func(t *testing.T, r *rig) {
		r.env["T_API_BEARER"], r.env["T_API_QUERY"] = "tok", "key"
		r.run(0, "query")
		assert.Equal(t, "/moved?k=key", r.last().uri)
		r.run(5, "write --confirm") // as a GET it would succeed without writing
		assert.Equal(t, "/bearer", r.last().uri)
	})
	bothWays(t, openapi.Options{Description: one("post", "/x", "requestBody: {content: {application/json: {}}}")}, moved(307), func(t *testing.T, r *rig) {
		r.run(0, "op --confirm --body [1]")
		assert.Equal(t, "POST /moved [1]", r.last().method+" "+r.last().uri+" "+r.last().body)
	})
	bothWays(t, openapi.Options{Description: readWrite}, moved(303), func(t *testing.T, r *rig) {
		assert.Regexp(t, "^http://.*/moved$", r.run(0, "write --confirm").Get("result.location").Str)
		assert.Len(t, r.all(), 1)
	})
	bothWays(t, openapi.Options{Description: one("get", "/files/{p}", "parameters: [{name: p, in: path}]")}, moved(301), func(t *testing.T, r *rig) {
		r.run(5, "op --p ../moved") // as a router that cleans the decoded path answers
		assert.Len(t, r.all(), 1)
	})
	bothWays(t, openapi.Options{Description: readWrite}, respond(302, "", "Location", "/x"), func(t *testing.T, r *rig) {
		r.run(5, "read")
		assert.Len(t, r.all(), 11)
	})
}

func TestTokenForADescriptionWithoutSecurity(t *testing.T) {
	r := serve(t, readWrite, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	assert.Equal(t, "Put valid credentials in the program's environment: $T_API_TOKEN.", r.run(4, "read").Get("fix").Str)
	for value, want := range map[string]string{"sesame": "Bearer sesame", "Bearer sesame": "Bearer sesame", "token sesame": "token sesame"} {
		r.env["T_API_TOKEN"] = value
		assert.NotContains(t, r.run(0, "read --dry-run").Raw, "sesame")
		r.run(0, "read")
		assert.Equal(t, want, presented(r.last()))
	}

	r = serve(t, append(one("get", "/x", "summary: X"), "components: {securitySchemes: {key: {type: apiKey, in: query, name: k}}}"...), nil)
	r.env["T_API_KEY"], r.env["T_API_TOKEN"] = "declared", "other"
	r.run(0, "op")
	assert.Equal(t, "k=declared", presented(r.last()), "a scheme that is declared but never required")
}

func TestTokenThatIsAskedForTwice(t *testing.T) {
	r := validated(t, testdata(t, "token-twice.yaml"))
	r.env["T_API_AUTH"] = "sesame"
	assert.NotContains(t, r.run(0, "post --dry-run").Raw, "sesame")
	r.run(0, "post --confirm")
	assert.Equal(t, "Bearer sesame sesame", presented(r.last())+" "+r.last().header.Get("Token"))

	r = serve(t, spec(`
security: [{auth: []}]
components: {securitySchemes: {auth: {type: oauth2}}}
paths:
  /query: {get: {parameters: [{name: token, in: query, required: true, description: 'Authentication token. Requires a scope'}]}}
  /optional: {get: {parameters: [{name: token, in: query, description: Authentication token}]}}
  /check: {get: {parameters: [{name: token, in: query, required: true, description: The token to check}]}}
  /form: {post: {requestBody: {content: {application/x-www-form-urlencoded: {schema: {
    required: [token], properties: {token: {description: Authentication token}, a: {type: string}}}}}}}}`), nil)
	r.env["T_API_AUTH"] = "sesame"
	for line, want := range map[string]string{
		"get-query": "/query?token=sesame", "get-optional": "/optional", "get-check --token other": "/check?token=other",
		"post-form --confirm": "/formtoken=sesame", "post-form --a b --confirm": "/forma=b&token=sesame",
	} {
		r.run(0, line)
		assert.Equal(t, want, r.last().uri+r.last().body)
	}
	r.run(2, "get-check")
}

func TestPublicOperationOfAProtectedAPI(t *testing.T) {
	description := spec(`
security: [{auth: []}]
components: {securitySchemes: {auth: {type: http, scheme: bearer}}}
paths: {/200: {get: {}}, /401: {get: {}}, /404: {get: {}}, /own: {get: {security: [{auth: []}]}}}`)
	status := func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.URL.Path[1:])
		w.WriteHeader(max(code, 200))
	}
	r := serve(t, description, status)
	assert.Contains(t, r.run(0, "get-200").Get("warnings.0").Str, "$T_API_AUTH")
	assert.Contains(t, r.run(4, "get-401").Get("fix").Str, "$T_API_AUTH")
	assert.Contains(t, r.run(3, "get-404").Get("fix").Str, "$T_API_AUTH")
	r.run(4, "get-own")
	assert.Len(t, r.all(), 3)
	r.env["T_API_AUTH"] = "sesame"
	assert.False(t, r.run(0, "get-200").Get("warnings").Exists())

	r = newRig(t, true, openapi.Options{
		Description: description,
		Credential:  func(context.Context, string) (agcli.Secret, error) { return agcli.Secret{}, nil },
		Select:      func(op *openapi.Operation) bool { op.Public = op.Public || op.Path == "/own"; return true },
	}, status)
	r.run(4, "get-200") // A host that withholds a credential means it.
	r.run(0, "get-own")
	assert.Len(t, r.all(), 1)
}

func TestRedirectToAPresignedDownload(t *testing.T) {
	storage := &backend{}
	link := listen(t, storage) + "/a.zip?X-Amz-Security-Token=FwoGZXIvYXdzEBYaDH1234&X-Amz-Signature=0123456789abcdef0123456789abcdef&token=AB12CD34EF56GH78IJ90"
	r := serve(t, spec("paths: {/zip: {get: {responses: {'302': {description: x}}}}, /other: {get: {}}}"), respond(302, "Found", "Location", link))
	r.env["T_API_TOKEN"] = "sesame-opens-1"
	got := r.run(0, "get-zip")
	assert.Equal(t, link, got.Get("result.location").Str)
	assert.Contains(t, got.Get("warnings.0").Str, "not fetched")
	assert.Equal(t, link, r.run(5, "get-other").Get("data.location").Str)
	assert.Empty(t, storage.all())
}
