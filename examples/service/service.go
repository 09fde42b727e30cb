package main

import (
	"context"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite"

	"github.com/agcli-go/agcli/contrib/jobs"
)

const schema = `CREATE TABLE IF NOT EXISTS notes (name text PRIMARY KEY, body text NOT NULL, words integer)`

// A service is what the API and the workers share.
type service struct {
	db      *sql.DB
	river   *river.Client[*sql.Tx]
	clients hub
}

func open(ctx context.Context) (*service, error) {
	db, driver, err := connect(os.Getenv("SERVICE_DATABASE"))
	if err != nil {
		return nil, err
	}
	s := &service{db: db}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(s.count))
	river.AddWorker(workers, river.WorkFunc(s.announce))
	s.river, err = river.NewClient(driver, &river.Config{
		Workers:              workers,
		Queues:               map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 4}},
		MaxAttempts:          3,
		JobTimeout:           30 * time.Second,
		RescueStuckJobsAfter: time.Minute, // River would leave a killed worker's job for an hour
		SoftStopTimeout:      3 * time.Second,
	})
	if err == nil {
		err = jobs.Migrate(ctx, s.river)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *service) close() { _ = s.db.Close() }

func connect(source string) (*sql.DB, riverdriver.Driver[*sql.Tx], error) {
	if regexp.MustCompile(`://|(^|\s)(host|dbname|user|password|service)\s*=`).MatchString(source) {
		db, err := sql.Open("pgx", source)
		return db, riverdatabasesql.New(db), err
	}
	if source == "" {
		home, err := os.UserHomeDir() // and not the working folder, which an MCP host chooses
		if err != nil {
			return nil, nil, err
		}
		source = filepath.Join(home, "agcli-service.db")
	}
	source, err := filepath.Abs(source) // so that :memory: is a file too, and keeps its jobs
	if err != nil {
		return nil, nil, err
	}
	// With these settings and one connection each, many processes can share the file.
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(source)+"?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_txlock=immediate")
	if err != nil {
		return nil, nil, err
	}
	db.SetMaxOpenConns(1)
	return db, riversqlite.New(db), nil
}
