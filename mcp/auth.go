package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"math"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	mcpgo "github.com/mark3labs/mcp-go/server"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/environ"
	"github.com/agcli-go/agcli/internal/secret"
)

// OAuth tells clients where to get a token for the HTTP server. It is published as
// protected resource metadata (RFC 9728), and every refusal points to that.
// [Options].Authenticate still checks each token, including that it was issued for Resource.
type OAuth struct {
	// Resource is the URL by which clients reach the server, such as
	// "https://tools.example.com/mcp". Its host counts as one of [Options].Hosts. Required.
	Resource string
	// Issuers are the URLs of the authorization servers. One is required.
	Issuers []string
	// Scopes are those that a client should first ask for. Optional.
	Scopes []string
}

// A ForbiddenError is what [Options].Authenticate returns for valid credentials that
// don't allow the request. The status is then 403.
type ForbiddenError struct {
	// Scopes are all that the request needs, so that the client can ask its user for
	// them. Leave them out if no token would help.
	Scopes []string
}

// Error says what the caller lacks.
func (e *ForbiddenError) Error() string {
	if len(e.Scopes) == 0 {
		return "the caller may not use this server"
	}
	return "the caller needs the scopes " + strings.Join(e.Scopes, ", ")
}

func (o *OAuth) check(hasAuthenticate bool) error {
	notURL := func(text string) bool {
		u, err := url.Parse(text)
		return err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || strings.ContainsAny(text, "?#")
	}
	switch {
	case !hasAuthenticate:
		return agcli.BadDefinition("Options.OAuth needs Options.Authenticate, to check the tokens")
	case notURL(o.Resource) || len(o.Issuers) == 0 || slices.ContainsFunc(o.Issuers, notURL):
		return agcli.BadDefinition("Options.OAuth needs a Resource and Issuers that are HTTP URLs without a user, query or fragment")
	}
	return nil
}

// metadataPath returns the escaped path at which clients look for the metadata.
func (o *OAuth) metadataPath() string { return mcpgo.ProtectedResourceMetadataPath(o.Resource) }

func (o *OAuth) resourceURL() *url.URL {
	u, _ := url.Parse(o.Resource) // It has been checked.
	return u
}

func (o *OAuth) metadataHandler(app *agcli.App) http.Handler {
	return mcpgo.NewProtectedResourceMetadataHandler(mcpgo.ProtectedResourceMetadataConfig{
		Resource: o.Resource, ResourceName: app.Name, AuthorizationServers: o.Issuers,
		ScopesSupported: o.Scopes, BearerMethodsSupported: []string{"header"},
	})
}

// challenge returns the value of WWW-Authenticate for an error code of RFC 6750, or
// for none. Without scopes it names those of o, which may be nil.
func (o *OAuth) challenge(code string, scopes []string) string {
	var params []string
	if code != "" {
		params = append(params, "error="+strconv.Quote(code))
	}
	if o != nil {
		u := o.resourceURL()
		params = append(params, "resource_metadata="+strconv.Quote(u.Scheme+"://"+u.Host+o.metadataPath()))
		if len(scopes) == 0 {
			scopes = o.Scopes
		}
	}
	if len(scopes) > 0 {
		params = append(params, "scope="+strconv.Quote(strings.Join(scopes, " ")))
	}
	return strings.TrimSpace("Bearer " + strings.Join(params, ", "))
}

func bearerToken(app *agcli.App) string {
	return strings.TrimSpace(environ.Get(app.Getenv, envName(app, "TOKEN")))
}

// requireAuth sets Authenticate to the check of the app's token, unless the author has set it.
// It fails if the options can't protect a server.
func (o *Options) requireAuth(app *agcli.App) error {
	if o.OAuth != nil {
		return o.OAuth.check(o.Authenticate != nil)
	}
	if o.Authenticate != nil {
		return nil
	}
	name := envName(app, "TOKEN")
	token := bearerToken(app)
	if token == "" {
		return agcli.Errorf(agcli.ExitDenied, "serving HTTP needs a bearer token, and $%s is not set", name).
			WithFix("Set $%s to a long random text, or on loopback add --no-auth.", name)
	}
	want := sha256.Sum256([]byte(token))
	o.Authenticate = func(r *http.Request) (string, error) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(strings.TrimSpace(given)))
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			return "", nil
		}
		return "token", nil
	}
	return nil
}

// authenticate returns the principal of a request, or else answers it and returns "".
func (s *server) authenticate(w http.ResponseWriter, r *http.Request, opts Options) string {
	principal, err := opts.Authenticate(r)
	if err == nil && principal != "" {
		return principal
	}
	status, text := refusalFor(err, w.Header())
	if forbidden, ok := errors.AsType[*ForbiddenError](err); ok && len(forbidden.Scopes) > 0 {
		w.Header().Set("WWW-Authenticate", opts.OAuth.challenge("insufficient_scope", forbidden.Scopes))
	}
	if status == http.StatusUnauthorized {
		code := ""
		if r.Header.Get("Authorization") != "" {
			code = "invalid_token"
		}
		w.Header().Set("WWW-Authenticate", opts.OAuth.challenge(code, nil))
	}
	if err != nil { // Only the operator may learn why.
		s.logf("authentication answered %d: %q", status, credentialsOf(r).Text(err.Error()))
	}
	http.Error(w, text, status)
	return ""
}

// refusalFor returns the status and the text for an error of Authenticate, which may
// be nil. It sets Retry-After if the error says how long to wait.
func refusalFor(err error, header http.Header) (status int, text string) {
	if _, ok := errors.AsType[*ForbiddenError](err); ok {
		return http.StatusForbidden, "The request's credentials don't allow it."
	}
	exit := agcli.ExitFailure
	if e, _ := errors.AsType[*agcli.Error](err); e != nil {
		exit = cmp.Or(e.Exit, exit)
		if e.RetryAfter > 0 {
			header.Set("Retry-After", strconv.Itoa(int(math.Ceil(e.RetryAfter.Seconds()))))
		}
	}
	_, unreachable := errors.AsType[net.Error](err) // A passed deadline is one too.
	if exit == agcli.ExitFailure && (unreachable || errors.Is(err, context.Canceled)) {
		exit = agcli.ExitUpstream
	}
	switch exit {
	case agcli.ExitRateLimited:
		return http.StatusTooManyRequests, "There were too many requests. Wait, then try again."
	case agcli.ExitUpstream, agcli.ExitTimeout:
		return http.StatusServiceUnavailable, "The server can't check credentials just now. Try again with the same ones."
	}
	return http.StatusUnauthorized, "The request's credentials are missing or wrong."
}

// credentialsOf returns the secrets of a request, which an error may repeat.
func credentialsOf(r *http.Request) secret.Mask {
	var mask secret.Mask
	for name, values := range r.Header {
		for _, value := range values {
			maskHeader(&mask, name, value)
		}
	}
	mask.AddWords([]string{"http://" + r.Host + r.URL.RequestURI()})
	return mask
}
