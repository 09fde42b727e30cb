package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/server"

	"github.com/agcli-go/agcli"
)

const (
	endpoint = "/mcp"
	// After a signal, calls have drainTime to finish and then stopTime to answer their
	// cancellation. Together that is less than the five seconds that the core allows.
	drainTime = 3 * time.Second
	stopTime  = 1500 * time.Millisecond
)

// Handler returns the server as stateless Streamable HTTP, to mount at any path. It
// checks Host and Origin and authenticates every request. ctx bounds only the
// loading of the commands. What handlers print goes to [os.Stderr].
//
// With [Options].OAuth, also mount it at "/.well-known/oauth-protected-resource"
// followed by the path of the Resource. There it serves the metadata to anyone.
//
// It fails if there is neither a token nor [Options].Authenticate, or if two
// commands would be one tool.
func Handler(ctx context.Context, app *agcli.App, opts *Options) (http.Handler, error) {
	o := opts.orDefault()
	if err := o.requireAuth(app); err != nil {
		return nil, err
	}
	s, err := newServer(ctx, app, o, nil, os.Stderr)
	if err != nil {
		return nil, err
	}
	return s.handler(o), nil
}

// handler returns the transport behind its guards. Without Authenticate it admits everyone.
func (s *server) handler(opts Options) http.Handler {
	transport := mcpgo.NewStreamableHTTPServer(s.proto,
		mcpgo.WithStateLess(true),
		mcpgo.WithMaxRequestBodyBytes(maxMessage),
		mcpgo.WithDisableLocalhostProtection(true), // knownHost checks on every address
		mcpgo.WithStreamableHTTPLogger(slog.New(slog.NewTextHandler(s.stderr, nil))),
		mcpgo.WithHTTPContextFunc(func(ctx context.Context, _ *http.Request) context.Context {
			scope := ctx.Value(clientScopeKey{}).(clientScope) // This is a copy, so each message of a batch has its own.
			scope.ClientSession = mcpgo.ClientSessionFromContext(ctx)
			return s.proto.WithContext(ctx, &scope)
		}))
	origins := http.NewCrossOriginProtection()
	var metadata http.Handler
	if opts.OAuth != nil {
		metadata = opts.OAuth.metadataHandler(s.app)
		opts.Hosts = append(slices.Clone(opts.Hosts), opts.OAuth.resourceURL().Host)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !knownHost(r, opts.Hosts) {
			http.Error(w, "This server does not answer for that Host. Its operator can add the name with --allow-host or Options.Hosts.", http.StatusForbidden)
			return
		}
		if metadata != nil && r.URL.EscapedPath() == opts.OAuth.metadataPath() {
			metadata.ServeHTTP(w, r)
			return
		}
		if origins.Check(r) != nil {
			http.Error(w, "This server does not answer pages of another Origin.", http.StatusForbidden)
			return
		}
		if opts.Authenticate != nil {
			principal := s.authenticate(w, r, opts)
			if principal == "" {
				return
			}
			r = r.WithContext(agcli.WithPrincipal(r.Context(), principal))
		}
		if r.Method != http.MethodPost { // there is no stream to listen to, and no session to end
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "This server takes only POST.", http.StatusMethodNotAllowed)
			return
		}
		s.servePost(escapingResponse(w), r, transport)
	})
}

// servePost answers a request that has passed the guards.
func (s *server) servePost(w http.ResponseWriter, r *http.Request, transport http.Handler) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		writeAnswer(w, http.StatusRequestEntityTooLarge, invalidRequest(nil, messageTooLarge))
		return
	} else if err != nil {
		writeAnswer(w, http.StatusBadRequest, invalidRequest(nil, "the message broke off"))
		return
	}
	if s.takeResponse(r.Context(), body) {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w, end := keepAlive(w, r)
	defer end()
	ctx, cancel := outliveConnection(r)
	defer cancel()
	label := r.Header.Get(mcpgo.HeaderKeySessionID)
	if label == "" {
		label = rand.Text()
	}
	scope := clientScope{id: strconv.Quote(agcli.Principal(ctx)) + label, header: w.Header()}
	scope.live, _ = w.(*liveResponse)
	r = r.WithContext(context.WithValue(ctx, clientScopeKey{}, scope))
	if isBatch(body) {
		serveBatch(w, r, body, transport)
	} else {
		transport.ServeHTTP(w, withBody(r, body))
	}
}

// A clientScope keeps one client's request ids apart from another's. When stateless,
// mcp-go has one set of them, so any client's cancellation of its request 2 would
// end everyone's. Here initialize hands out a random label as the session id; it is
// stored nowhere, and no request needs it.
type clientScope struct {
	mcpgo.ClientSession
	id     string
	header http.Header   // of the response
	live   *liveResponse // nil if the response can't be a stream
}

