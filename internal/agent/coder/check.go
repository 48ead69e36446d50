package coder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/tool"
)

// This file runs the user's check each time that the model gives its final reply.

// maxCheckChanges is how many of the files that a check changes are named.
const maxCheckChanges = 10

// A checker reviews the replies of one task or turn. Each try is a step under the agent's.
type checker struct {
	spec check.Spec
	run  tryFunc

	tries int
	last  checkTry
}

// A tryFunc makes the try with the given number. A replay has them all on record, and needs none.
type tryFunc func(ctx context.Context, number int, reply json.RawMessage) (checkTry, error)

// A checkTry is the result of such a step.
type checkTry struct {
	check.Outcome
	// Objection is what the model is told, if it is to go on.
	Objection string `json:"objection,omitempty"`
	// Skipped says that the turn could change nothing, so that there was nothing to check.
	Skipped bool `json:"skipped,omitzero"`
}

// reviewedBy has a loop's replies checked, if the brief has a check. Otherwise it returns nil.
func (b Brief) reviewedBy(loop *astralis.Loop, run tryFunc) *checker {
	if b.Check == nil {
		return nil
	}
	k := &checker{spec: *b.Check, run: run}
	loop.Review = k.review
	return k
}

func (k *checker) review(ctx context.Context, reply json.RawMessage) (objection string, err error) {
	k.tries++
	k.last, err = astralis.DoIdempotent(ctx, check.StepName, func(ctx context.Context) (checkTry, error) {
		return k.run(ctx, k.tries, reply)
	})
	return k.last.Objection, err
}

// err returns the error of a task whose agent has finished. The checker may be nil.
func (k *checker) err() error {
	switch {
	case k == nil:
		return nil
	case k.tries == 0:
		return errors.New("the task's result was supplied, so its check has not run: check it in a follow-up, with --continue")
	case k.last.Failure != "":
		return &check.FailedError{Failure: k.last.Failure, Tries: k.tries}
	}
	return nil
}

// tryCheck lets all else that may change files come first, and then runs the check. A pass
// that has changed files says nothing of those, so the check is then run once more.
func (r *changeRecorder) tryCheck(ctx context.Context, spec check.Spec, number int, reply json.RawMessage, inChat bool) (try checkTry, err error) {
	c := r.coder
	if err := r.endTurn(ctx, reply); err != nil {
		return try, err
	}
	if inChat && c.isHeld() {
		return checkTry{Skipped: true}, nil
	}
	stopped := !inChat && len(c.Jobs()) > 0
	if !inChat { // a chat's jobs may be a server that the user is trying
		if err := c.endJobs(ctx, r); err != nil {
			return try, err
		}
	}
	start := check.Start{Command: spec.Command, Try: number, Tries: spec.Tries}
	try.Outcome, err = r.runCheck(ctx, spec, start)
	if err == nil && try.Failure == "" && len(try.Changed) > 0 {
		start.Again = true
		try.Outcome, err = r.runCheck(ctx, spec, start)
	}
	if try.Failure != "" && number < spec.Tries && !c.changesNothing() {
		try.Objection = spec.Objection(number, try.Outcome)
		if stopped {
			try.Objection += " Background jobs are stopped before each check, so it can't count on one."
		}
	}
	return try, err
}

// runCheck runs the command once, and journals that with what it changed.
func (r *changeRecorder) runCheck(ctx context.Context, spec check.Spec, start check.Start) (check.Outcome, error) {
	c := r.coder
	var err error
	if spec.Command, err = c.commandOf(spec); err != nil {
		return check.Outcome{}, err
	}
	if err := astralis.Record(ctx, start); err != nil {
		return check.Outcome{}, err
	}
	earlier := len(r.recordsFrom(0))
	outcome, err := spec.Run(ctx, func(options tool.BashOptions) tool.Tool {
		return r.unaskedShell(tool.AgentBashOptions{BashOptions: options, Tmp: c.world.Tmp}, false)
	})
	if err != nil {
		return outcome, err
	}
	files, _, err := changes.Net(ctx, r.opts, ownRecords(r.recordsFrom(earlier)))
	if err != nil {
		return outcome, err
	}
	for _, file := range files {
		if !file.Ignored && len(outcome.Changed) < maxCheckChanges {
			outcome.Changed = append(outcome.Changed, file.Path.String())
		}
	}
	outcome.Again = start.Again
	outcome.Output = c.secrets.Set().Text(outcome.Output)
	return outcome, astralis.Record(ctx, outcome)
}

// ownRecords leaves out those that open a call, such as a hold on jobs that is still going.
func ownRecords(records []changes.Record) []changes.Record {
	return slices.DeleteFunc(records, func(r changes.Record) bool { return r.Open })
}

