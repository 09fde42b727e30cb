// Command service is a small notes service, and the tool that an agent runs it
// with. "service serve" starts the HTTP API and the worker; the other commands
// call that API and manage the jobs, from a shell or over MCP.
//
// SERVICE_ADDRESS is where the API listens, by default 127.0.0.1:8347.
// SERVICE_DATABASE is a PostgreSQL connection string or the path of a SQLite file,
// by default agcli-service.db in the home folder.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"net"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/contrib/openapi"
	"github.com/agcli-go/agcli/mcp"
	"github.com/agcli-go/agcli/skill"
)

//go:embed openapi.yaml
var description []byte

func main() { newApp().Main() }

func newApp() *agcli.App {
	if isPostgres(databaseSource()) {
		return appOn(connectPostgres)
	}
	return appOn(connectSQLite)
}

func appOn[TTx any](connect connector[TTx]) *agcli.App {
	return &agcli.App{
		Name:    "service",
		Summary: "Keeps notes, counts their words and tells connected clients",
		Commands: []*agcli.Command{
			{
				Usage:   "serve",
				Summary: "Run the HTTP API and the worker until interrupted",
				Stream:  true,
				Only:    agcli.CLI,
				Handler: agcli.Func(connect.serve),
			},
			openapi.Command(&openapi.Options{
				Summary:     "Call the running service",
				Description: description,
				BaseURL:     "http://" + address(),
				Select:      func(op *openapi.Operation) bool { return op.ID != "listen" }, // it never ends
			}),
			newQueue(connect).Command(),
			mcp.Command(nil),
			skill.Command(nil),
		},
	}
}

// address is on loopback by default, because the API asks for no credentials.
func address() string { return cmp.Or(os.Getenv("SERVICE_ADDRESS"), "127.0.0.1:8347") }

func (connect connector[TTx]) serve(ctx context.Context, c *agcli.Call) (any, error) {
	listener, err := net.Listen("tcp", address())
	if err != nil {
		return nil, agcli.Errorf(agcli.ExitConflict, "%w", err).WithFix("Set SERVICE_ADDRESS to a free host:port.")
	}
	defer listener.Close()
	s, client, err := open(ctx, connect)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if _, err := s.db.ExecContext(ctx, schema); err != nil {
		return nil, err
	}

	group, ctx := errgroup.WithContext(ctx)
	server := &http.Server{Handler: s.routes(ctx), ReadHeaderTimeout: 10 * time.Second}
	queue := newQueue(connect)
	queue.Started = func() {
		group.Go(func() error { // If the event can't be sent, its error stops the service.
			return c.Event("listening", map[string]string{"address": listener.Addr().String()})
		})
	}
	group.Go(func() error { return queue.Work(ctx, client) })
	group.Go(func() error {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // a client that stalls is cut off
		return server.Close()
	})
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return map[string]bool{"stopped": true}, group.Wait()
}
