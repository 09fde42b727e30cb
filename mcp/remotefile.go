package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"os"
	"path"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/spill"
)

const (
	// maxRemoteFiles bounds the files that one answer makes. Further blocks stay as they are.
	maxRemoteFiles = 100
	// minRepeat is the length from which base64 can't be in other text by chance.
	minRepeat = 64
	// inFile stands in for a file's base64 where an answer has it a second time.
	inFile = "<saved as a file>"
)

// A remoteFile is the bytes of an image, a sound or an embedded resource.
type remoteFile struct {
	name, mediaType string
	content         []byte
	encoded         gjson.Result // the content as it came
}

// readFileBlock returns the file that a block holds, or nil if it holds none.
func readFileBlock(block gjson.Result) *remoteFile {
	var file remoteFile
	switch kind := block.Get("type").Str; kind {
	case "image", "audio":
		file = remoteFile{name: kind, mediaType: block.Get("mimeType").Str, encoded: block.Get("data")}
		if _, format, ok := strings.Cut(file.mediaType, "/"); ok { // Programs know a file by its extension.
			file.name += "." + strings.TrimSuffix(format, "+xml")
		}
	case "resource":
		resource := block.Get("resource")
		file = remoteFile{name: path.Base(resource.Get("uri").Str), mediaType: resource.Get("mimeType").Str, encoded: resource.Get("blob")}
	}
	content, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(file.encoded.Str, "=\r\n"))
	if err != nil || len(content) == 0 {
		return nil
	}
	file.content = content
	file.mediaType = cmp.Or(file.mediaType, "application/octet-stream")
	return &file
}

// takeFiles returns a tool's answer without the base64 of its files. The first file of
// a success is returned, to become the result. Each other is saved, and its block says where.
func takeFiles(ctx context.Context, c *agcli.Call, answer gjson.Result) (rest gjson.Result, first *remoteFile, err error) {
	var blocks, repeats []string
	taken := 0
	for _, block := range answer.Get("content").Array() {
		file := readFileBlock(block)
		if file == nil || taken == maxRemoteFiles {
			blocks = append(blocks, block.Raw)
			continue
		}
		taken++
		if len(file.encoded.Str) >= minRepeat {
			repeats = append(repeats, strings.Trim(file.encoded.Raw, `"`), inFile)
		}
		if first == nil && !answer.Get("isError").Bool() {
			first = file
			continue
		}
		saved, err := file.save(ctx, c)
		if err != nil {
			return rest, nil, agcli.Errorf(agcli.ExitFailure, "the tool ran, but its file can't be saved: %w", err)
		}
		blocks = append(blocks, saved)
	}
	if taken == 0 {
		return answer, nil, nil
	}
	doc, err := sjson.SetRaw(answer.Raw, "content", jsonw.Array(blocks))
	return gjson.Parse(strings.NewReplacer(repeats...).Replace(doc)), first, err
}

// save writes the file to the app's private folder, and returns the block that stands for it.
func (f *remoteFile) save(ctx context.Context, c *agcli.Call) (string, error) {
	out, err := spill.CreateResult(c.App.Name, f.name, c.Surface == agcli.MCP)
	if err != nil {
		return "", err
	}
	_, err = out.Write(f.content)
	if err := errors.Join(err, out.Close()); err != nil {
		_ = os.Remove(out.Name())
		return "", err
	}
	spill.Sweep(out.Name())
	sum := sha256.Sum256(f.content)
	saved := agcli.SavedFile{Name: f.name, MediaType: f.mediaType, Path: out.Name(), Size: int64(len(f.content)), SHA256: hex.EncodeToString(sum[:])}
	if served, ok := ctx.Value(toolCallKey{}).(*toolCall); ok {
		saved.URI = served.server.outputs.locate(agcli.Principal(ctx), saved.Path)
		served.attach(saved)
		saved.Path = ""
	}
	block, _, err := jsonw.Marshal(struct {
		Type string `json:"type"`
		agcli.SavedFile
	}{"file", saved})
	return block, err
}

// asResult returns the file as a command's result, with the rest of the tool's answer as its data.
func (f *remoteFile) asResult(rest gjson.Result) agcli.File {
	file := agcli.File{Name: f.name, MediaType: f.mediaType, Content: bytes.NewReader(f.content)}
	if rest.Get("content.0").Exists() || rest.Get("structuredContent").Type != gjson.Null {
		file.Data = toolResult(rest)
	}
	return file
}
