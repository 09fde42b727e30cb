package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/internal/environ"
)

// A clientFormat says where a client keeps its servers.
type clientFormat struct {
	file, section string
	variable      string // how it refers to the environment
}

func formatOf(client string) clientFormat {
	switch client {
	case "claude-code":
		return clientFormat{".mcp.json", "mcpServers", "${%s}"}
	case "cursor":
		return clientFormat{".cursor/mcp.json", "mcpServers", "${env:%s}"}
	case "vscode":
		return clientFormat{".vscode/mcp.json", "servers", "${env:%s}"}
	}
	return clientFormat{file: "~/.codex/config.toml", section: "mcp_servers"}
}

func configCommand(opts Options, ownBinary bool) *agcli.Command {
	return &agcli.Command{
		Usage:    "config <client:claude-code|codex|cursor|vscode> [--plain]",
		Summary:  "Print a client's entry for this server",
		Details:  "The entry starts the server with the flags given here, or with --http connects to it. No file is changed.",
		Examples: []string{"config claude-code", "config codex --plain"},
		Safety:   agcli.ReadOnly, Standalone: true,
		Params: map[string]agcli.Param{"plain": {Help: "Print only the text to put in the file"}},
		Handler: agcli.Func(func(ctx context.Context, c *agcli.Call) (any, error) {
			return config(ctx, c, opts, ownBinary)
		}),
	}
}

func config(ctx context.Context, c *agcli.Call, opts Options, ownBinary bool) (any, error) {
	client := c.String("client")
	format := formatOf(client)
	pins, err := pinsOf(ctx, c)
	if err != nil {
		return nil, err
	}
	var fields object
	if c.Has("http") {
		fields, err = httpEntry(c, client, opts, pins)
	} else {
		fields, err = stdioEntry(ctx, c, client, ownBinary, pins)
	}
	if err != nil {
		return nil, err
	}
	name := portableName(c.App.Name)
	var entry any
	var text bytes.Buffer
	if client == "codex" { // TOML, which reads JSON's strings and lists of them
		fmt.Fprintf(&text, "[%s.%s]\n", format.section, name)
		for key, value := range gjson.Parse(fields.String()).ForEach {
			fmt.Fprintf(&text, "%s = %s\n", key.Str, value.Raw)
		}
		entry = text.String()
	} else {
		doc := json.RawMessage(fmt.Sprintf("{%q:{%q:%s}}\n", format.section, name, fields))
		if err := json.Indent(&text, doc, "", "  "); err != nil {
			return nil, err
		}
		entry = doc
	}
	if c.Bool("plain") {
		streams, err := c.Hijack()
		if err == nil {
			_, err = io.Copy(streams.Stdout, &text)
		}
		return nil, err
	}
	return struct {
		File  string `json:"file"`
		Entry any    `json:"entry"`
	}{format.file, entry}, nil
}

func stdioEntry(ctx context.Context, c *agcli.Call, client string, ownBinary bool, pins []pin) (fields object, err error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if strings.Contains(filepath.ToSlash(path), "/go-build") {
		c.Warn("this binary is one of Go's temporary builds; install it, and print the entry from there")
	}
	args := []string{}
	if !ownBinary {
		words := strings.Fields(c.App.Name + " " + c.Op)
		args = words[1 : len(words)-1]
	}
	for _, p := range pins {
		values := []gjson.Result{p.value}
		if p.Repeated {
			values = p.value.Array()
		}
		for _, p.value = range values {
			if p.Secret || agcli.Redact("", p.text()) != p.text() {
				return nil, badFlag(p.Flags[0]+" holds a secret, which does not belong in an entry", "Leave it out, and give it to the server in its environment.")
			}
			args = append(args, p.Flags[0]+"="+p.text())
		}
	}
	if c.Has("max-tools") {
		args = append(args, "--max-tools="+c.String("max-tools"))
	}
	if client != "codex" {
		fields.add("type", `"stdio"`)
	}
	fields.add("command", encode(path))
	fields.add("args", encode(args))
	if client == "codex" { // it passes on only the variables that it is told to
		if names := variables(ctx, c.App); len(names) > 0 {
			fields.add("env_vars", encode(names))
		}
	}
	return fields, nil
}

// variables names those that the tools declare, and those with the app's prefix that
// are set now, which a handler may read by itself, as for the place of its data.
func variables(ctx context.Context, app *agcli.App) (names []string) {
	for _, op := range app.Catalog(ctx) {
		for _, in := range op.Inputs {
			if in.Env != "" && op.Only != agcli.CLI {
				names = append(names, in.Env)
			}
		}
	}
	prefix := environ.Name(app.Name) + "_"
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, prefix) && name != envName(app, "TOKEN") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func httpEntry(c *agcli.Call, client string, opts Options, pins []pin) (fields object, err error) {
	host, port, allowed, err := httpFlags(c)
	switch {
	case err != nil:
		return nil, err
	case len(pins) > 0 || c.Has("max-tools") || len(allowed) > 0:
		return nil, badFlag("an entry for HTTP only connects, so it can't carry the server's flags", "Give only --http and --no-auth here, and the rest where the server is started.")
	case port == "0":
		return nil, badFlag("a client can't connect to port 0", "Give --http the port that the server listens on.")
	}
	if client == "claude-code" || client == "vscode" {
		fields.add("type", `"http"`)
	}
	fields.add("url", encode(serverURL(host, port)))
	switch token := envName(c.App, "TOKEN"); {
	case c.Bool("no-auth"):
	case opts.Authenticate != nil:
		c.Warn("this server has its own authentication: add its credentials to the entry")
	case client == "codex":
		fields.add("bearer_token_env_var", encode(token))
	default:
		fields.add("headers", encode(map[string]string{"Authorization": "Bearer " + fmt.Sprintf(formatOf(client).variable, token)}))
	}
	return fields, nil
}
