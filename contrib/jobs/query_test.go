package jobs_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestQueriesSpanAllJobs(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		first := w.enqueue("first")
		assert.Equal(t, "0", w.expect(0, "list --where parent=1 --count").text("result.total"), "a field that no job has yet")
		assert.Equal(t, "0", w.expect(0, "recurring list --where last_run.state=discarded --count").text("result.total"))
		w.after(first, "second")
		w.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500)
			INSERT INTO river_job (kind, args, max_attempts, attempt) SELECT 'login', job.args, 9, i % 3 FROM n, river_job AS job WHERE job.id = 1`)
		for flags, want := range map[string]string{
			"--count-by kind":                                 `{"counts":{"login":2500,"step":2},"total":2502}`,
			"--where attempt=2 --count":                       `{"total":833,"of":2502}`,
			"--kind step --count-by state":                    `{"counts":{"available":1,"pending":1},"total":2}`,
			"--state available --where kind=step --count":     `{"total":1,"of":2501}`,
			"--where created_at>2020-01-01T00:00:00Z --count": `{"total":2502,"of":2502}`,
		} {
			assert.JSONEq(t, want, w.expect(0, "list "+flags).text("result"), flags)
		}
		for flags, want := range map[string]string{
			"list --where parent=1":                           `[2]`,
			"list --where kind=step":                          `[2,1]`,
			"list --sort id --limit 3":                        `[1,2,3]`,
			"list --sort kind:desc --sort id:desc --limit 3":  `[2,1,2502]`,
			"recurring list --where kind=step --sort id:desc": `["manual","daily"]`,
		} {
			assert.Equal(t, want, w.expect(0, flags).text("result.items.#.id"), flags)
		}
	})
}

func TestReadOnlySwitch(t *testing.T) {
	w := onSQLite(t)
	w.expect(0, "cancel --confirm "+w.enqueue("one"))
	before := w.expect(0, "list").text("result")
	app := w.app()
	app.ReadOnly = true
	for words, exit := range map[string]int{
		"list": 0, "status 1": 0, "wait 1": 8, "recurring list": 0,
		"cancel 1 --confirm": 4, "retry 1 --confirm": 4, "recurring trigger daily --confirm": 4,
		"enqueue step two --confirm": 4, "continue step two --after-job 1 --confirm": 4,
	} {
		a := call(t, app, strings.Fields("jobs "+words)...)
		assert.Equal(t, exit, a.exit, a.all)
		assert.NotRegexp(t, "retry|trigger", a.text("next_actions"), words)
	}
	assert.Equal(t, before, w.expect(0, "list").text("result"))
}
