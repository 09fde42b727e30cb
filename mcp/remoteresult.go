package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/jsonw"
)

// outcomeOf returns a mounted tool's answer as a handler would.
func outcomeOf(ctx context.Context, c *agcli.Call, answer gjson.Result) (any, error) {
	rest, file, err := takeFiles(ctx, c, answer)
	switch {
	case err != nil:
		return nil, err
	case answer.Get("isError").Bool():
		return nil, toolError(rest)
	case file != nil:
		return file.asResult(rest), nil
	}
	return toolResult(rest), nil
}

// toolResult returns a tool's answer as a result that --select can reach into: its
// structured content, or the JSON in its only text, or that text, or else its blocks.
func toolResult(result gjson.Result) any {
	structured := result.Get("structuredContent")
	blocks := result.Get("content").Array()
	out := jsonw.Object()
	switch {
	case structured.Type != gjson.Null:
		blocks = slices.DeleteFunc(blocks, repeatsOf(structured))
		if len(blocks) == 0 {
			return json.RawMessage(structured.Raw)
		}
		if structured.IsObject() && !structured.Get("content").Exists() {
			for key, value := range structured.ForEach {
				out.Raw(key.Str, value.Raw)
			}
		} else {
			out.Raw("structured", structured.Raw)
		}
	case len(blocks) == 1 && blocks[0].Get("type").Str == "text":
		text := blocks[0].Get("text")
		if doc := gjson.Parse(text.Str); doc.Type == gjson.JSON && json.Valid([]byte(text.Str)) {
			return json.RawMessage(text.Str)
		}
		return struct {
			Text string `json:"text"`
		}{text.String()}
	}
	raws := make([]string, len(blocks))
	for i, block := range blocks {
		raws[i] = block.Raw
	}
	out.Raw("content", jsonw.Array(raws))
	return json.RawMessage(out.End('}'))
}

// repeatsOf returns a test for a block that only says again what structured says:
// all of it, a member, or an element of a member. Servers send such blocks for
// clients that predate structured content.
func repeatsOf(structured gjson.Result) func(block gjson.Result) bool {
	said := map[string]bool{canonicalJSON(structured.Raw): true}
	for _, value := range structured.ForEach {
		said[canonicalJSON(value.String())] = true
		for _, element := range value.Array() {
			said[canonicalJSON(element.String())] = true
		}
	}
	return func(block gjson.Result) bool {
		return block.Get("type").Str == "text" && said[canonicalJSON(block.Get("text").Str)]
	}
}

// canonicalJSON returns JSON without its spacing and order of keys, and other text as it is.
func canonicalJSON(text string) string {
	var value any
	d := json.NewDecoder(strings.NewReader(text))
	d.UseNumber()
	if !json.Valid([]byte(text)) || d.Decode(&value) != nil {
		return text
	}
	sorted, _, _ := jsonw.Marshal(value) // What was decoded can be encoded.
	return sorted
}

func toolError(result gjson.Result) error {
	e := &agcli.Error{Exit: agcli.ExitUpstream, Code: "TOOL_ERROR", Fix: "Remove the cause that the tool names, then call again."}
	var texts []string
	whole := result.Get("structuredContent").Type == gjson.Null // the message says everything
	for _, block := range result.Get("content").Array() {
		if block.Get("type").Str == "text" {
			texts = append(texts, block.Get("text").Str)
		} else {
			whole = false
		}
	}
	e.Message = cmp.Or(strings.Join(texts, "\n"), "the tool reported a failure")
	if !whole {
		e.Data = toolResult(result)
	}
	return e
}
