package plain_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/batch"
	"github.com/agcli-go/agcli/format/plain"
	"github.com/agcli-go/agcli/format/text"
)

type image struct {
	Repo string `json:"repo"`
	Tag  string `json:"tag"`
}

func newApp() *agcli.App {
	result := agcli.Func(func(_ context.Context, c *agcli.Call) (any, error) { return json.RawMessage(c.String("json")), nil })
	rows := agcli.Func(func(_ context.Context, c *agcli.Call) (any, error) {
		var rows []json.RawMessage
		err := json.Unmarshal([]byte(c.String("json")), &rows)
		return rows, err
	})
	pages := agcli.Func(func(_ context.Context, c *agcli.Call) (any, error) {
		last, _ := strconv.Atoi(c.Cursor)
		var page agcli.Page[int]
		for n := last + 1; n <= last+10; n++ {
			page.Items = append(page.Items, n)
		}
		if last+10 < 10_000 {
			page.Next = strconv.Itoa(last + 10)
		}
		return page, nil
	})
	work := agcli.Func(func(_ context.Context, c *agcli.Call) (any, error) {
		c.Warn("careful")
		return "last", errors.Join(c.Log("info", "working"), c.Event("found", "first"))
	})
	each := agcli.Func(func(ctx context.Context, c *agcli.Call) (any, error) {
		return batch.Run(ctx, c, "word", c.Strings("word"), func(_ context.Context, word string) (int, error) { return len(word), nil }, nil)
	})
	reference := agcli.TextOf(func(i image) string { return i.Repo + ":" + i.Tag })
	return &agcli.App{
		Name: "app", Formats: []agcli.Format{plain.Format(), text.Format()}, DefaultFormat: "plain", Getenv: func(string) string { return "" },
		Commands: []*agcli.Command{
			{Usage: "get <json>", Handler: result, Next: []agcli.Action{{Op: "pages"}}},
			{Usage: "list <json>", Safety: agcli.ReadOnly, Paged: true, Handler: rows},
			{Usage: "names <json>", Safety: agcli.ReadOnly, Paged: true, Handler: rows, Output: &agcli.Output{Fields: "name"}},
			{Usage: "pages", Safety: agcli.ReadOnly, Paged: true, Handler: pages},
			{Usage: "image <json>", Handler: result, Output: &agcli.Output{Text: reference}},
			{Usage: "images <json>", Safety: agcli.ReadOnly, Paged: true, Handler: rows, Output: &agcli.Output{Text: reference, Fields: "tag"}},
			{Usage: "each <word>...", Handler: each},
			{Usage: "work", Stream: true, Handler: work},
		},
	}
}

func run(line string) (stdout, stderr string, exit agcli.ExitCode) {
	var out, errs strings.Builder
	exit = newApp().Run(context.Background(), strings.Fields(line), agcli.IO{Stdout: &out, Stderr: &errs})
	return out.String(), errs.String(), exit
}

func TestValues(t *testing.T) {
	for _, tc := range []struct{ line, out, notice string }{
		{line: `get null`},
		{line: `list []`},
		{line: `list [] --select name`},
		{line: `get 12345678901234567890.50`, out: "12345678901234567890.50\n"},
		{line: `get "two\nlines\n"`, out: "two\nlines\n"},
		{line: `get {"a":"x","b":{"c":null,"d":[1]}}`, out: "x\n\n[1]\n"},
		{line: `get {"a":1,"tags":["x","y"]} --select tags`, out: "x\ny\n"},
		{line: `list [{"a":1,"b":"x"},{"b":"y"}]`, out: "1\tx\n\ty\n"},
		{line: `list [{"a":null,"b":"x"}]`, out: "\tx\n"},
		{line: `list [{"o":null},{"o":{"n":"x"}}]`, out: "\nx\n"},
		{line: `list ["a\nb","c\td"]`, out: `"a\nb"` + "\nc\td\n", notice: "JSON strings: 1"},
		{line: `list [{"a":"c\td","b":1}]`, out: `"c\td"` + "\t1\n", notice: "JSON strings: 1"},
		{line: `list [1,2,3] --limit 2`, out: "1\n2\n", notice: "--cursor="},
		{line: `list [1,2,3] --count`, out: "3\n"},
		{line: `list [1,2,3] --select total`, out: "3\n"},
		{line: `list [{"k":"a"},{"k":"b"},{"k":"b"}] --count-by k`, out: "b\t2\na\t1\n"},
		{line: `names [{"name":"a","n":2},{"name":"b","n":1}] --sort n --where n>0`, out: "b\na\n"},
		{line: `image {"repo":"r","tag":"t"}`, out: "r:t\n"},
		{line: `image {"repo":"r","tag":"t"} --format text`, out: "r:t\n"},
		{line: `image {"repo":"r","tag":"t"} --select tag`, out: "t\n"},
		{line: `images [{"repo":"r","tag":"t"},{"repo":"r","tag":"u\nv"}]`, out: "r:t\n" + `"r:u\nv"` + "\n", notice: "JSON strings: 1"},
		{line: `each a bb`, out: "a\ttrue\t1\nbb\ttrue\t2\n"},
		{line: `work`, out: "last\n", notice: "info: working\nfound: first\nwarning: careful\n"},
	} {
		out, notices, exit := run(tc.line)
		assert.Zero(t, exit, tc.line)
		assert.Equal(t, tc.out, out, tc.line)
		assert.Contains(t, notices, tc.notice, tc.line)
		assert.Equal(t, tc.notice == "", notices == "", "%s: %s", tc.line, notices)
	}
}

func TestAListIsWhole(t *testing.T) {
	var want strings.Builder
	for n := range 10_000 {
		fmt.Fprintln(&want, n+1)
	}
	out, notices, _ := run("pages")
	assert.True(t, out == want.String(), "got %d bytes", len(out))
	assert.Empty(t, notices)
}

func TestAFailureWritesNoValues(t *testing.T) {
	for line, code := range map[string]string{
		`get`:                       "MISSING_ARG",
		`list nonsense`:             "FAILED",
		`get {"a":1} --select b`:    "INVALID_FLAG",
		`images [{"tag":"t"},true]`: "SERIALIZATION_FAILED",
	} {
		out, notices, exit := run(line)
		assert.NotZero(t, exit, line)
		assert.Empty(t, out, line)
		assert.Contains(t, notices, code, line)
	}
}

func Example() {
	images := func(context.Context, *agcli.Call, struct{}) ([]image, error) {
		return []image{{"web", "v1"}, {"web", "v2"}}, nil
	}
	app := &agcli.App{
		Name:    "registry",
		Formats: []agcli.Format{plain.Format()},
		Commands: []*agcli.Command{{
			Usage: "ls", Safety: agcli.ReadOnly, Paged: true, Handler: agcli.Typed(images),
			Output: &agcli.Output{Text: agcli.TextOf(func(i image) string { return i.Repo + ":" + i.Tag })},
		}},
	}
	app.Run(context.Background(), []string{"ls", "--format", "plain"}, agcli.IO{Stdout: os.Stdout})
	// Output:
	// web:v1
	// web:v2
}
