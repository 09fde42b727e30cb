package agcli

import (
	"encoding/json"

	"github.com/agcli-go/agcli/internal/binding"
	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/secret"
	"github.com/agcli-go/agcli/internal/spec"
)

// missingConfirmation returns the flags that the gate still needs.
func (inv *invocation) missingConfirmation() []string {
	var missing []string
	safety := inv.command().Safety
	if safety >= Confirm && !inv.args.On(flagConfirm) {
		missing = append(missing, flagConfirm)
	}
	if safety >= Dangerous && !inv.args.On(flagYes) {
		missing = append(missing, flagYes)
	}
	return missing
}

// gate refuses a call that needs confirmation and has none. A dry run needs none.
func (s *session) gate(inv *invocation, c *Call) *Error {
	missing := inv.missingConfirmation()
	// The handler learns of a dry run from Args, which middleware may have changed.
	if len(missing) == 0 || inv.args.On(flagDryRun) && jsonw.Member(string(c.Args), flagDryRun) == "true" {
		return nil
	}
	shown := inv.args.Object(inv.params, func(p *spec.Param, _ binding.Value) bool { return !p.Secret })
	for _, p := range inv.params.Params {
		if p.Secret && inv.args.Value(p.Key).JSON != "" {
			shown.Text(p.Key, secret.Redacted)
		}
	}
	if inv.raw {
		shown.Raw(spec.RawWordsKey, jsonw.Strings(inv.args.RawWords))
	}
	data := struct {
		Safety    Safety          `json:"safety"`
		Arguments json.RawMessage `json:"arguments"`
	}{inv.command().Safety, json.RawMessage(shown.End('}'))}
	return &Error{
		Exit: ExitConfirm, Message: inv.path() + " needs confirmation, so nothing was done", Err: unconfirmedError{},
		Fix:  "Check data.arguments, then call again with " + s.caller.nameConfirmation(inv, missing) + ".",
		Data: json.RawMessage(jsonw.Plain(data)),
	}
}

// unconfirmedError marks the gate's own refusal.
type unconfirmedError struct{}

func (unconfirmedError) Error() string { return "not confirmed" }

// offerAfterRefusal returns the actions that follow the gate's refusal.
func (s *session) offerAfterRefusal(inv *invocation) []string {
	actions := s.offerConfirmed(inv, "Confirm and run")
	if !inv.honoursDryRun() {
		return actions
	}
	return append(actions, s.offerRepeat(inv, "Show what it would do", "dry-run", func(args *binding.Arguments) {
		args.ClearFlag(flagConfirm)
		args.ClearFlag(flagYes)
		args.SetValue(flagDryRun, binding.Value{Source: binding.Caller, JSON: "true"})
	})...)
}

// offerConfirmed returns the action that repeats a call confirmed, and not as a dry run.
func (s *session) offerConfirmed(inv *invocation, summary string) []string {
	return s.offerRepeat(inv, summary, "confirm", func(args *binding.Arguments) {
		for _, name := range inv.missingConfirmation() {
			args.SetFlag(name, "true")
		}
		args.ClearFlag(flagDryRun)
		if !inv.declaresDryRun() {
			return
		}
		// Its variable or its default would make the next call a dry run again.
		v := args.Value(flagDryRun)
		if v.Source == binding.Env || v.Source == binding.Default && v.JSON == "true" {
			args.SetValue(flagDryRun, binding.Value{Source: binding.Caller, JSON: "false"})
		} else {
			args.SetValue(flagDryRun, binding.Value{})
		}
	})
}
