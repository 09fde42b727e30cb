package main

import (
	"context"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"regexp"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite"

	"github.com/agcli-go/agcli"
)

// A database is one set of connections, as the notes use it and as River does.
// TTx is the transaction type of River's driver.
type database[TTx any] struct {
	db     *sql.DB
	driver riverdriver.Driver[TTx]
	close  func()
}

// A connector opens the database that source names.
type connector[TTx any] func(ctx context.Context, source string) (*database[TTx], error)

func databaseSource() string { return os.Getenv("SERVICE_DATABASE") }

func isPostgres(source string) bool {
	return regexp.MustCompile(`://|(^|\s)(host|dbname|user|password|service)\s*=`).MatchString(source)
}

func connectPostgres(ctx context.Context, source string) (*database[pgx.Tx], error) {
	pool, err := pgxpool.New(ctx, source)
	if err != nil { // It would quote the connection string, and with it the password.
		return nil, &agcli.Error{
			Exit: agcli.ExitUpstream, Code: "DATABASE_ERROR", Message: "the database's connection string can't be used",
			Fix: "Correct SERVICE_DATABASE, or the files that it names.",
		}
	}
	db := stdlib.OpenDBFromPool(pool)
	return &database[pgx.Tx]{db, riverpgxv5.New(pool), func() {
		_ = db.Close()
		pool.Close()
	}}, nil
}

func connectSQLite(_ context.Context, source string) (*database[*sql.Tx], error) {
	if source == "" {
		home, err := os.UserHomeDir() // and not the working folder, which an MCP host chooses
		if err != nil {
			return nil, err
		}
		source = filepath.Join(home, "agcli-service.db")
	}
	source, err := filepath.Abs(source) // so that :memory: is a file too, and keeps its jobs
	if err != nil {
		return nil, err
	}
	// With these settings and one connection each, many processes can share the file.
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(source)+"?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return &database[*sql.Tx]{db, riversqlite.New(db), func() { _ = db.Close() }}, nil
}
