package jobs

import (
	"context"
	"fmt"
	"slices"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/agcli-go/agcli"
)

// blocksIn reports whether a unique job keeps equal ones out while it has the given state.
func blocksIn(row *rivertype.JobRow, state rivertype.JobState) bool {
	return slices.Contains(row.UniqueStates, state)
}

// blockedBy returns the error for a call that an equal unique job stands in the way
// of. It advises only what would clear the way, which that job's UniqueOpts decide:
// by default a job still counts once it has completed, but not once it is cancelled.
func (s *session[TTx]) blockedBy(equal *rivertype.JobRow, message string) error {
	s.suggest("status", equal.ID, "See the equal job")
	endingClears := !blocksIn(equal, rivertype.JobStateCompleted)
	cancellingClears := !blocksIn(equal, rivertype.JobStateCancelled)
	var fix string
	switch {
	case equal.FinalizedAt != nil:
		fix = fmt.Sprintf("Job %d has ended, and counts until River deletes it. Use its outcome, or retry it to do the work again.", equal.ID)
		args := map[string]any{"id": equal.ID}
		if equal.State == rivertype.JobStateCompleted {
			args["rerun"] = true
		}
		s.call.Suggest(agcli.Action{Op: s.group + " retry", Args: args, Summary: "Run the equal job again, now", Rel: "retry"})
	case endingClears:
		fix = fmt.Sprintf("Wait until job %d has completed, then call again.", equal.ID)
		s.suggest("wait", equal.ID, "")
	case cancellingClears:
		fix = fmt.Sprintf("Let job %d do the work, or cancel it and then call again. Once it has completed, it still counts.", equal.ID)
		s.suggest("wait", equal.ID, "")
		s.suggest("cancel", equal.ID, "")
	default:
		fix = fmt.Sprintf("Let job %d do the work. Completed or cancelled, it counts until River deletes it.", equal.ID)
		s.suggest("wait", equal.ID, "")
	}
	return conflict("JOB_DUPLICATE", fix, "%s: the equal job %d is %s", message, equal.ID, equal.State)
}

// displaced returns the error for a retry that the database refused as a duplicate.
func (s *session[TTx]) displaced(ctx context.Context, id int64) error {
	row, err := s.find(ctx, id)
	if err != nil {
		return err
	}
	found, err := s.client.JobList(ctx, river.NewJobListParams().States(row.UniqueStates...).
		OrderBy(river.JobListOrderByID, river.SortOrderDesc).
		Where("id <> @own AND unique_key = @key", river.NamedArgs{"own": id, "key": row.UniqueKey}))
	if err != nil {
		return err
	}
	message := fmt.Sprintf("job %d was not retried", id)
	for _, equal := range found.Jobs {
		if blocksIn(equal, equal.State) {
			return s.blockedBy(equal, message)
		}
	}
	return conflict("JOB_DUPLICATE", "Call again: that job may have ended since.", "%s: an equal job was in its way", message)
}
