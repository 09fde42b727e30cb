package mcp

import (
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
	"github.com/agcli-go/agcli/internal/cmdline"
	"github.com/agcli-go/agcli/internal/environ"
	"github.com/agcli-go/agcli/internal/jsonw"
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
			return printConfig(ctx, c, opts, ownBinary)
		}),
	}
}

// A serverEntry is what a client's file says of one server. It has either a Command or a URL.
type serverEntry struct {
	Type string `json:"type,omitempty"`

	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitzero"`
	EnvVars []string `json:"env_vars,omitempty"`

	URL               string            `json:"url,omitempty"`
	BearerTokenEnvVar string            `json:"bearer_token_env_var,omitempty"`
	Headers           map[string]string `json:"headers,omitempty"`
}

// printConfig is the handler of the command "config".
func printConfig(ctx context.Context, c *agcli.Call, opts Options, ownBinary bool) (any, error) {
	client := c.String("client")
	format := formatOf(client)
	pins, err := pinsOf(ctx, c)
	if err != nil {
		return nil, err
	}
	var entry *serverEntry
	if c.Has("http") {
		entry, err = httpEntry(c, client, opts, pins)
	} else {
		entry, err = stdioEntry(ctx, c, client, ownBinary, pins)
	}
	if err != nil {
		return nil, err
	}
	render := entry.asJSON
	if client == "codex" {
		render = entry.asTOML
	}
	text, err := render(format.section, portableName(c.App.Name))
	if err != nil {
		return nil, err
	}
	if c.Bool("plain") {
		streams, err := c.Hijack()
		if err == nil {
			_, err = io.WriteString(streams.Stdout, text)
		}
		return nil, err
	}
	var shown any = json.RawMessage(text)
	if client == "codex" {
		shown = text
	}
	return struct {
		File  string `json:"file"`
		Entry any    `json:"entry"`
	}{format.file, shown}, nil
}

// asJSON returns a JSON file that has the entry under a name in a section.
func (e *serverEntry) asJSON(section, name string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(map[string]map[string]*serverEntry{section: {name: e}})
	return jsonw.Escape(text.String()), err
}

// asTOML returns the entry as a TOML table. The entry must have no Headers, since
// TOML reads JSON's strings and lists of them, but not its objects.
func (e *serverEntry) asTOML(section, name string) (string, error) {
	doc, _, err := jsonw.Marshal(e)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "[%s.%s]\n", section, name)
	for key, value := range gjson.Parse(doc).ForEach {
		fmt.Fprintf(&text, "%s = %s\n", key.Str, value.Raw)
	}
	return text.String(), nil
}

// stdioEntry returns the entry that starts this program as a server, with the flags of the call.
func stdioEntry(ctx context.Context, c *agcli.Call, client string, ownBinary bool, pins []pin) (*serverEntry, error) {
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
		for _, value := range values {
			text := pin{Input: p.Input, value: value}.text()
			if p.Secret || agcli.Redact("", text) != text {
				return nil, badFlag(p.Flags[0]+" holds a secret, which does not belong in an entry", "Leave it out, and give it to the server in its environment.")
			}
			if value.Type == gjson.String {
				text = cmdline.Escape(text, p.Split, p.File)
			}
			args = append(args, p.Flags[0]+"="+text)
		}
	}
	if c.Has("max-tools") {
		args = append(args, "--max-tools="+c.String("max-tools"))
	}
	entry := &serverEntry{Command: path, Args: args}
	if client == "codex" { // It passes on only the variables that it is told to.
		entry.EnvVars = forwardedVariables(ctx, c.App)
	} else {
		entry.Type = "stdio"
	}
	return entry, nil
}

// forwardedVariables names the variables that the tools declare, and those with the app's prefix that
// are set now, which a handler may read by itself, as for the place of its data.
func forwardedVariables(ctx context.Context, app *agcli.App) (names []string) {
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

// httpEntry returns the entry that connects to a running server.
func httpEntry(c *agcli.Call, client string, opts Options, pins []pin) (*serverEntry, error) {
	host, port, allowed, err := httpFlags(c)
	switch {
	case err != nil:
		return nil, err
	case len(pins) > 0 || c.Has("max-tools") || len(allowed) > 0:
		return nil, badFlag("an entry for HTTP only connects, so it can't carry the server's flags", "Give only --http and --no-auth here, and the rest where the server is started.")
	case port == "0":
		return nil, badFlag("a client can't connect to port 0", "Give --http the port that the server listens on.")
	}
	entry := &serverEntry{URL: serverURL(host, port)}
	if client == "claude-code" || client == "vscode" {
		entry.Type = "http"
	}
	token := envName(c.App, "TOKEN")
	switch {
	case c.Bool("no-auth"):
	case opts.Authenticate != nil:
		c.Warn("this server has its own authentication: add its credentials to the entry")
	case client == "codex":
		entry.BearerTokenEnvVar = token
	default:
		entry.Headers = map[string]string{"Authorization": "Bearer " + fmt.Sprintf(formatOf(client).variable, token)}
	}
	return entry, nil
}
