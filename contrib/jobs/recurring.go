package jobs

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"github.com/agcli-go/agcli"
)

// A Recurring is a job that is enqueued on a schedule. River can't list its
// periodic jobs, so they are declared here and not in its Config.
type Recurring struct {
	// ID names it to callers. Required.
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
		if err := storable(reflect.TypeOf(r.Args)); err != nil {
			return err
		}
	}
	return nil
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
	LastRun     *summary   `json:"last_run,omitempty"`
}

func (s *session[TTx]) listRecurring(ctx context.Context, _ struct{}) (rows []recurringRow, err error) {
	now := s.call.Now()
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
		last, err := s.client.JobList(ctx, river.NewJobListParams().Kinds(row.Kind).First(1).
			Where("metadata ->> 'agcli_recurring' = @recurring", river.NamedArgs{"recurring": r.ID}).
			OrderBy(river.JobListOrderByID, river.SortOrderDesc))
		if err != nil {
			return nil, err
		}
		if len(last.Jobs) > 0 {
			row.LastRun = new(summaryOf(last.Jobs[0]))
		}
		rows = append(rows, row)
	}
	if len(rows) > 0 {
		s.call.Suggest(agcli.Action{Op: s.group + " recurring trigger", Rel: "trigger"})
	}
	return rows, nil
}

type triggerInput struct {
	ID string `help:"The recurring job's id"`
}

func (s *session[TTx]) trigger(ctx context.Context, in triggerInput) (receipt, error) {
	for _, r := range s.queue.Recurring {
		if r.ID == in.ID {
			return s.insert(ctx, r.Args, r.opts())
		}
	}
	s.call.Suggest(agcli.Action{Op: s.group + " recurring list", Rel: "list"})
	return receipt{}, &agcli.Error{
		Exit: agcli.ExitNotFound, Code: "RECURRING_NOT_FOUND", Message: fmt.Sprintf("there is no recurring job %q", in.ID),
		Fix: fmt.Sprintf("Use one of %q.", s.queue.recurringIDs(ctx, "")),
	}
}
