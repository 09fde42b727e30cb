package jobs

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/agcli-go/agcli"
)

// A Recurring is a job that is enqueued on a schedule. River can't list its
// periodic jobs, so they are declared here and not in its Config.
type Recurring struct {
	// ID names it to callers and to River, which takes 2 to 127 bytes of ASCII letters,
	// digits and _, and after the first also any of -[]<>/.·:+. Required.
	ID string
	// Summary says in one line what it does. Optional.
	Summary string
	// Schedule is a [river.PeriodicInterval], a cron schedule or the like. Required.
	Schedule river.PeriodicSchedule
	// Args are the arguments of every run. Required.
	Args river.JobArgs
	// RunOnStart adds a run whenever a worker becomes River's leader. An interval
	// starts anew at that moment, so a long one needs it.
	RunOnStart bool
}

func (r Recurring) opts() *river.InsertOpts {
	return &river.InsertOpts{Metadata: marks{Recurring: r.ID}.json()}
}

func (r Recurring) periodicJob() *river.PeriodicJob {
	construct := func() (river.JobArgs, *river.InsertOpts) { return r.Args, r.opts() }
	return river.NewPeriodicJob(r.Schedule, construct, &river.PeriodicJobOpts{ID: r.ID, RunOnStart: r.RunOnStart})
}

func (q *Queue[TTx]) checkRecurring() error {
	for i, r := range q.Recurring {
		if r.ID == "" || r.Schedule == nil || r.Args == nil {
			return agcli.BadDefinition("the recurring job %q needs an ID, a Schedule and Args", r.ID)
		}
		if slices.ContainsFunc(q.Recurring[:i], func(other Recurring) bool { return other.ID == r.ID }) {
			return agcli.BadDefinition("two recurring jobs have the ID %q", r.ID)
		}
		if err := r.check(); err != nil {
			return err
		}
	}
	return nil
}

// check refuses what would stop a worker, or what River would only log at each run.
func (r Recurring) check() error {
	now := time.Now()
	if next := r.Schedule.Next(now); !next.IsZero() && !next.After(now) { // To River, the zero time is never.
		return agcli.BadDefinition("the schedule of the recurring job %q does not move forward, so River would enqueue it without pause", r.ID)
	}
	return cmp.Or(checkRecurringID(r.ID), storable(reflect.TypeOf(r.Args)), checkInsertable(r.Args))
}

func (q *Queue[TTx]) recurringIDs(_ context.Context, prefix string) (ids []string) {
	for _, r := range q.Recurring {
		if strings.HasPrefix(r.ID, prefix) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

func (q *Queue[TTx]) recurringCommands(context.Context) ([]*agcli.Command, error) {
	return []*agcli.Command{{
		Usage:   "list",
		Summary: "List the recurring jobs, each with its last run",
		Safety:  agcli.ReadOnly,
		Paged:   true,
		Output:  &agcli.Output{Key: "id"},
		Handler: handler(q, 2, (*session[TTx]).listRecurring),
	}, {
		Usage:   "trigger <id>",
		Summary: "Run a recurring job now, beside its schedule",
		Params:  map[string]agcli.Param{"id": {Complete: q.recurringIDs}},
		Safety:  agcli.Confirm,
		Handler: handler(q, 2, (*session[TTx]).trigger),
	}}, q.checkRecurring()
}

type recurringRow struct {
	ID          string     `json:"id"`
	Kind        string     `json:"kind"`
	Description string     `json:"description,omitempty"`
	Every       string     `json:"every,omitempty" help:"The interval, if the schedule is one"`
	NextRun     *time.Time `json:"next_run,omitempty" help:"The next time, if the schedule follows the calendar"`
	LastRun     *summary   `json:"last_run,omitempty" help:"The newest run that River still keeps; without one, the job may have run all the same"`
}

func (s *session[TTx]) listRecurring(ctx context.Context, _ struct{}) (rows []recurringRow, err error) {
	now := s.call.Now()
	var unrecorded, doubtful []string
	for _, r := range s.queue.Recurring {
		row := recurringRow{ID: r.ID, Kind: r.Args.Kind(), Description: r.Summary}
		// When an interval next elapses is known only to the leader.
		next := r.Schedule.Next(now)
		switch moves := func(d time.Duration) bool { return r.Schedule.Next(now.Add(d)).Equal(next.Add(d)) }; {
		case !next.After(now) || !next.Before(now.AddDate(1000, 0, 0)): // such as river.NeverSchedule
		case moves(time.Second) && moves(2*time.Second):
			row.Every = r.Schedule.Next(next).Sub(next).String()
		default:
			row.NextRun = stamp(&next)
		}
		last, err := s.lastRun(ctx, r)
		if err != nil {
			return nil, err
		}
		if last == nil {
			unrecorded = append(unrecorded, r.ID)
		} else {
			row.LastRun = new(summaryOf(last))
			if r.mayHaveRunSince(last, now) {
				doubtful = append(doubtful, r.ID)
			}
		}
		rows = append(rows, row)
	}
	if len(unrecorded) > 0 {
		s.call.Warn("whether %q ever ran is unknown: no run is on record, but River deletes a completed one, by default after a day", unrecorded)
	}
	if len(doubtful) > 0 {
		s.call.Warn("%q may have run since the failure in last_run: River deletes completed runs, by default sooner than discarded ones", doubtful)
	}
	if len(rows) > 0 {
		s.call.Suggest(agcli.Action{Op: s.group + " recurring trigger", Rel: "trigger"})
	}
	return rows, nil
}

// lastRun returns the newest run that River has not deleted, or nil.
func (s *session[TTx]) lastRun(ctx context.Context, r Recurring) (*rivertype.JobRow, error) {
	found, err := s.client.JobList(ctx, river.NewJobListParams().Kinds(namesOf(r.Args)...).First(1).
		Where("metadata ->> 'agcli_recurring' = @recurring", river.NamedArgs{"recurring": r.ID}).
		OrderBy(river.JobListOrderByID, river.SortOrderDesc))
	if err != nil || len(found.Jobs) == 0 {
		return nil, err
	}
	return found.Jobs[0], nil
}

// completedRetention is how long River keeps a completed job, unless its Config says otherwise.
const completedRetention = 24 * time.Hour

// mayHaveRunSince reports whether a failed run may have outlasted later ones that
// completed: another was due since, or one that was triggered would be gone by now.
func (r Recurring) mayHaveRunSince(last *rivertype.JobRow, now time.Time) bool {
	if !failed(last) {
		return false
	}
	due := r.Schedule.Next(last.CreatedAt)
	return !due.IsZero() && due.Before(now) || now.Sub(last.CreatedAt) > completedRetention
}

type triggerInput struct {
	ID string `help:"The recurring job's id"`
}

func (s *session[TTx]) trigger(ctx context.Context, in triggerInput) (receipt, error) {
	for _, r := range s.queue.Recurring {
		if r.ID != in.ID {
			continue
		}
		inserted, err := s.insert(ctx, r.Args, r.opts())
		if err != nil {
			return receipt{}, err
		}
		return s.acknowledge(inserted), nil
	}
	s.call.Suggest(agcli.Action{Op: s.group + " recurring list", Rel: "list"})
	return receipt{}, &agcli.Error{
		Exit: agcli.ExitNotFound, Code: "RECURRING_NOT_FOUND", Message: fmt.Sprintf("there is no recurring job %q", in.ID),
		Fix: fmt.Sprintf("Use one of %q.", s.queue.recurringIDs(ctx, "")),
	}
}
