package jobs_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/contrib/jobs"
)

// These tests hold what the package says against what River does.

// An optioned job has the InsertOpts that its argument spells in JSON.
type optioned struct {
	Opts string `json:"opts"`
}

func (optioned) Kind() string { return "optioned" }

func (o optioned) InsertOpts() (opts river.InsertOpts) {
	_ = json.Unmarshal([]byte(o.Opts), &opts) // the tests give valid JSON
	return opts
}

// withClient returns a queue on SQLite that knows optioned jobs, and its client, whose configuration edit changes.
func withClient(t *testing.T, w *world, edit func(*river.Config)) (*jobs.Queue[*sql.Tx], *river.Client[*sql.Tx]) {
	driver, release, err := w.sqlite(t.Context())
	require.NoError(t, err)
	t.Cleanup(release)
	config := w.config()
	config.SkipUnknownJobCheck = true
	if edit != nil {
		edit(config)
	}
	client, err := river.NewClient(driver, config)
	require.NoError(t, err)
	require.NoError(t, jobs.Migrate(t.Context(), client))
	q := closed(t, jobs.Enqueue[optioned](agcli.Command{Usage: "optioned <opts>", Summary: "Run with options"}))
	q.Open = func(context.Context, *agcli.Call) (*river.Client[*sql.Tx], func(), error) { return client, nil, nil }
	return q, client
}

// end gives a job a final state, as a worker would.
func (w *world) end(id, state string) {
	w.exec(fmt.Sprintf("UPDATE river_job SET state = '%s', finalized_at = created_at WHERE id = %s", state, id))
}

func TestAuditAgreesWithRiverOnRecurringIDs(t *testing.T) {
	q, client := withClient(t, onSQLite(t), nil)
	ids := []string{"a", "ab", "nightly report", "ab\n", "né", "a·b", strings.Repeat("a", 127), strings.Repeat("a", 128)}
	for c := ' '; c <= '~'; c++ {
		ids = append(ids, "x"+string(c), string(c)+"yz")
	}
	for _, id := range ids {
		_, refusal := client.PeriodicJobs().AddSafely(river.NewPeriodicJob(river.NeverSchedule(), nil, &river.PeriodicJobOpts{ID: id}))
		q.Recurring = []jobs.Recurring{{ID: id, Schedule: river.NeverSchedule(), Args: step{}}}
		err := newApp(q).Audit(t.Context()).Err()
		assert.Equal(t, refusal == nil, err == nil, "%q: River says %v, and audit %v", id, refusal, err)
	}
}

func TestRefusedOptionsAreNoDatabaseFault(t *testing.T) {
	q, client := withClient(t, onSQLite(t), nil)
	for opts, valid := range map[string]bool{
		`{"Priority":4,"Queue":"a-b_c|1","Tags":["a-b"]}`: true,
		`{"Priority":5}`:   false,
		`{"Priority":-1}`:  false,
		`{"Queue":"Mail"}`: false,
		`{"Queue":"a--b"}`: false,
		`{"Queue":"` + strings.Repeat("q", 65) + `"}`: false,
		`{"Tags":["ab"]}`: false,
		`{"Tags":["` + strings.Repeat("t", 256) + `"]}`:                                   false,
		`{"UniqueOpts":{"ByPeriod":1000000000,"ExcludeKind":true}}`:                       true,
		`{"UniqueOpts":{"ByPeriod":999999999}}`:                                           false,
		`{"UniqueOpts":{"ExcludeKind":true}}`:                                             false,
		`{"UniqueOpts":{"ByState":["available","running"]}}`:                              false,
		`{"UniqueOpts":{"ByState":["available","pending","running","scheduled"]}}`:        true,
		`{"UniqueOpts":{"ByState":["available","pending","running","scheduled","done"]}}`: false,
	} {
		_, err := client.Insert(t.Context(), optioned{opts}, nil)
		assert.Equal(t, valid, err == nil, "River on %s: %v", opts, err)

		q.Recurring = []jobs.Recurring{{ID: "often", Schedule: river.NeverSchedule(), Args: optioned{opts}}}
		assert.Equal(t, valid, newApp(q).Audit(t.Context()).Err() == nil, "audit on %s", opts)

		q.Recurring = nil
		a := call(t, newApp(q), "jobs", "enqueue", "optioned", opts, "--confirm")
		if valid {
			assert.Zero(t, a.exit, a.all)
			continue
		}
		assert.Equal(t, "BAD_DEFINITION", a.text("error.code"), a.all)
		parent := call(t, newApp(q), "jobs", "enqueue", "step", "parent", "--confirm").text("result.id")
		a = call(t, newApp(q), "jobs", "continue", "optioned", opts, "--after-job", parent, "--confirm")
		assert.Contains(t, a.text("error.message"), `InsertOpts of the kind "optioned"`, a.all)
	}
}

