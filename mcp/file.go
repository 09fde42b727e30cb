package mcp

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	proto "github.com/mark3labs/mcp-go/mcp"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/shape"
	"github.com/agcli-go/agcli/internal/spill"
)

const (
	// maxImage is the size of the largest image that a tool's result holds itself.
	maxImage = 1 << 20
	// binaryPart is how much one read returns of a file that is no text. No model
	// reads that, so it need not be as small as outputPart.
	binaryPart = 4 << 20
	// maxLabel bounds a file's name and media type, which may come from another server.
	maxLabel = 200
)

// imageTypes are the images that models take.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// fileContent returns the blocks that give a client a file: an image or a short text
// itself, or else a link. A client too old for links has the URI in the envelope.
func fileContent(file *agcli.SavedFile, version string) []proto.Content {
	mediaType := shape.Clip(file.MediaType, maxLabel)
	if content := readIfSmall(file); len(content) > 0 {
		// The bytes decide, since a model's API refuses an image that is not what it claims to be.
		if sniffed := http.DetectContentType(content); slices.Contains(imageTypes, sniffed) {
			return []proto.Content{proto.NewImageContent(base64.StdEncoding.EncodeToString(content), sniffed)}
		}
		if len(content) <= outputPart && isText(content) && utf8.Valid(content) {
			text := proto.TextResourceContents{URI: file.URI, MIMEType: mediaType, Text: string(content)}
			return []proto.Content{proto.NewEmbeddedResource(text)}
		}
	}
	if version < linksSince {
		return nil
	}
	return []proto.Content{proto.NewResourceLink(file.URI, shape.Clip(cmp.Or(file.Name, "file"), maxLabel), "", mediaType)}
}

// readIfSmall returns a file's content, or nil if it is too large for a tool's result.
func readIfSmall(file *agcli.SavedFile) []byte {
	if file.Size > maxImage {
		return nil
	}
	content, err := os.ReadFile(file.Path)
	if err != nil { // Reading the resource will say so.
		return nil
	}
	return content
}

func isText(content []byte) bool { return strings.HasPrefix(http.DetectContentType(content), "text/") }

// sniffBinary returns the media type of a file result that is no text, and else "".
func sniffBinary(f *os.File) string {
	if !spill.IsResult(f.Name()) {
		return ""
	}
	start := make([]byte, 512)
	n, _ := f.ReadAt(start, 0) // A short file ends early, and the next read reports any other error.
	if isText(start[:n]) {
		return ""
	}
	return http.DetectContentType(start[:n])
}
