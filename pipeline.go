package agcli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/agcli-go/agcli/internal/binding"
	"github.com/agcli-go/agcli/internal/cursor"
	"github.com/agcli-go/agcli/internal/jsonw"
	"github.com/agcli-go/agcli/internal/query"
	"github.com/agcli-go/agcli/internal/schema"
	"github.com/agcli-go/agcli/internal/secret"
)

// serve takes one call through the pipeline, and returns its exit code.
func (s *session) serve(ctx context.Context) ExitCode {
	s.now = s.app.clock()
	inv, failure := s.accept(ctx) // route, parse, bind

	ctx, cancel := s.withTimeout(ctx, inv.args.Flag(flagTimeout), 0)
	defer cancel()
	ctx, handlerIO := s.caller.begin(ctx, s, inv)

	var value any
	if failure == nil {
		value, failure = s.perform(ctx, inv, handlerIO) // policy, middleware, gate, handler, query
	}
	s.endChildren()
	s.endEvents(ctx)
	value, needsAnswer := s.caller.end(s, inv, value, failure)
	if !needsAnswer {
		return s.caller.write(ctx, s, inv, nil)
	}

	a := s.newAnswer(inv)
	if failure == nil {
		failure = a.setResult(ctx, value) // mask, select, actions
	}
	if failure == nil {
		failure = a.fit() // budget
	}
	if failure != nil {
		a = a.failed(ctx, failure)
	}
	return s.caller.write(ctx, s, inv, a)
}

// perform does what a valid call asks for.
func (s *session) perform(ctx context.Context, inv *invocation, streams IO) (any, *Error) {
	switch {
	case inv.wantsHelp():
		return s.help(ctx, inv)
	case inv.paged:
		return s.readPage(ctx, inv, streams)
	}
	value, err := s.execute(ctx, s.newCall(inv, streams), inv.command().Handler)
	switch {
	case err != nil:
		return nil, err
	case inv.traits&varies != 0:
		return s.queryVaried(inv, value)
	case !inv.query.IsZero():
		return s.finishLogQuery(inv, value)
	}
	return value, inv.requireFile(value)
}

// A caller is one way of calling an app. It holds all that differs by surface.
type caller interface {
	surface() Surface
	// remote reports whether the caller is outside this machine's trust: it can't
	// open files by their paths, and gets no text of a panic.
	remote() bool
	// showsStacks reports whether a panic's stack may be printed to standard error.
	showsStacks() bool

	// read finds the command that is called, and sorts the arguments without
	// validating them. It returns an invocation even with an error.
	read(ctx context.Context, s *session) (*invocation, *Error)
	// fixed returns the JSON of the values that the host has fixed, by key.
	fixed() map[string]json.RawMessage
	// begin readies the output, and returns the handler's context and streams.
	begin(ctx context.Context, s *session, inv *invocation) (context.Context, IO)
	// hijack serves [Call.Hijack].
	hijack(s *session, inv *invocation) (IO, error)
	// saveFile puts the content of a [File] where the caller gets it.
	saveFile(ctx context.Context, s *session, inv *invocation, source *fileSource) error
	// sendEvent delivers one event of a stream. It is not called concurrently.
	sendEvent(s *session, inv *invocation, event []byte) error
	// end returns the result for what the handler returned, or reports that the
	// handler has written its own output and needs no answer.
	end(s *session, inv *invocation, value any, failure *Error) (result any, needsAnswer bool)
	// frame adds the caller's own parts to a new answer, such as the echo of the call.
	frame(a *answer)
	// write delivers the answer, which is nil if none is needed, and returns the exit code.
	write(ctx context.Context, s *session, inv *invocation, a *answer) ExitCode

	binding.Namer
	// nameSetting says how to give a reserved flag, as in --full or "full": true.
	nameSetting(name string) string
	// nameConfirmation says how to give the flags that the gate needs.
	nameConfirmation(inv *invocation, flags []string) string
	// usageFix is the advice for a mistake that has none of its own.
	usageFix(inv *invocation) string
	// writeAction adds to an action the members that say how to make the call next.
	// It reports false if this caller has no way to.
	writeAction(action *jsonw.Buffer, next *invocation) (bool, error)
	// openKey returns what an action's params call a reserved flag that is left open:
	// the placeholder in its command line, or its key in the arguments.
	openKey(flag, placeholder string) string
	// givesStdin reports whether the caller seems to have given a call standard input.
	givesStdin(s *session, inv *invocation) bool
	// locate turns the path of a file into what the caller can read it by.
	locate(path string) string
}

