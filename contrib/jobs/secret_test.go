package jobs_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agcli-go/agcli"
	"github.com/agcli-go/agcli/contrib/jobs"
)

func TestSecretsNeverComeBack(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		secrets := []string{"hunter2", "key-12345", "48151623", "mirror-pass-26", "header-value", "hop-code"}
		said := w.expect(0, "enqueue login --confirm --user alice --api-key key-12345 --pin 48151623 --page_token page-2",
			"--password", `hunter2 "&"`, "--mirror", "https://bob:mirror-pass-26@mirror.example/x",
			"--headers", `{"X-Auth-Token":"header-value","Accept":"text/plain"}`, "--hops", `{"host":"gate","code":"hop-code"}`).all
		w.twoWorkers()
		said += w.expect(1, "wait 1").all + w.expect(0, "list --full").all + w.expect(0, "recurring list").all
		status := w.expect(0, "status 1 --full")
		assert.JSONEq(t, `{
			"user":"alice", "password":"<redacted>", "APIKey":"<redacted>", "pin":"<redacted>", "page_token":"page-2",
			"mirror":"https://bob:<redacted>@mirror.example/x", "headers":{"X-Auth-Token":"<redacted>","Accept":"text/plain"},
			"hops":[{"host":"gate","code":"<redacted>"}]}`, status.text("result.args"))
		assert.Contains(t, status.text("result.errors.0.error"), "refused {alice <redacted>")
		assert.Equal(t, "alice", status.text("result.output.0.user"))
		said += status.all

		// Under an older name the kind is still known; as another kind, no field is; and an unknown kind shows nothing.
		for kind, user := range map[string]string{"signin": "alice", "step": "<redacted>", "foreign": ""} {
			w.exec("UPDATE river_job SET kind = $1", kind)
			status := w.expect(0, "status 1 --full")
			assert.Equal(t, user, status.text("result.args.user"), kind)
			assert.Equal(t, kind == "foreign", strings.Contains(status.text("warnings"), "does not declare"))
			said += status.all + w.expect(1, "wait 1").all
		}
		for _, secret := range secrets {
			assert.Contains(t, w.runs("login")[0], secret, "the worker gets it")
			assert.NotContains(t, said, secret)
		}
	})
}

type leaky struct {
	Keys []struct{ Key *agcli.Secret }
}

func (leaky) Kind() string { return "leaky" }

type sealed struct{ Value agcli.Secret }

func (sealed) Kind() string { return "sealed" }

func TestASecretFieldIsRefused(t *testing.T) {
	app := newApp(closed(t, jobs.Enqueue[sealed](agcli.Command{Summary: "Seal"})))
	assert.ErrorContains(t, app.Audit(t.Context()).Err(), `sealed.Value is an agcli.Secret`)
	for _, group := range []string{"enqueue", "continue --after-job 1"} {
		a := call(t, app, strings.Fields("jobs "+group+" sealed --value hunter2 --confirm")...)
		assert.Equal(t, "BAD_DEFINITION", a.text("error.code"))
		assert.Contains(t, a.text("error.message"), `secret:"true"`)
		assert.NotContains(t, a.all, "hunter2")
	}
	assert.Equal(t, 6, call(t, app, "jobs", "enqueue", "step", "one").exit, "the other kinds still work")
}
