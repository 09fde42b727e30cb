package openapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"strconv"
	"strings"
	"sync"
)

// inProcess is a transport that calls a handler as a server would: the response is
// read while the handler writes it.
type inProcess struct{ handler http.Handler }

func (t inProcess) RoundTrip(out *http.Request) (*http.Response, error) {
	ctx, hangUp := context.WithCancel(out.Context())
	in := out.Clone(ctx)
	in.RequestURI, in.Host = out.URL.RequestURI(), out.URL.Host
	in.Proto, in.ProtoMajor, in.ProtoMinor = "HTTP/1.1", 1, 1
	in.URL = &url.URL{Path: out.URL.Path, RawPath: out.URL.RawPath, RawQuery: out.URL.RawQuery}
	in.RemoteAddr = "0.0.0.0:0" // not loopback, which handlers may trust: the caller can be remote
	if in.Body == nil {
		in.Body = http.NoBody
	}
	if in.ContentLength > 0 {
		in.Header.Set("Content-Length", strconv.FormatInt(in.ContentLength, 10))
	}

	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	w := &responder{header: http.Header{}, head: in.Method == http.MethodHead, pipe: writer, begun: make(chan struct{})}
	body := &servedBody{PipeReader: reader, hangUp: hangUp, done: make(chan struct{})}
	go body.serve(t.handler, w, in)
	select {
	case <-w.begun:
	case <-body.done:
	}
	select {
	case <-w.begun: // This comes first if both have happened.
		return &http.Response{StatusCode: w.status, Header: w.sent, Body: body, Request: out}, nil
	default:
		_ = body.Close()
		return nil, body.err
	}
}

// A servedBody is the body of a response that a handler is writing.
type servedBody struct {
	*io.PipeReader
	hangUp context.CancelFunc
	// done is closed when the handler has ended. By then err says why its response is
	// not whole, and bug holds its panic.
	done    chan struct{}
	err     error
	bug     string
	repanic sync.Once
}

func (b *servedBody) serve(h http.Handler, w *responder, r *http.Request) {
	defer close(b.done)
	defer r.Body.Close()
	b.err = http.ErrAbortHandler
	defer func() {
		p := recover()
		if err, _ := p.(error); p != nil && !errors.Is(err, http.ErrAbortHandler) {
			b.bug = fmt.Sprintf("%v (at %s)", p, panicSite())
		}
		w.pipe.CloseWithError(b.err)
	}()
	h.ServeHTTP(w, r)
	// A handler that gives up on an ended context leaves what looks like a success.
	b.err = context.Cause(r.Context())
	if b.err == nil {
		w.Flush()
	}
}

// Close hangs up, and waits for the handler. It leaves the handler's panic to the
// framework, which can catch one only in the caller's goroutine.
func (b *servedBody) Close() error {
	b.hangUp()
	<-b.done
	if b.bug != "" {
		b.repanic.Do(func() { panic(b.bug) })
	}
	return nil
}

// panicSite returns the place of the panic that its caller has recovered from.
func panicSite() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return frame.File + ":" + strconv.Itoa(frame.Line)
		}
	}
}

// A responder is a handler's end of a response. Like a server's, it holds back the
// first bytes, by which it finds a type if the handler sets none.
type responder struct {
	header, sent http.Header
	status       int
	head         bool
	held         bytes.Buffer
	pipe         *io.PipeWriter
	begun        chan struct{} // closed once status and sent are final
	hasBegun     bool
}

func (w *responder) Header() http.Header { return w.header }

func (w *responder) WriteHeader(status int) {
	if w.sent == nil && status >= http.StatusOK {
		w.status, w.sent = status, w.header.Clone()
	}
}

func (w *responder) Write(p []byte) (int, error) {
	const mostHeld = 2048
	w.WriteHeader(http.StatusOK)
	switch {
	case w.status == http.StatusNoContent || w.status == http.StatusNotModified:
		return 0, http.ErrBodyNotAllowed
	case w.head:
		return len(p), nil
	case w.hasBegun:
		return w.pipe.Write(p)
	}
	n, _ := w.held.Write(p[:min(len(p), mostHeld)])
	if w.held.Len() < mostHeld {
		return n, nil
	}
	w.Flush()
	rest, err := w.pipe.Write(p[n:])
	return n + rest, err
}

func (w *responder) Flush() {
	if w.hasBegun {
		return
	}
	w.WriteHeader(http.StatusOK)
	if _, set := w.sent["Content-Type"]; !set && w.held.Len() > 0 {
		w.sent.Set("Content-Type", http.DetectContentType(w.held.Bytes()))
	}
	w.hasBegun = true
	close(w.begun)
	_, _ = w.held.WriteTo(w.pipe) // If the client has hung up, the next write fails too.
}
