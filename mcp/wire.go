package mcp

import (
	"io"
	"net/http"

	"github.com/agcli-go/agcli/internal/jsonw"
)

// An escapingWriter escapes the unsafe characters that encoding/json leaves in a
// message, as in a tool's description. Each write must hold whole characters.
type escapingWriter struct{ w io.Writer }

func (e escapingWriter) Write(message []byte) (int, error) {
	if _, err := io.WriteString(e.w, jsonw.Escape(string(message))); err != nil {
		return 0, err
	}
	return len(message), nil
}

// escapingResponse returns a response whose body goes through an [escapingWriter].
// It can be flushed only if w can, since mcp-go decides by that whether to stream.
func escapingResponse(w http.ResponseWriter) http.ResponseWriter {
	if flusher, ok := w.(http.Flusher); ok {
		return struct {
			escapedResponse
			http.Flusher
		}{escapedResponse{w}, flusher}
	}
	return escapedResponse{w}
}

type escapedResponse struct{ http.ResponseWriter }

func (r escapedResponse) Write(message []byte) (int, error) {
	return escapingWriter{r.ResponseWriter}.Write(message)
}

// Unwrap lets an [http.ResponseController] set deadlines.
func (r escapedResponse) Unwrap() http.ResponseWriter { return r.ResponseWriter }
