package jobs_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/contrib/jobs"
)

// This file is the application that the tests drive, in process and as processes.

// A step notes each of its runs in a file of its name.
type step struct {
	Name     string        `json:"name"`
	Hold     bool          `json:"hold" help:"Go on until the file <name>.go exists"`
	Failures int           `json:"failures" help:"How many attempts fail"`
	Attempts int           `json:"attempts" default:"1"`
	Delay    time.Duration `json:"delay"`
	Unique   bool          `json:"unique"`
}

func (step) Kind() string { return "step" }

func (s step) InsertOpts() river.InsertOpts {
	opts := river.InsertOpts{MaxAttempts: s.Attempts, UniqueOpts: river.UniqueOpts{ByArgs: s.Unique}}
	if s.Delay > 0 {
		opts.ScheduledAt = time.Now().Add(s.Delay)
	}
	return opts
}

// A login has a secret of every sort, and its worker repeats them all.
type login struct {
	User      string            `json:"user"`
	Password  string            `json:"password"`
	APIKey    string            // without a JSON name
	PIN       int               `json:"pin" secret:"true"`
	PageToken string            `json:"page_token" secret:"false"`
	Mirror    string            `json:"mirror"`
	Headers   map[string]string `json:"headers"`
	Hops      []hop             `json:"hops"`
}

type hop struct {
	Host string `json:"host"`
	Code string `json:"code" secret:"true"`
}

func (login) Kind() string                 { return "login" }
func (login) KindAliases() []string        { return []string{"signin"} }
func (login) InsertOpts() river.InsertOpts { return river.InsertOpts{MaxAttempts: 1} }

// A setup says where the application keeps its state.
type setup struct {
	Dir      string
	Postgres string // a connection string, or "" for SQLite
	Schema   string
	// Unmigrated skips the migrations.
	Unmigrated bool
	// Follower keeps a worker from becoming leader, and so from having recurring jobs.
	Follower bool
}

func (s setup) app() *agcli.App {
	if s.Postgres != "" {
		return newApp(newQueue(s, s.postgres))
	}
	return newApp(newQueue(s, s.sqlite))
}

func (s setup) sqlite(context.Context) (riverdriver.Driver[*sql.Tx], func(), error) {
	db, err := sql.Open("sqlite", filepath.Join(s.Dir, "jobs.db")+"?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_txlock=immediate")
	if err != nil {
		return nil, nil, err
	}
	db.SetMaxOpenConns(1)
	return riversqlite.New(db), func() { _ = db.Close() }, nil
}

func (s setup) postgres(ctx context.Context) (riverdriver.Driver[pgx.Tx], func(), error) {
	pool, err := pgxpool.New(ctx, s.Postgres)
	if err != nil {
		return nil, nil, err
	}
	return riverpgxv5.New(pool), pool.Close, nil
}

func newQueue[TTx any](s setup, connect func(context.Context) (riverdriver.Driver[TTx], func(), error)) *jobs.Queue[TTx] {
	q := &jobs.Queue[TTx]{
		Open: func(ctx context.Context, _ *agcli.Call) (*river.Client[TTx], func(), error) {
			driver, release, err := connect(ctx)
			if err != nil {
				return nil, nil, err
			}
			client, err := river.NewClient(driver, s.config())
			if err == nil && !s.Unmigrated {
				err = jobs.Migrate(ctx, client)
			}
			if err != nil {
				release()
			}
			return client, release, err
		},
		Kinds: []jobs.Kind{
			jobs.Enqueue[step](agcli.Command{Usage: "step <name>", Summary: "Take a step", Examples: []string{"step -- one"}}),
			jobs.Enqueue[login](agcli.Command{Summary: "Log in"}),
		},
		Dashboard: func(id int64) string { return fmt.Sprintf("https://river.example/jobs/%d", id) },
	}
	if !s.Follower {
		q.Recurring = []jobs.Recurring{
			{ID: "hourly", Summary: "Step on the hour", Schedule: onTheHour{}, Args: login{User: "clock"}},
			{ID: "daily", Schedule: river.PeriodicInterval(24 * time.Hour), Args: step{Name: "daily"}},
			{ID: "manual", Schedule: river.NeverSchedule(), Args: step{Name: "manual"}},
		}
	}
	return q
}

// onTheHour is a calendar schedule whose next time is far off.
type onTheHour struct{}

func (onTheHour) Next(time.Time) time.Time { return time.Date(2999, 1, 1, 5, 0, 0, 0, time.UTC) }

func newApp[TTx any](q *jobs.Queue[TTx]) *agcli.App {
	work := func(ctx context.Context, c *agcli.Call) (any, error) {
		client, release, err := q.Open(ctx, c)
		if err != nil {
			return nil, err
		}
		defer release()
		if c.Bool("tick") {
			q.Recurring = append(q.Recurring, jobs.Recurring{ID: "tick", Schedule: river.PeriodicInterval(time.Second), Args: step{Name: "tick"}, RunOnStart: true})
		}
		return nil, q.Work(ctx, client)
	}
	return &agcli.App{Name: "app", Summary: "Works jobs", Commands: []*agcli.Command{
		q.Command(),
		{Usage: "work [--tick]", Summary: "Work jobs", Handler: agcli.Func(work)},
	}}
}

func (s setup) config() *river.Config {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(s.takeStep))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[login]) error {
		if err := s.note("login", fmt.Sprint(job.Args)); err != nil {
			return err
		}
		_, mirror, _ := strings.Cut(job.Args.Mirror, "bob:")
		mirror, _, _ = strings.Cut(mirror, "@")
		return errors.Join(river.RecordOutput(ctx, []any{job.Args, mirror}), fmt.Errorf("refused %v, %q and %s", job.Args, job.Args.Password, mirror))
	}))
	return &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 4}},
		Schema: s.Schema, LeaderElectionDisabled: s.Follower,
		FetchCooldown: 10 * time.Millisecond, FetchPollInterval: 100 * time.Millisecond,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})), TestOnly: true,
	}
}

func (s setup) takeStep(ctx context.Context, job *river.Job[step]) error {
	if err := s.note(job.Args.Name, fmt.Sprint(os.Getpid())); err != nil {
		return err
	}
	for job.Args.Hold && job.Attempt == 1 {
		if _, err := os.Stat(filepath.Join(s.Dir, job.Args.Name+".go")); err == nil {
			break
		}
		if errors.Is(ctx.Err(), context.Canceled) { // it outlasts a deadline, as a hung worker would
			return ctx.Err()
		}
		time.Sleep(5 * time.Millisecond)
	}
	if job.Attempt <= job.Args.Failures {
		return fmt.Errorf("tripped on attempt %d", job.Attempt)
	}
	return river.RecordOutput(ctx, map[string]any{"took": job.Args.Name, "big": int64(9007199254740993)})
}

func (s setup) note(name, line string) error {
	f, err := os.OpenFile(filepath.Join(s.Dir, name+".runs"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(f, line)
	return errors.Join(err, f.Close())
}
