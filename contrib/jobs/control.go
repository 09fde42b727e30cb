package jobs

import (
	"context"
	"fmt"

	"github.com/riverqueue/river/rivertype"

	"github.com/agcli-go/agcli"
)

type cancellation struct {
	receipt
	CancelRequested bool    `json:"cancel_requested,omitempty" help:"The job is running, and was asked to stop"`
	AlsoCancelled   []int64 `json:"also_cancelled,omitempty" help:"The jobs that were waiting for it"`
}

func (s *session[TTx]) cancel(ctx context.Context, in jobInput) (cancellation, error) {
	row, err := s.client.JobCancel(ctx, in.ID)
	if err != nil {
		return cancellation{}, s.missing(in.ID, err)
	}
	result := cancellation{receipt: receiptOf(row)}
	switch row.State {
	case rivertype.JobStateRunning:
		result.CancelRequested = true
		s.suggest("wait", row.ID, "See whether it stops or still completes")
	case rivertype.JobStateCancelled:
		if result.AlsoCancelled, err = s.settle(ctx, row.ID); err != nil {
			s.call.Warn("the jobs that continue it are left for a worker to cancel: %s", cause(err))
		}
	default:
		s.suggest("status", row.ID, "")
		return cancellation{}, conflict("JOB_ENDED", "Nothing is left to cancel; its status shows how it ended.", "job %d is already %s", row.ID, row.State)
	}
	return result, nil
}

type retryInput struct {
	jobInput
	Rerun bool `help:"Run the job even if it has completed, which repeats its effects"`
}

func (s *session[TTx]) retry(ctx context.Context, in retryInput) (receipt, error) {
	row, err := s.change(ctx, in.ID, func(tx TTx, row *rivertype.JobRow) (*rivertype.JobRow, error) {
		switch {
		case row.State == rivertype.JobStateCompleted && !in.Rerun:
			s.call.Suggest(agcli.Action{
				Op: s.call.Op, Args: map[string]any{"id": row.ID, "rerun": true}, Summary: "Run it a second time", Rel: "rerun",
			})
			return nil, conflict("JOB_COMPLETED", "To repeat its effects, call again with rerun set.", "job %d has completed, so nothing was done", row.ID)
		case row.FinalizedAt == nil && row.State != rivertype.JobStateRetryable:
			s.suggest("wait", row.ID, "")
			return nil, conflict("JOB_ACTIVE", "Wait until it has ended.", "job %d is %s, and needs no retry", row.ID, row.State)
		case marksOf(row).Parent != 0 && row.Attempt == 0:
			return s.rearm(ctx, tx, row)
		}
		return s.client.JobRetryTx(ctx, tx, row.ID)
	})
	if isDuplicate(err) {
		return receipt{}, s.displaced(ctx, in.ID)
	}
	if err != nil {
		return receipt{}, s.missing(in.ID, err)
	}
	s.suggest("status", row.ID, "Check on the job")
	s.suggestOrphans(ctx, row.ID)
	return receiptOf(row), nil
}

// rearm retries a continuation that never ran, which must not overtake its parent.
func (s *session[TTx]) rearm(ctx context.Context, tx TTx, row *rivertype.JobRow) (*rivertype.JobRow, error) {
	parent, err := s.parentOf(ctx, tx, row)
	switch {
	case err != nil:
		return nil, err
	case parent == nil:
		return nil, conflict("PARENT_FAILED", "Enqueue the job anew if it should run all the same.",
			"the parent job %d was deleted, so nothing was done", marksOf(row).Parent)
	case failed(parent):
		return nil, s.parentFailed(parent)
	}
	if err := s.setReason(ctx, tx, row.ID, ""); err != nil {
		return nil, err
	}
	if row, err = s.client.JobRetryTx(ctx, tx, row.ID); err != nil || parent.State == rivertype.JobStateCompleted {
		return row, err
	}
	return s.setState(ctx, tx, row.ID, rivertype.JobStatePending)
}

// orphansShown leaves room among an answer's actions for two others.
const orphansShown = 8

// suggestOrphans names the continuations that were cancelled when a job failed.
func (s *session[TTx]) suggestOrphans(ctx context.Context, parent int64) {
	found, err := s.client.JobList(ctx, continuations(parent).States(rivertype.JobStateCancelled).
		Where("metadata ->> 'agcli_reason' <> ''").First(orphansShown+1))
	if err != nil {
		s.call.Warn("jobs that were cancelled along with it could not be looked up: %s", cause(err))
		return
	}
	for _, row := range found.Jobs[:min(len(found.Jobs), orphansShown)] {
		s.suggest("retry", row.ID, fmt.Sprintf("Let job %d wait for it again", row.ID))
	}
	if len(found.Jobs) > orphansShown {
		s.call.Suggest(agcli.Action{Op: s.group + " list", Args: map[string]any{"state": []string{"cancelled"}}, Summary: "Find the others by their parent", Rel: "list"})
	}
	if len(found.Jobs) > 0 {
		s.call.Warn("the jobs that were cancelled when it failed stay so until each is retried")
	}
}
