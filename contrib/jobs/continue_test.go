package jobs_test

import (
	"crypto/rand"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestContinue(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		parent := w.enqueue("parent --hold")
		w.twoWorkers()
		w.awaitRuns("parent", 1)
		child := w.after(parent, "child")
		grandchild, later := w.after(child, "grandchild"), w.after(parent, "later --delay 1h")
		dropped := w.after(parent, "dropped")
		w.expect(0, "cancel --confirm "+dropped)

		// Workers go through continuations oldest first, so they pass the child on their way to a newer one.
		other := w.enqueue("other --hold")
		newer := w.after(other, "newer")
		w.release("other")
		w.expect(0, "wait "+newer)
		assert.Equal(t, "pending", w.state(child))
		assert.Equal(t, "JOB_ACTIVE", w.expect(8, "retry --confirm "+child).text("error.code"))

		w.release("parent")
		assert.Equal(t, child, w.expect(0, "wait "+grandchild).text("result.parent"))
		assert.Len(t, w.runs("child"), 1)
		assert.Equal(t, "scheduled", w.state(later))
		assert.Equal(t, "cancelled", w.state(dropped))

		late := w.expect(0, "continue step late --confirm --after-job "+parent)
		assert.Equal(t, "available", late.text("result.state"))
		w.expect(0, "wait "+late.text("result.id"))
	})
}

func TestContinueAfterAFailure(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		parent := w.enqueue("parent --failures 1")
		child := w.after(parent, "child")
		grandchild := w.after(child, "grandchild")
		flaky := w.after(w.enqueue("flaky --failures 1 --attempts 2"), "patient")
		w.twoWorkers()

		assert.Contains(t, w.expect(8, "wait "+grandchild).text("error.message"), "the parent job "+child+" was cancelled")
		assert.Equal(t, "the parent job "+parent+" was discarded", w.expect(0, "status "+child).text("result.reason"))
		assert.Equal(t, "PARENT_FAILED", w.expect(8, "continue step late --confirm --after-job "+parent).text("error.code"))
		assert.Equal(t, "PARENT_FAILED", w.expect(8, "retry --confirm "+child).text("error.code"))
		assert.Empty(t, w.runs("child"))

		retried := w.expect(0, "retry --confirm "+parent)
		assert.Equal(t, "app jobs retry "+child, retried.text("next_actions.1.command"))
		w.expect(0, "retry --confirm "+child)
		w.expect(0, "retry --confirm "+grandchild)
		assert.Empty(t, w.expect(0, "wait "+grandchild).text("result.reason"))
		assert.Empty(t, w.runs("late"))

		w.expect(0, "wait "+flaky) // a failed attempt is not the end
	})
}

func TestCancelNeedsNoWorker(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		if w.Postgres != "" { // River's tables are outside the search path, under a name that needs quotes
			w.Schema = "Other_" + rand.Text()
			w.exec(`CREATE SCHEMA "` + w.Schema + `"`)
			defer w.exec(`DROP SCHEMA "` + w.Schema + `" CASCADE`)
		}
		parent := w.enqueue("parent")
		child := w.after(parent, "child")
		grandchild, unrelated := w.after(child, "grandchild"), w.after(w.enqueue("other"), "unrelated")
		assert.Equal(t, "["+child+","+grandchild+"]", w.expect(0, "cancel --confirm "+parent).text("result.also_cancelled"))
		assert.Equal(t, "pending", w.state(unrelated))
		assert.Equal(t, "PARENT_FAILED", w.expect(8, "continue step late --confirm --after-job "+parent).text("error.code"))

		w.expect(0, "retry --confirm "+parent)
		assert.Equal(t, "pending", w.expect(0, "retry --confirm "+child).text("result.state"), "it does not overtake its parent")
	})
}

func TestCancelManyContinuations(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		parent := w.enqueue("parent")
		w.clone(w.after(parent, "child"), 110)
		assert.EqualValues(t, 111, w.expect(0, "cancel --confirm "+parent).Get("result.also_cancelled.#").Int())
		assert.Equal(t, "app jobs list --state=cancelled", w.expect(0, "retry --confirm "+parent).text("next_actions.9.command"))
	})
}

// The rows are as a worker leaves them that dies just after its job has ended.
func TestContinueAfterNobodyWatched(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		done, deleted := w.enqueue("done"), w.enqueue("deleted")
		heir, orphan := w.after(done, "heir"), w.after(deleted, "orphan")
		w.exec("UPDATE river_job SET state = 'completed', finalized_at = '2020-01-01 00:00:00.000' WHERE id = " + done)
		w.exec("DELETE FROM river_job WHERE id = " + deleted)
		w.exec("UPDATE river_job SET state = 'pending' WHERE id = " + w.enqueue("foreign"))
		assert.Contains(t, w.expect(0, "status "+heir).text("warnings.0"), "no worker has noticed")
		w.waitUntil(heir, "no worker has noticed")

		w.twoWorkers()
		w.expect(0, "wait "+heir)
		assert.Contains(t, w.expect(8, "wait "+orphan).text("error.message"), "was deleted")
		w.expect(8, "retry --confirm "+orphan)
		assert.Equal(t, `[5]`, w.expect(0, "list --state pending").text("result.items.#.id"), "the application's own pending job is left alone")
	})
}

func TestContinueWhileTheParentEnds(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.twoWorkers()
		children := map[string]int{} // how each must end
		var names []string
		for round := range 6 {
			name, fails := "parent"+strconv.Itoa(round), round%2
			parent := w.enqueue(name + " --hold --failures " + strconv.Itoa(fails))
			w.awaitRuns(name, 1)
			w.release(name)
			// River records an end some time after it. The calls follow one another until one finds it recorded.
			deadline := time.Now().Add(patience)
			for i, state := 0, "pending"; state == "pending"; i++ {
				require.True(t, time.Now().Before(deadline), "%s never ended", name)
				child := name + "-" + strconv.Itoa(i)
				a := call(t, w.app(), "jobs", "continue", "step", child, "--after-job", parent, "--confirm")
				if fails == 1 && a.text("error.code") == "PARENT_FAILED" {
					break
				}
				require.Zero(t, a.exit, a.all)
				state = a.text("result.state")
				children[a.text("result.id")] = 8 * fails
				if fails == 0 {
					names = append(names, child)
				}
			}
		}
		for id, exit := range children {
			w.expect(exit, "wait "+id)
		}
		assert.Equal(t, "[]", w.expect(0, "list --state pending --state available --state running").text("result.items"))
		for _, name := range names {
			assert.Len(t, w.runs(name), 1, name)
		}
	})
}
