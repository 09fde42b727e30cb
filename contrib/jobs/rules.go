package jobs

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/agcli-go/agcli"
)

// This file restates what River accepts. River checks it only in a client with a
// database, which audit doesn't have, and with errors that have no type. The tests
// hold each rule against River itself.

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

// checkRecurringID refuses an id that River does not take for a periodic job.
func checkRecurringID(id string) error {
	if len(id) < 128 && matches(`^\w[\w\-\[\]<>/.·:+]+$`, id) {
		return nil
	}
	return agcli.BadDefinition("River refuses the recurring job's ID %q: it must be 2 to 127 bytes of A-Z, a-z, 0-9 and _, "+
		"or after the first also any of -[]<>/.·:+", id)
}

// checkInsertable refuses arguments that River would not insert into any database.
func checkInsertable(args river.JobArgs) error {
	if _, err := json.Marshal(args); err != nil {
		return agcli.BadDefinition("the arguments of the kind %q can't be stored: %w", args.Kind(), err)
	}
	withOpts, ok := args.(river.JobArgsWithInsertOpts)
	if !ok {
		return nil
	}
	if err := checkOpts(withOpts.InsertOpts()); err != nil {
		return agcli.BadDefinition("River refuses the InsertOpts of the kind %q: %w", args.Kind(), err)
	}
	return nil
}

func checkOpts(opts river.InsertOpts) error {
	if opts.Priority < 0 || opts.Priority > 4 {
		return fmt.Errorf("the priority %d is not between 1 and 4", opts.Priority)
	}
	if opts.MaxAttempts < 0 { // PostgreSQL refuses this, though SQLite does not.
		return errors.New("MaxAttempts is negative")
	}
	if opts.Queue != "" && (len(opts.Queue) > 64 || !matches(`^[a-z0-9]+([_|-][a-z0-9]+)*$`, opts.Queue)) {
		return fmt.Errorf("the queue %q must be up to 64 of a-z and 0-9, with single _ or - between them", opts.Queue)
	}
	for _, tag := range opts.Tags {
		if len(tag) > 255 || !matches(`^\w[\w-]+\w$`, tag) {
			return fmt.Errorf("the tag %q must be 3 to 255 of A-Z, a-z, 0-9 and _, with - only between them", tag)
		}
	}
	return checkUnique(opts.UniqueOpts)
}

func checkUnique(unique river.UniqueOpts) error {
	if unique.ByPeriod != 0 && unique.ByPeriod < time.Second {
		return errors.New("UniqueOpts.ByPeriod is less than a second")
	}
	if unique.ExcludeKind && !unique.ByArgs && !unique.ByQueue && unique.ByPeriod == 0 {
		return errors.New("UniqueOpts.ExcludeKind needs ByArgs, ByQueue or ByPeriod")
	}
	if len(unique.ByState) == 0 {
		return nil
	}
	for _, state := range unique.ByState {
		if !slices.Contains(rivertype.JobStates(), state) {
			return fmt.Errorf("UniqueOpts.ByState has the unknown state %q", state)
		}
	}
	required := []rivertype.JobState{rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled}
	for _, state := range required {
		if !slices.Contains(unique.ByState, state) {
			return fmt.Errorf("UniqueOpts.ByState must have all of %q", required)
		}
	}
	return nil
}
