package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/agcli-go/agcli"
)

const (
	// settleEvery is how often a worker looks for continuations whose parent has ended.
	settleEvery = 500 * time.Millisecond
	// settleBatch is how many of them are read at once.
	settleBatch = 100
)

// Work takes the place of client.Start in a worker process. Beside working jobs
// it enqueues the recurring ones, and releases or cancels each continuation
// whose parent has ended. It returns when the client has stopped, which ending
// ctx brings about as it does for Start. That is no error, even if ctx ends
// before the client has started.
//
// Any number of processes may work at once. A client that can't do the work is a
// definition error: one without Queues or Workers, or, if there are recurring
// jobs, one with LeaderElectionDisabled.
func (q *Queue[TTx]) Work(ctx context.Context, client *river.Client[TTx]) error {
	if err := q.checkRecurring(); err != nil {
		return err
	}
	for _, r := range q.Recurring {
		periodic, err := periodicJobs(client)
		if err != nil {
			return err
		}
		handle, err := periodic.AddSafely(r.periodicJob())
		if err != nil { // The client has a periodic job of its own with this ID.
			return agcli.BadDefinition("River refuses the recurring job %q: %w", r.ID, err)
		}
		defer periodic.Remove(handle)
	}
	settle := func() {
		if _, err := (store[TTx]{client}).settle(ctx); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "jobs: continuations were not settled, and will be tried again", "error", classify(ctx, err, true).Error())
		}
	}
	settle() // before a leader can delete the parents that ended while no worker ran
	if err := client.Start(ctx); err != nil {
		if ctx.Err() != nil { // Start has stopped whatever it had started
			return nil
		}
		return classify(ctx, err, true)
	}
	select {
	case <-ctx.Done(): // Start may return nil for a client that was stopped meanwhile.
	case <-client.Stopped():
	default:
		if q.Started != nil {
			q.Started()
		}
	}
	for {
		select {
		case <-client.Stopped():
			return nil
		case <-time.After(settleEvery):
			settle()
		}
	}
}

// periodicJobs returns the client's periodic jobs. River tells only by a panic that a client can't have any.
func periodicJobs[TTx any](client *river.Client[TTx]) (bundle *river.PeriodicJobBundle, err error) {
	defer func() {
		if refusal := recover(); refusal != nil {
			err = agcli.BadDefinition("recurring jobs need a client that can become River's leader; "+
				"give any other worker a Queue without Recurring: %v", refusal)
		}
	}()
	return client.PeriodicJobs(), nil
}

// settle decides the pending continuations of the given parents, or of all, that
// have ended, and returns the ones it cancelled, down the whole chain. It goes by
// what the rows say and not by events, so no crash or race can make it miss one.
func (s store[TTx]) settle(ctx context.Context, parents ...int64) (cancelled []int64, err error) {
	due := continuations(parents...).States(rivertype.JobStatePending).First(settleBatch).
		Where("NOT EXISTS (SELECT 1 FROM " + s.table() + " AS parent WHERE parent.id = " + parentSQL + " AND parent.finalized_at IS NULL)")
	for {
		page, listErr := s.client.JobList(ctx, due)
		if listErr != nil {
			return cancelled, listErr
		}
		for _, child := range page.Jobs {
			row, changeErr := s.change(ctx, child.ID, func(tx TTx, row *rivertype.JobRow) (*rivertype.JobRow, error) {
				return s.decide(ctx, tx, row)
			})
			switch {
			case errors.Is(changeErr, rivertype.ErrNotFound):
			case changeErr != nil: // one bad row must not hold up the others
				err = changeErr
			case row.State == rivertype.JobStateCancelled:
				cancelled = append(cancelled, row.ID)
			}
		}
		if len(page.Jobs) < settleBatch {
			break
		}
		due = due.After(page.LastCursor)
	}
	if len(cancelled) == 0 {
		return nil, err
	}
	further, furtherErr := s.settle(ctx, cancelled...)
	return append(cancelled, further...), cmp.Or(err, furtherErr)
}

// continuations selects the jobs that continue one of the given parents, or any.
func continuations(parents ...int64) *river.JobListParams {
	if len(parents) == 0 {
		return river.NewJobListParams().Where(parentSQL + " IS NOT NULL")
	}
	ids := make([]string, len(parents))
	for i, id := range parents {
		ids[i] = strconv.FormatInt(id, 10)
	}
	return river.NewJobListParams().Where(parentSQL + " IN (" + strings.Join(ids, ",") + ")")
}

// decide releases or cancels a locked continuation, unless somebody was quicker
// or its parent is being tried again.
func (s store[TTx]) decide(ctx context.Context, tx TTx, row *rivertype.JobRow) (*rivertype.JobRow, error) {
	if row.State != rivertype.JobStatePending {
		return row, nil
	}
	var reason string
	switch parent, err := s.parentOf(ctx, tx, row); {
	case err != nil:
		return nil, err
	case parent == nil:
		reason = fmt.Sprintf("the parent job %d was deleted", marksOf(row).Parent)
	case failed(parent):
		reason = fmt.Sprintf("the parent job %d was %s", parent.ID, parent.State)
	case parent.State != rivertype.JobStateCompleted:
		return row, nil
	case row.ScheduledAt.After(time.Now()): // by its kind's InsertOpts
		return s.setState(ctx, tx, row.ID, rivertype.JobStateScheduled)
	default:
		return s.client.JobRetryTx(ctx, tx, row.ID)
	}
	if err := s.setReason(ctx, tx, row.ID, reason); err != nil {
		return nil, err
	}
	return s.client.JobCancelTx(ctx, tx, row.ID)
}
