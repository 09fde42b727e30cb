package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/mcp"
)

func newApp() *agcli.App {
	return &agcli.App{Name: "hello", Summary: "Greets people", Commands: []*agcli.Command{{
		Usage: "greet <name>", Summary: "Greet someone", Safety: agcli.ReadOnly,
		Handler: agcli.Func(func(ctx context.Context, c *agcli.Call) (any, error) {
			return map[string]string{"hello": c.String("name"), "from": agcli.Principal(ctx)}, nil
		}),
	}, {
		Usage: "git [args]", Summary: "Run git", Handler: agcli.Exec("git"),
	}}}
}

func ExampleCommand() {
	app := newApp()
	app.Commands = append(app.Commands, mcp.Command(nil))

	request := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"greet","arguments":{"name":"Ada"}}}`
	var answer strings.Builder
	app.Run(context.Background(), []string{"mcp"}, agcli.IO{Stdin: strings.NewReader(request), Stdout: &answer})
	fmt.Println(gjson.Get(answer.String(), "result.structuredContent.result.hello"))
	// Output: Ada
}

func ExampleOptions() {
	app := newApp()
	app.Commands = append(app.Commands, mcp.Command(&mcp.Options{
		Tools: func(op agcli.Operation) bool { return op.Safety != agcli.Dangerous },
		Raw:   []string{"git"},
	}))

	request := `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	var answer strings.Builder
	app.Run(context.Background(), []string{"mcp"}, agcli.IO{Stdin: strings.NewReader(request), Stdout: &answer})
	fmt.Println(gjson.Get(answer.String(), "result.tools.#.name"))
	// Output: ["git","greet"]
}

// This is the whole main function of a second binary.
func ExampleMain() {
	mcp.Main(newApp(), nil)
}

func ExampleHandler() {
	ctx, users := context.Background(), map[string]string{"Bearer key-of-ada": "ada"}
	handler, err := mcp.Handler(ctx, newApp(), &mcp.Options{
		Hosts: []string{"tools.example.com"},
		Authenticate: func(r *http.Request) (string, error) {
			if name, ok := users[r.Header.Get("Authorization")]; ok {
				return name, nil
			}
			return "", errors.New("unknown key")
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/mcp", handler)

	request := httptest.NewRequest("POST", "https://tools.example.com/mcp",
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"greet","arguments":{"name":"Bob"}}}`))
	request.Header = http.Header{"Authorization": {"Bearer key-of-ada"}, "Content-Type": {"application/json"}}
	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, request)
	fmt.Println(gjson.Get(answer.Body.String(), "result.structuredContent.result"))
	// Output: {"from":"ada","hello":"Bob"}
}

func ExampleMount() {
	app := &agcli.App{Name: "tools", Summary: "Reaches the team's servers", Commands: []*agcli.Command{
		mcp.Mount(mcp.Remote{
			Name: "demo", Summary: "The reference server's tools",
			Command: []string{"mcp-server-everything", "stdio"},
		}),
		mcp.Mount(mcp.Remote{
			Name: "tracker", Summary: "The team's tracker",
			URL:    "https://tracker.example.com/mcp",
			Header: map[string]string{"Authorization": "Bearer " + os.Getenv("TRACKER_TOKEN")},
		}),
	}}

	// Neither server is contacted until its group is used.
	var help strings.Builder
	app.Run(context.Background(), nil, agcli.IO{Stdout: &help})
	fmt.Println(gjson.Get(help.String(), "result.commands.#.usage"))
	// Output: ["tools demo <command>","tools tracker <command>"]
}

func ExampleOAuth() {
	// A real one checks the token's signature, expiry and audience, and returns its subject.
	checkToken := func(*http.Request) (string, error) { return "", nil }
	handler, err := mcp.Handler(context.Background(), newApp(), &mcp.Options{
		Authenticate: checkToken,
		OAuth: &mcp.OAuth{
			Resource: "https://tools.example.com/mcp",
			Issuers:  []string{"https://login.example.com"},
			Scopes:   []string{"tools"},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/mcp", handler)
	mux.Handle("/.well-known/oauth-protected-resource/mcp", handler)

	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, httptest.NewRequest("POST", "https://tools.example.com/mcp", nil))
	fmt.Println(answer.Code, answer.Header().Get("WWW-Authenticate"))
	// Output: 401 Bearer resource_metadata="https://tools.example.com/.well-known/oauth-protected-resource/mcp", scope="tools"
}
