package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/attempts"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// NewAttempts returns the job of making count attempts at a task, which take the
// models in turn. With no models, they all have the session's.
func (s Session) NewAttempts(task string, schema json.RawMessage, count int, models []string, waitForAll bool) (*Job, error) {
	switch {
	case s.Agent.Check.Command == "":
		return nil, errors.New(`--attempts needs a check to choose by, such as --check "go test ./..."`)
	case count < 1 || count > attempts.Max:
		return nil, fmt.Errorf("--attempts must be from 1 to %d", attempts.Max)
	case len(models) > count:
		return nil, fmt.Errorf("--model names %d models, so --attempts must be at least that", len(models))
	case s.Agent.Grants.AllowGit:
		return nil, errors.New("an attempt can't write to git, since only its files are applied: leave out --allow-git")
	case len(models) == 0:
		models = []string{s.Engine.Model}
	}
	j, err := s.NewTask(task, schema)
	j.plan = &attempts.Plan{Task: task, Schema: schema, WaitForAll: waitForAll}
	for i := range count {
		j.plan.Models = append(j.plan.Models, models[i%len(models)])
	}
	return j, err
}

// NewApply returns the job of applying the attempt that ref names, as a new run in that attempt's folder.
func (s Session) NewApply(ctx context.Context, ref string) (*Job, error) {
	place, err := s.Locate(ctx, ref)
	if err != nil {
		return nil, err
	}
	attempt, err := place.Summary(ctx)
	switch {
	case err != nil:
		return nil, err
	case !store.IsAttempt(place.Path):
		return nil, fmt.Errorf("run %s is not an attempt: add the number of one, as in %[1]s.1", attempt.ID)
	case attempt.Status == journal.StatusRunning:
		return nil, fmt.Errorf("attempt %s is still going: wait for it, or cancel its run", attempt.ID)
	}
	path := s.Abs(place.Path)
	home := s.At(filepath.Join(path, "..", "..", "..", journal.FileName))
	run, err := home.Load(ctx)
	if err != nil {
		return nil, err
	}
	own := runs.IsOwn(home.Path, "")
	j := &Job{Session: s, ID: journal.NewID()}
	if err := j.takePlan(run, own); err != nil {
		return nil, err
	}
	j.plan.Apply = path
	j.plan.Models = nil
	if err := j.Session.enter(run.ID, run.Start.Cwd, &home, own); err != nil {
		return nil, err
	}
	j.runsDir, err = j.Session.Tasks()
	return j, err
}

// takePlan has a job go by the plan of a run of attempts. That names a command
// to run and changes to make, so the run has to be the user's own.
func (j *Job) takePlan(run *journal.Run, own bool) error {
	if !own {
		return fmt.Errorf("run %s was not started by you, so its attempts can be read and replayed, but not resumed or applied", run.ID)
	}
	plan, err := attempts.PlanIn(run)
	if err != nil {
		return err
	}
	j.plan = &plan
	j.Session.Cluster = nil
	return plan.Restore(&j.Session.Agent.Options)
}

// prepareAttempts opens the agent of the workspace itself, which only runs the check.
func (j *Job) prepareAttempts(ctx context.Context) (err error) {
	s := j.Session
	if j.Env, err = s.Setup(); err != nil {
		return err
	}
	if j.past == nil {
		for i, name := range j.plan.Models {
			info, err := j.Env.Router.Describe(ctx, name)
			if err != nil {
				return err
			}
			j.plan.Models[i] = cmp.Or(info.Name, name)
		}
	}
	opts := s.AgentOptions(j.Env)
	opts.OneTask = true
	if j.Agent, err = s.NewAgent(opts); err != nil {
		return err
	}
	j.Options = s.TurnOptions(j.Env)
	j.Attempts = attempts.NewRunner(j.Agent)
	j.Attempts.OnEvent = j.Options.OnEvent
	if j.plan.Apply != "" {
		return nil
	}
	if len(opts.MCPServers) > 0 {
		s.note("note: attempts get no MCP tools, which would act outside their copies")
	}
	return j.Agent.CanConfineAttempts()
}

// runAttempts is [Job.Run] for a job that has a plan.
func (j *Job) runAttempts(ctx context.Context, opts astralis.Options) (_ Result, err error) {
	if j.place.Path == "" {
		if opts.RunsDir, opts.RunID, err = j.Session.newAgentRun(j.ID); err != nil {
			return Result{}, err
		}
		return withReply(j.Attempts.Start(ctx, *j.plan, opts))
	}
	if opts.Journal, opts.Past, err = j.Session.openAgentRun(j.Path()); err != nil {
		return Result{}, err
	}
	defer opts.Journal.Close()
	return withReply(j.Attempts.Resume(ctx, opts))
}

func replayAttempts(ctx context.Context, path string) (Result, error) {
	return withReply(attempts.Replay(ctx, path))
}

// withReply gives a result the output of the attempt that was applied.
func withReply(result astralis.Result[attempts.Outcome], err error) (Result, error) {
	reply := result.Output.Reply
	if reply == nil && err == nil { // the attempt had not finished
		reply = json.RawMessage(`""`)
	}
	return Result{Output: reply, RunID: result.RunID, Journal: result.Journal, Spend: result.Spend}, err
}

// loadApplied returns the attempt that a run has applied.
func loadApplied(run *journal.Run) (*journal.Run, error) {
	applied, ok := attempts.AppliedIn(run)
	if !ok {
		return nil, fmt.Errorf("run %s applied none of its attempts, so there is no work to continue: apply one first, or leave out --continue", run.ID)
	}
	return journal.Load(applied.Journal)
}

// adviseOnAttempts is [Advise] for the errors of a run of attempts. It returns false for any other.
func adviseOnAttempts(err error) ([]Suggestion, bool) {
	if unfinished, ok := errors.AsType[*attempts.UnfinishedError](err); ok && unfinished.Limit != "" {
		return []Suggestion{{Remedy: RaiseLimit, Text: "resume with", Limit: unfinished.Limit}}, true
	}
	if _, ok := errors.AsType[*attempts.ConflictError](err); ok {
		return []Suggestion{{Remedy: Resume, Text: "set those changes aside, and apply it with"}}, true
	}
	if _, ok := errors.AsType[*attempts.FailsHereError](err); ok {
		return []Suggestion{{Text: "`astralis undo` takes it back"}, {Remedy: Resume, Text: "to run the check again"}}, true
	}
	return nil, errors.Is(err, attempts.ErrNoWinner)
}