// An invocation is a target with arguments: a call that is being served, or an
// action that is being offered. It changes only until it is bound.
type invocation struct {
	*target
	args         binding.Arguments
	askedForHelp bool
	format       *Format  // nil for JSON
	profile      *Profile // nil until it is opened
	// valid says that the arguments have passed validation.
	valid  bool
	query  query.Query
	cursor cursor.Cursor
}

// wantsHelp reports whether the answer is a description, as it is for a bare group.
func (inv *invocation) wantsHelp() bool {
	cmd := inv.command()
	return inv.askedForHelp || cmd.Handler == nil && (inv.isRoot() || len(inv.children) > 0 || cmd.Load != nil)
}

func (inv *invocation) isRaw() bool { return inv.raw && !inv.askedForHelp }

func (inv *invocation) streams() bool { return inv.command().Stream && !inv.wantsHelp() }

// accept reads a call, and checks everything that can be known before it runs.
func (s *session) accept(ctx context.Context) (*invocation, *Error) {
	inv, err := s.caller.read(ctx, s)
	switch {
	case err != nil:
	case inv.wantsHelp(): // Help needs no valid arguments for the command.
		s.binder(inv).BindFlags()
		err = s.refuse(inv)
	default:
		err = s.bindCall(ctx, inv)
	}
	if err == nil && !inv.wantsHelp() {
		err = s.readQuery(inv)
	}
	if err == nil && !s.checkOnly {
		err = s.readCursor(inv)
	}
	if err == nil || err.Exit == ExitUsage { // The caller need not mend a call that could never run.
		err = cmp.Or(s.refuseWrite(inv, inv.args.On(flagDryRun)), err)
	}
	return inv, err
}

func (s *session) binder(inv *invocation) *binding.Binder {
	b := &binding.Binder{Scope: inv.scope(), Args: &inv.args, Names: s.caller, Fixed: s.caller.fixed()}
	b.HasProfiles = s.app.Profile != nil
	if !s.checkOnly {
		b.Getenv = s.app.getenv
	}
	return b
}

// bindCall validates the arguments of a call that is to run.
func (s *session) bindCall(ctx context.Context, inv *invocation) *Error {
	if inv.command().Handler == nil {
		return usageError("MISSING_HANDLER", inv.path()+" has no handler", "Call a command that does something.")
	}
	if err := s.openProfile(ctx, inv, nil); err != nil {
		return err
	}
	breaches, err := s.bind(ctx, inv)
	if err != nil {
		return err
	}
	for _, warning := range inv.deprecations(s.caller) {
		s.warn(warning)
	}
	return s.admit(ctx, inv, breaches)
}

// admit is approve for a call that is about to run, and so needs its profile's secrets.
func (s *session) admit(ctx context.Context, inv *invocation, breaches []binding.Breach) *Error {
	if err := s.approve(inv, breaches); err != nil {
		return err
	}
	return s.fetchSecrets(ctx, inv)
}

// deprecations returns a warning for each deprecated thing that a bound call uses.
func (inv *invocation) deprecations(names binding.Namer) []string {
	var warnings []string
	if advice := inv.deprecated(); advice != "" {
		warnings = append(warnings, inv.path()+" is deprecated: "+advice)
	}
	for i := range inv.params.Params {
		p := &inv.params.Params[i]
		switch v := inv.args.Value(p.Key); {
		case p.Meta.Deprecated == "" || v.Source == binding.Absent || v.Source == binding.Default:
		case v.Source == binding.Env:
			warnings = append(warnings, "$"+p.Meta.Env+" is deprecated: "+p.Meta.Deprecated)
		default:
			warnings = append(warnings, names.NameParam(p)+" is deprecated: "+p.Meta.Deprecated)
		}
	}
	return warnings
}

