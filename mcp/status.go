package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/extend"
)

// A statusError is an HTTP status by which a mounted server refuses a request.
type statusError struct {
	status     int
	reason     string // in the server's words, or ""
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("it answered %d %s", e.status, http.StatusText(e.status))
	if e.reason == "" {
		return text
	}
	return text + ": " + e.reason
}

// classify gives a failure the class and the advice for the status.
func (e *statusError) classify(failure *agcli.Error) {
	failure.RetryAfter = e.retryAfter
	switch {
	case e.status == http.StatusServiceUnavailable:
		failure.Retryable = true
	case e.status == http.StatusTooManyRequests, e.status == http.StatusForbidden && e.retryAfter > 0:
		failure.Exit = agcli.ExitRateLimited
		failure.Fix = ""
	default:
		failure.Exit = agcli.ExitDenied
		failure.Fix = ""
	}
}

// statusReader is an HTTP transport that makes a [statusError] of a refusal. mcp-go drops
// the header of one, and takes most for the sign of an old server.
type statusReader struct{}

func (statusReader) RoundTrip(req *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	switch response.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		defer response.Body.Close()
		return nil, &statusError{response.StatusCode, reasonOf(response), extend.RetryAfter(response.Header, time.Now())}
	}
	return response, nil
}

// reasonOf returns what a refusal says: its body if that is short, and its challenge,
// which may name a missing scope. Nothing is cut, since a mask would miss half a secret.
func reasonOf(response *http.Response) string {
	const maxReason = 500
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReason+1))
	var text string
	if err == nil && len(body) <= maxReason {
		text = cmp.Or(gjson.GetBytes(body, "error.message").Str, string(body))
	}
	if challenge := response.Header.Get("WWW-Authenticate"); strings.Contains(challenge, "=") && len(challenge) <= maxReason {
		text += " (" + challenge + ")"
	}
	return strings.Join(strings.Fields(text), " ")
}

// checkRedirect keeps a mount's headers from reaching another server, as the
// client that mcp-go would use does.
func checkRedirect(next *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if from := via[0].URL; next.URL.Scheme != from.Scheme || next.URL.Host != from.Host {
		return errors.New("a redirect to another origin is not followed")
	}
	if len(via) >= maxRedirects {
		return errors.New("there are too many redirects")
	}
	return nil
}
