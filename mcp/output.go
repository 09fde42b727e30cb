package mcp

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	proto "github.com/mark3labs/mcp-go/mcp"
	mcpgo "github.com/mark3labs/mcp-go/server"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/environ"
	"github.com/agcli-go/agcli/internal/jsonw"
)

const (
	outputPrefix = "agcli://output/"
	// outputPart is how much one read returns: less than agent hosts cut at.
	outputPart     = 16 << 10
	outputLifetime = 24 * time.Hour // as long as the core keeps the files
	minOutputKey   = 32
)

// An outputServer serves file results and the whole of cut results. It remembers
// nothing: a URI is a sealed ticket, which only the principal that it was made for
// can open and no client can make.
type outputServer struct {
	seal cipher.AEAD
	now  func() time.Time
}

func newOutputServer(app *agcli.App) (*outputServer, error) {
	name := envName(app, "OUTPUT_KEY")
	secret := strings.TrimSpace(environ.Get(app.Getenv, name))
	switch {
	case secret == "":
		secret = rand.Text()
	case len(secret) < minOutputKey || secret == bearerToken(app):
		return nil, agcli.Errorf(agcli.ExitUsage, "$%s is short or is the bearer token; whoever knows it can read the server's files", name).
			WithFix("Set it to %d or more random characters that no client has, or unset it.", minOutputKey)
	}
	key := sha256.Sum256([]byte(secret))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	o := &outputServer{now: time.Now}
	if app.Now != nil {
		o.now = app.Now
	}
	o.seal, err = cipher.NewGCMWithRandomNonce(block)
	return o, err
}

func outputTemplate() proto.ResourceTemplate {
	return proto.NewResourceTemplate(outputPrefix+"{id}{?offset}", "full_output",
		proto.WithTemplateDescription("The whole of a cut output, in parts. Each part but the last is followed by the URI of the next."))
}

// locate returns the URI at which principal can read the file. The ticket is its
// expiry and its path.
func (o *outputServer) locate(principal, path string) string {
	ticket := append(binary.AppendVarint(nil, o.now().Add(outputLifetime).Unix()), path...)
	return outputPrefix + base64.RawURLEncoding.EncodeToString(o.seal.Seal(nil, nil, ticket, []byte(principal)))
}

// open returns the file that a ticket names, and its size.
func (o *outputServer) open(principal, id string) (*os.File, int64, bool) {
	sealed, badText := base64.RawURLEncoding.DecodeString(id)
	ticket, badSeal := o.seal.Open(nil, nil, sealed, []byte(principal))
	expires, n := binary.Varint(ticket)
	if badText != nil || badSeal != nil || n <= 0 || o.now().Unix() > expires {
		return nil, 0, false
	}
	f, err := os.Open(string(ticket[n:]))
	if err != nil {
		return nil, 0, false
	}
	info, err := f.Stat()
	if err != nil {
		_ = f.Close()
		return nil, 0, false
	}
	return f, info.Size(), true
}

func (o *outputServer) read(ctx context.Context, req proto.ReadResourceRequest) ([]proto.ResourceContents, error) {
	uri := req.Params.URI
	base, from, paged := strings.Cut(uri, "?offset=")
	f, size, ok := o.open(agcli.Principal(ctx), strings.TrimPrefix(base, outputPrefix))
	if !ok {
		return nil, mcpgo.NewHandlerError(invalidParams(`the output has expired, or belongs to another caller or copy of the server; ` +
			`a read-only command can be called again with "full": true`))
	}
	defer f.Close()
	offset, err := strconv.ParseInt(from, 10, 64)
	if paged && (err != nil || offset < 0 || offset > size) {
		return nil, mcpgo.NewHandlerError(invalidParams(fmt.Sprintf("offset must be a number from 0 to %d", size)))
	}
	partSize, binaryType := int64(outputPart), sniffBinary(f)
	if binaryType != "" {
		partSize = binaryPart
	}
	part := make([]byte, min(partSize, size-offset))
	if _, err := f.ReadAt(part, offset); err != nil {
		return nil, errors.New("the output can't be read") // err holds the path
	}
	if binaryType == "" && offset+int64(len(part)) < size { // leave a split character to the next part
		for end := len(part); end > len(part)-utf8.UTFMax; end-- {
			if utf8.Valid(part[:end]) {
				part = part[:end]
				break
			}
		}
	}
	contents := []proto.ResourceContents{proto.TextResourceContents{URI: uri, MIMEType: "text/plain", Text: string(part)}}
	if binaryType != "" || !utf8.Valid(part) {
		mediaType := cmp.Or(binaryType, "application/octet-stream")
		contents[0] = proto.BlobResourceContents{URI: uri, MIMEType: mediaType, Blob: base64.StdEncoding.EncodeToString(part)}
	}
	if next := offset + int64(len(part)); next < size {
		rest := jsonw.Object()
		rest.Bool("truncated", true)
		rest.Int("bytes_left", size-next)
		rest.Text("next", fmt.Sprintf("%s?offset=%d", base, next))
		contents = append(contents, proto.TextResourceContents{URI: uri, MIMEType: "application/json", Text: rest.End('}')})
	}
	return contents, nil
}

// invalidParams is a mistake in a request that is no tool call.
type invalidParams string

func (e invalidParams) Error() string { return string(e) }

func (e invalidParams) JSONRPCError() proto.JSONRPCError {
	return proto.NewJSONRPCError(proto.RequestId{}, proto.INVALID_PARAMS, string(e), nil)
}
