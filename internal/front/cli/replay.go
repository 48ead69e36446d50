package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/journal"
)

var errChat = errors.New("is a chat: run astralis in its folder, and choose it with /sessions; /tree and /fork go on from an earlier turn")

func (a *app) replayCommand() *cobra.Command {
	s := &sequel{job: job{app: a}}
	var from string
	cmd := &cobra.Command{
		Use:   "replay RUN",
		Short: "Run today's code on a run's recorded answers, offline",
		Long: `Run today's code on the answers that a run recorded. It needs no key, calls no model,
tool or Do body, and leaves the journal as it is. It prints the result, or stops at
the first step that differs and shows the difference. For a chat, it replays every turn
and prints the last reply.

With --from, it replays up to that step and goes live from there, as a new run.
The flags for models, budgets and modes apply only then.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := s.open(args[0])
			if errors.Is(err, errChat) && from == "" {
				err = nil // it can't go live here, but it replays
			}
			if err != nil {
				return err
			}
			if from != "" {
				return s.branch(cmd.Context(), p, args[0], from)
			}
			if err := refuse(cmd, "applies only with --from", "detach", "json", "park", "model", "input", "input-file"); err != nil {
				return err
			}
			return s.replay(cmd.Context(), p)
		},
	}
	s.register(cmd)
	cmd.Flags().StringVar(&from, "from", "", "the id or the name of the `step` to go live at")
	return cmd
}

func (s *sequel) replay(ctx context.Context, p past) error {
	replay := coder.Replay
	isChat := p.Start.Workflow == coder.ChatWorkflow
	if isChat {
		replay = coder.ReplayChat
	} else if p.source != "" {
		program, err := build(ctx, p.source)
		if err != nil {
			return err
		}
		if p.own && exists(p.Start.Cwd) {
			program.Dir = p.Start.Cwd
		}
		replay = program.Replay
	}
	id := p.ID
	p.Run = nil // the replay reads it for itself
	result, err := replay(ctx, p.path)
	if stop, ok := errors.AsType[*astralis.InterruptedError](err); ok && stop.Reason == journal.Diverged && stop.StepID != "" && !isChat {
		printError(err)
		note("to go live from there: %s", s.commandOn("replay", id, append([]string{"--from", stop.StepID}, s.again()...)...))
		note("journal: %s", p.path)
		return exitStatus(statusFailed)
	}
	return s.conclude(result, err, ending{text: p.source == "", replay: true})
}

// branch copies a run up to a step, and resumes the copy.
func (s *sequel) branch(ctx context.Context, p past, ref, from string) (err error) {
	if from, err = stepNamed(p.Run, from); err != nil {
		return err
	}
	if err := s.enter(&p, ref); err != nil {
		return err
	}
	runsDir := s.shelf().Workflows()
	if p.source == "" {
		if runsDir, err = s.shelf().Tasks(); err != nil {
			return err
		}
	} else if _, err := build(ctx, p.source); err != nil { // before there is a copy to leave behind
		return err
	}
	id, detached, err := s.begin(ctx, runsDir, s.choices.Input)
	if detached || err != nil {
		return err
	}
	w, err := journal.Create(runsDir, id)
	if err != nil {
		return err
	}
	p.Start.Source, p.Start.Cwd = p.source, s.shelf().Dir
	if err := errors.Join(p.ForkTo(w, from), w.Close()); err != nil {
		return err
	}
	runs.MarkOwn(w.Path(), p.source)
	if p, err = s.open(w.Path()); err != nil {
		return err
	}
	return s.carryOn(ctx, p, w.Path())
}

// stepNamed returns the id of the one step that has the given id or name.
func stepNamed(run *journal.Run, name string) (string, error) {
	if run.Step(name) != nil {
		return name, nil
	}
	var ids []string
	for step := range run.Root.Descendants() {
		if step.Name == name {
			ids = append(ids, step.ID)
		}
	}
	if len(ids) > 1 {
		return "", fmt.Errorf("%d steps are named %q, such as %s and %s: give an id", len(ids), name, ids[0], ids[1])
	}
	if len(ids) == 1 {
		return ids[0], nil
	}
	// Today's code may have a step after the last one on record.
	if name == fmt.Sprint(len(run.Root.Children)+1) {
		return name, nil
	}
	return "", fmt.Errorf("run %s has no step %q: `astralis journal %[1]s` lists them", run.ID, name)
}