func TestWorkRefusesAnUnfitClient(t *testing.T) {
	ownDaily := river.NewPeriodicJob(river.NeverSchedule(), nil, &river.PeriodicJobOpts{ID: "daily"})
	for _, test := range []struct {
		want      string
		recurring bool
		edit      func(*river.Config)
	}{
		{"LeaderElectionDisabled", true, func(c *river.Config) { c.LeaderElectionDisabled = true }},
		{"Queues and Workers", true, func(c *river.Config) { c.Queues = nil }},
		{"Queues and Workers", false, func(c *river.Config) { c.Queues = nil }},
		{"at least one Worker", false, func(c *river.Config) { c.Workers = river.NewWorkers() }},
		{`recurring job "daily"`, true, func(c *river.Config) { c.PeriodicJobs = []*river.PeriodicJob{ownDaily} }},
	} {
		q, client := withClient(t, onSQLite(t), test.edit)
		if !test.recurring {
			q.Recurring = nil
		}
		var refusal *agcli.Error
		require.ErrorAs(t, q.Work(t.Context(), client), &refusal)
		assert.Equal(t, "BAD_DEFINITION", refusal.Code)
		assert.ErrorContains(t, refusal, test.want)
	}
}

func TestDuplicateAdviceWorks(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		parent := w.enqueue("parent")
		first := w.enqueue("only --unique")
		a := w.expect(8, "continue step only --unique --confirm --after-job "+parent)
		assert.Contains(t, a.text("fix"), "cancel it")
		w.expect(0, "cancel --confirm "+first)
		second := w.after(parent, "only --unique")
		assert.Contains(t, w.expect(8, "retry --confirm "+first).text("error.message"), "job "+second+" is pending")

		w.end(second, "completed")
		for _, words := range []string{"retry " + first, "continue step only --unique --after-job " + w.enqueue("other")} {
			a := w.expect(8, words+" --confirm")
			assert.Equal(t, "JOB_DUPLICATE", a.text("error.code"))
			assert.Contains(t, a.text("error.message"), "job "+second+" is completed")
			assert.NotRegexp(t, "(?i)cancel|wait", a.text("fix")+a.text("next_actions"))
			assert.Contains(t, a.text("next_actions"), "retry "+second+" --rerun")
		}
	})
}

func TestDuplicateAdviceFollowsByState(t *testing.T) {
	for states, want := range map[string]string{
		``:                         "Wait until job 2 has completed, then call again.",
		`,"completed","cancelled"`: "Let job 2 do the work. Completed or cancelled, it counts until River deletes it.",
	} {
		q, _ := withClient(t, onSQLite(t), nil)
		opts := `{"UniqueOpts":{"ByState":["available","pending","running","scheduled"` + states + `]}}`
		call(t, newApp(q), "jobs", "enqueue", "step", "parent", "--confirm")
		call(t, newApp(q), "jobs", "enqueue", "optioned", opts, "--confirm")
		a := call(t, newApp(q), "jobs", "continue", "optioned", opts, "--after-job", "1", "--confirm")
		assert.Equal(t, want, a.text("fix"), a.all)
	}
}

func TestLastRunAfterRiverDeletedIt(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		trigger := func(id string) string { return w.expect(0, "recurring trigger --confirm "+id).text("result.id") }
		trigger("manual")
		w.exec("UPDATE river_job SET kind = 'signin' WHERE id = " + trigger("hourly")) // a run from before its kind was renamed
		discarded := trigger("daily")
		w.end(discarded, string(rivertype.JobStateDiscarded))
		assert.Empty(t, w.expect(0, "recurring list").Get("warnings").Array())

		w.exec("UPDATE river_job SET created_at = $1 WHERE id = "+discarded, time.Now().UTC().AddDate(0, 0, -3).Format(time.DateTime))
		assert.Contains(t, w.expect(0, "recurring list").text("warnings.0"), `["daily"] may have run since`)

		w.exec("DELETE FROM river_job WHERE id = " + discarded)
		for _, flags := range []string{"", "--select id,last_run", "--where id=daily", "--count-by last_run.state"} {
			assert.Contains(t, w.expect(0, "recurring list "+flags).text("warnings.0"), `whether ["daily"] ever ran is unknown`, flags)
		}
	})
}
