package main

import (
	"context"
	"database/sql"
	"time"

	"github.com/riverqueue/river"

	"github.com/agcli-go/agcli/contrib/jobs"
)

const schema = `CREATE TABLE IF NOT EXISTS notes (name text PRIMARY KEY, body text NOT NULL, words integer)`

// A service is what the API and the workers share.
type service struct {
	db      *sql.DB
	clients hub
	close   func()
}

func open[TTx any](ctx context.Context, connect connector[TTx]) (*service, *river.Client[TTx], error) {
	d, err := connect(ctx, databaseSource())
	if err != nil {
		return nil, nil, err
	}
	s := &service{db: d.db, close: d.close}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(s.count))
	river.AddWorker(workers, river.WorkFunc(s.announce))
	client, err := river.NewClient(d.driver, &river.Config{
		Workers:              workers,
		Queues:               map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 4}},
		MaxAttempts:          3,
		JobTimeout:           30 * time.Second,
		RescueStuckJobsAfter: time.Minute, // River would leave a killed worker's job for an hour
		SoftStopTimeout:      3 * time.Second,
	})
	if err == nil {
		err = jobs.Migrate(ctx, client)
	}
	if err != nil {
		s.close()
		return nil, nil, err
	}
	return s, client, nil
}