// bind gives every parameter its value, and returns the rules of the usage that are broken.
func (s *session) bind(ctx context.Context, inv *invocation) ([]binding.Breach, *Error) {
	if err := s.readInputs(ctx, inv); err != nil {
		return nil, err
	}
	inv.args.Secrets = s.secrets()
	binder := s.binder(inv)
	binder.Bind()
	s.amend(func(n *notes) { n.mask = inv.args.Secrets })
	if inv.args.Secrets.Full() {
		message := fmt.Sprintf("the arguments hold more than %d secrets, counting the ways to spell each", secret.MaxSpellings)
		return nil, usageError("PARSE_ERROR", message, "Split the call into smaller ones.")
	}
	return binder.Breaches(), nil
}

// readInputs reads the values that a line points to, as @file and --token-stdin do.
func (s *session) readInputs(ctx context.Context, inv *invocation) *Error {
	inFiles, piped := inv.args.FileParams(inv.params), inv.args.StdinParams(inv.params)
	if s.skipsFiles {
		for _, p := range inFiles { // It counts as given.
			inv.args.SetValue(p.Key, binding.Value{Source: binding.Caller})
		}
		return nil
	}
	if s.checkOnly {
		piped = nil
	}
	if len(inFiles)+len(piped) == 0 {
		return nil
	}
	ctx, cancel := s.withTimeout(ctx, inv.args.Flag(flagTimeout), 0)
	defer cancel()
	inv.args.ReadFiles(ctx, inFiles, s.app.Name, s.caller)
	if len(piped) > 0 {
		inv.args.ReadStdin(ctx, piped[0], s.streams.Stdin, len(piped) > 1 || inv.args.On(flagStdin))
	}
	if ctx.Err() != nil {
		return endOf(ctx)
	}
	return s.refuse(inv)
}

// approve marks bound arguments as valid, or else refuses them.
func (s *session) approve(inv *invocation, breaches []binding.Breach) *Error {
	if len(breaches) > 0 {
		s.binder(inv).Report(breaches)
	}
	if err := s.refuse(inv); err != nil {
		return err
	}
	inv.valid = true
	if inv.args.On(flagDryRun) && !inv.honoursDryRun() {
		return usageError("DRY_RUN_UNSUPPORTED", inv.path()+" has no dry run, so nothing was done",
			"Leave out "+s.caller.nameSetting(flagDryRun)+" only if the command should really run.")
	}
	return nil
}

// refuse joins the mistakes that were found in a call into one error, with the
// code of the first. It returns nil if there are none.
func (s *session) refuse(inv *invocation) *Error {
	problems := inv.args.Problems
	if len(problems) == 0 {
		return nil
	}
	e := usageError(problems[0].Code, problems.Message(), problems.Fix(s.caller.usageFix(inv)))
	if len(problems) > 1 {
		e.Data = json.RawMessage(jsonw.Plain(map[string]binding.Problems{"problems": problems.Shown()}))
	}
	return e
}

// withTimeout applies the text of --timeout, which counts from the start of the
// call, with some extra time. Without a valid text it sets no deadline.
func (s *session) withTimeout(ctx context.Context, text string, extra time.Duration) (context.Context, context.CancelFunc) {
	if text == "" {
		return ctx, func() {}
	}
	timeout, _ := schema.ParseDuration(text) // Binding reports a bad one.
	if timeout <= 0 {
		return ctx, func() {}
	}
	return context.WithDeadlineCause(ctx, s.started.Add(timeout).Add(extra), &Error{
		Exit: ExitTimeout, Message: fmt.Sprintf("the deadline of %v passed", timeout), Err: context.DeadlineExceeded,
		Fix: "Check what was done, then call again with a longer --timeout.",
	})
}

// quietIO returns the streams of a handler that answers with an envelope. What it
// prints goes to standard error.
func (s *session) quietIO(inv *invocation) IO {
	streams := IO{s.streams.Stdin, s.streams.Stderr, s.streams.Stderr}
	// The stream is wrapped only where it matters, since that hides an *os.File: a
	// list or a dry run offers its own call again, which would need the same input.
	if inv.args.On(flagStdin) || inv.paged || inv.args.On(flagDryRun) {
		streams.Stdin = watchedStdin{streams.Stdin, s}
	}
	return streams
}