type clientScopeKey struct{}

func (s *clientScope) SessionID() string { return s.id }

func (s *clientScope) Initialize() { s.header.Set(mcpgo.HeaderKeySessionID, rand.Text()) }

// knownHost reports whether r is addressed to this server, and not to a name that
// someone has pointed at it.
func knownHost(r *http.Request, hosts []string) bool {
	host := hostname(r.Host)
	if ip, err := netip.ParseAddr(host); err == nil {
		local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if ip.IsLoopback() || local != nil && local.AddrPort().Addr().Unmap() == ip {
			return true
		}
	}
	return host == "localhost" || host != "" && slices.ContainsFunc(hosts, func(known string) bool { return hostname(known) == host })
}

func hostname(authority string) string {
	if ip, err := netip.ParseAddr(authority); err == nil {
		return ip.String()
	}
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: authority}).Hostname(), "."))
}

func badFlag(message, fix string) *agcli.Error {
	return &agcli.Error{Exit: agcli.ExitUsage, Code: "INVALID_FLAG", Message: message, Fix: fix}
}

// httpFlags returns the checked values of --http and --allow-host.
func httpFlags(c *agcli.Call) (host, port string, allowed []string, err error) {
	host, port, err = net.SplitHostPort(c.String("http"))
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return "", "", nil, badFlag("--http must be a host and a port", "Write it as --http 127.0.0.1:8080, or --http :8080 for every interface.")
	}
	if ip, _ := netip.ParseAddr(host); c.Bool("no-auth") && !ip.IsLoopback() && !strings.EqualFold(host, "localhost") {
		return "", "", nil, badFlag("--no-auth works on loopback only",
			fmt.Sprintf("Use --http 127.0.0.1:%s, or leave out --no-auth and set $%s.", port, envName(c.App, "TOKEN")))
	}
	allowed = c.Strings("allow-host")
	if slices.ContainsFunc(allowed, func(name string) bool { return name == "" || strings.ContainsAny(name, "/*, ") }) {
		return "", "", nil, badFlag("--allow-host must be one host's name", "Write it as --allow-host mcp.example.com, once for each name.")
	}
	return host, port, allowed, nil
}

// serveHTTP serves until ctx ends, and then lets the calls in flight finish.
func serveHTTP(ctx context.Context, c *agcli.Call, opts Options, pins []pin) (any, error) {
	host, port, allowed, err := httpFlags(c)
	if err != nil {
		return nil, err
	}
	if c.Bool("no-auth") {
		opts.Authenticate = nil
		opts.OAuth = nil
		opts.Hosts = nil
	} else if err := opts.requireAuth(c.App); err != nil {
		return nil, err
	}
	opts.Hosts = slices.Concat(opts.Hosts, allowed, []string{host})
	s, err := newServer(ctx, c.App, opts, pins, c.IO.Stderr)
	if err != nil {
		return nil, err
	}
	defer s.close()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, agcli.Errorf(agcli.ExitFailure, "%w", err).WithFix("Give --http a free port of this machine; 0 picks one.")
	}
	defer listener.Close()
	bound := listener.Addr().(*net.TCPAddr)
	if opts.Authenticate == nil && !bound.IP.IsLoopback() {
		return nil, badFlag(host+" is not loopback on this machine", "Use --http 127.0.0.1:"+port+".")
	}
	stopping, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	s.stopping = stopping
	mux := http.NewServeMux()
	handler := s.handler(opts)
	mux.Handle(endpoint, handler)
	if opts.OAuth != nil {
		mux.Handle(opts.OAuth.metadataPath(), handler)
	}
	web := &http.Server{
		Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: log.New(s.stderr, "", 0),
		BaseContext: func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
	}
	defer web.Close()
	address := serverURL(host, strconv.Itoa(bound.Port))
	s.logf("serving MCP at %s", address)
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return nil, err
	case <-ctx.Done():
	}
	defer time.AfterFunc(drainTime, func() {
		stop(&agcli.Error{Exit: 143, Code: "CANCELLED", Message: "the server is shutting down", Err: context.Canceled})
	}).Stop()
	deadline, cancel := context.WithTimeout(context.Background(), drainTime+stopTime)
	defer cancel()
	if web.Shutdown(deadline) != nil {
		c.Warn("connections that were still open after %v were closed", drainTime+stopTime)
	}
	return map[string]string{"served": address}, nil
}

// serverURL returns where a client on this machine finds a server that listens on host.
func serverURL(host, port string) string {
	if ip, _ := netip.ParseAddr(host); host == "" || ip.IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port) + endpoint
}