// commandOf returns the command to run, with any secret that the journal lacks.
func (c *Coder) commandOf(spec check.Spec) (string, error) {
	if err := c.canCheck(); err != nil {
		return "", err
	}
	given := c.Check().Command
	switch {
	case given != "" && (given == spec.Command || redact.Matches(spec.Command, given)):
		return given, nil
	case given != "":
		return "", fmt.Errorf("this task's check is %q, and can't be changed: leave out --check, or give the new one to a follow-up with --continue", spec.Command)
	case len(redact.Markers(spec.Command)) > 0:
		return "", errors.New("the check has a secret in it, which no journal keeps: give it again with --check")
	}
	return spec.Command, nil
}

// canCheck says why no check can run, if none can. A check runs files that the model
// can edit, so like a hook it leaves the sandbox only in mode unbound.
func (c *Coder) canCheck() error {
	if err := c.sandboxProblem(); err != nil && !c.Permissions().Unbound {
		return fmt.Errorf("a check runs in the sandbox, and %w. Only --mode unbound runs it without one", err)
	}
	return nil
}

// Check returns the check that the user has chosen for the next task or turn.
func (c *Coder) Check() check.Options {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.opts.Check
}

// SetCheck replaces its command. With an empty one there is no check.
func (c *Coder) SetCheck(command string) error {
	if command != "" {
		if err := cmp.Or(check.Validate(command), c.canCheck()); err != nil {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.opts.Check.Command = command
	return nil
}

// RunCheck runs the check of the options once, with no model. Ctx must be that of a run, whose
// journal gets the check's events and the record of what it changed.
func (c *Coder) RunCheck(ctx context.Context) (check.Outcome, error) {
	recorder, err := c.startRecorder(ctx, baseline{})
	if err != nil {
		return check.Outcome{}, err
	}
	spec := c.Check().Spec(c.project(), "")
	outcome, err := recorder.runCheck(ctx, spec, check.Start{Command: c.secrets.Set().Text(spec.Command), Try: 1, Tries: 1})
	return outcome, errors.Join(err, recorder.close(ctx))
}

// addCheck gives a brief the user's check and protected paths, and tells the model of them.
// Asked is all that the user has typed in the conversation.
func (c *Coder) addCheck(ctx context.Context, b *Brief, asked string, opts astralis.Options) error {
	var paragraphs []string
	if b.Protected = c.protection.names(); b.Protected != nil {
		paragraphs = append(paragraphs, protectedPrompt(b.Protected))
	}
	if chosen := c.Check(); chosen.Command != "" {
		spec := chosen.Spec(c.project(), asked)
		if _, err := c.commandOf(spec); err != nil {
			return err
		}
		spec.Command = c.secrets.Set().Text(spec.Command)
		spec.MaxOutput = min(check.MaxOutput, c.window(ctx, opts)/2) // about an eighth of it
		b.Check = &spec
		paragraphs = append(paragraphs, spec.Prompt())
	}
	if paragraphs != nil {
		b.System += "\n\n" + c.secrets.Set().Text(strings.Join(paragraphs, "\n\n"))
	}
	return nil
}

// reportCheck journals the verdict, once all of the work's changes are on record.
func (r *changeRecorder) reportCheck(ctx context.Context, k *checker) error {
	if k.tries == 0 || k.last.Skipped {
		return nil
	}
	touched, err := r.coder.touchedBy(ctx, k.spec, r.recordsFrom(0))
	if err != nil {
		return err
	}
	report := k.spec.Report(k.tries, k.last.Outcome, touched)
	report.Jobs = len(slices.DeleteFunc(r.coder.Jobs(), func(job tool.Job) bool { return job.ReadOnly }))
	return astralis.Record(ctx, report)
}

// touchedBy returns what the records change of the files that a pass depends on, with what was touched earlier.
func (c *Coder) touchedBy(ctx context.Context, spec check.Spec, records []changes.Record) (check.Touched, error) {
	opts, err := TrackOptions(c.workspace, c.runsDir)
	if err != nil {
		return check.Touched{}, err
	}
	files, problems, err := changes.Net(ctx, opts, records)
	touched := spec.Earlier
	touched.Files = slices.Clone(touched.Files)
	touched.Unknown = slices.Compact(slices.Sorted(slices.Values(slices.Concat(touched.Unknown, problems))))
	for _, file := range files {
		path := string(file.Path)
		role := spec.RoleOf(path)
		if role == check.Test && check.MayBeOutput(path) && (file.Ignored || file.Status == changes.Created) {
			role = ""
		}
		if role == "" && (c.isProtected(path) || c.protection.leadsThrough(path)) {
			role = check.Protected
		}
		if role != "" {
			touched.Add(check.Touch{Path: file.Path.String(), Status: string(file.Status), Role: role})
		}
	}
	return touched, err
}

// RunsCommandsUnasked reports whether the mode lets a command run that the user has not seen.
func (c *Coder) RunsCommandsUnasked() bool {
	shell := c.Permissions().Shell
	return shell == mode.Allow || shell == mode.Inspect
}