// A watchedStdin notes that standard input was read.
type watchedStdin struct {
	io.Reader
	session *session
}

func (w watchedStdin) Read(p []byte) (int, error) {
	w.session.markRead(flagStdin)
	return w.Reader.Read(p)
}

// newCall returns what policies, middleware and the handler see of an invocation.
func (s *session) newCall(inv *invocation, streams IO) *Call {
	args := inv.args.Object(inv.params, nil)
	args.Close('}')
	return &Call{
		Args: json.RawMessage(args), IO: streams, App: s.app, Op: inv.op,
		Safety: inv.command().Safety, Surface: s.caller.surface(), RawArgs: inv.args.RawWords,
		session: s, inv: inv,
	}
}

// execute runs the policies, the middleware, the gate and the handler.
func (s *session) execute(ctx context.Context, c *Call, handler Handler) (any, *Error) {
	inv := c.inv
	value, err := s.supervise(ctx, func() (any, error) {
		if err := s.authorize(ctx, c); err != nil {
			return nil, err
		}
		next := inv.atLevel(inv.params.Level(), func(ctx context.Context, c *Call) (any, error) { return s.handle(ctx, inv, c, handler) })
		for level := inv.params.Level(); level >= inv.outermostGovernor(); level-- {
			for _, wrap := range slices.Backward(inv.chain[level].Middleware) {
				next = inv.atLevel(level, wrap(next))
			}
		}
		value, err := next(ctx, c)
		return s.saveIfFile(ctx, inv, value, err) // Middleware may have answered with a file of its own.
	})
	if err == nil {
		return value, nil
	}
	failure := classify(ctx, err, ExitFailure)
	if cmd := inv.command(); failure.Exit == ExitTimeout && ctx.Err() != nil && (cmd.Safety == ReadOnly || cmd.Idempotent) {
		failure.Retryable = true
	}
	return nil, failure
}

// authorize holds a call to the values that the host has fixed, and asks every
// policy on the way to its command.
func (s *session) authorize(ctx context.Context, c *Call) error {
	for _, p := range c.inv.params.Params {
		if fixed := string(s.caller.fixed()[p.DeclaredKey()]); fixed != "" && p.Level == 0 && c.inv.args.Value(p.Key).JSON != fixed {
			return Errorf(ExitDenied, "%q was fixed when the server started", p.Key).WithFix("Leave it out.")
		}
	}
	for level := c.inv.outermostGovernor(); level < len(c.inv.chain); level++ {
		policy := c.inv.chain[level].Policy
		if policy == nil {
			continue
		}
		if err := policy(ctx, c.seenFrom(level)); err != nil {
			return classify(ctx, err, ExitDenied)
		}
	}
	return nil
}

// handle is the inner end of the middleware chain: the plan, the gate, and then the handler.
func (s *session) handle(ctx context.Context, inv *invocation, c *Call, handler Handler) (any, error) {
	s.record(func(n *notes) { n.pastMiddleware = true })
	dryRun := inv.isDryRun(c)
	if denial := s.refuseWrite(inv, dryRun); denial != nil { // Middleware may have taken the dry run away.
		return nil, denial
	}
	plan, err := s.makePlan(ctx, inv, c)
	if err != nil {
		return nil, err
	}
	if dryRun && plan != "" {
		return c.Plan, nil
	}
	if refusal := s.gate(inv, c, plan); refusal != nil {
		return nil, refusal
	}
	if refusal := inv.checkOutput(); refusal != nil {
		return nil, refusal
	}
	if ctx.Err() != nil {
		return nil, endOf(ctx)
	}
	value, err := handler.handle(ctx, c)
	s.record(func(n *notes) { n.handlerRan = err == nil })
	// A file is read here, while the deadlines, locks and logs of middleware still cover it.
	value, err = s.saveIfFile(ctx, inv, value, err)
	if inv.streams() {
		s.events.progress.Flush(c.sendProgress)
	}
	if err != nil && ctx.Err() != nil { // Middleware should see which signal it was.
		return value, classify(ctx, err, ExitFailure)
	}
	return value, err
}
