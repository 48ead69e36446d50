package astralis

import (
	"cmp"
	"context"
	"encoding/json"
	"os"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

type rawResult = Result[json.RawMessage]

// start begins a run, or another turn of the one in opts.Journal, and sees it to its end.
func (d *definition) start(ctx context.Context, input json.RawMessage, opts Options) (rawResult, error) {
	if err := opts.check(); err != nil {
		return rawResult{}, err
	}
	if len(opts.Choices.Answers) > 0 {
		return rawResult{}, misconfigured("Run starts afresh, and would not use the answers: give them to Resume")
	}
	if opts.Journal == nil {
		w, err := store.Dir(cmp.Or(opts.RunsDir, DefaultRunsDir)).Create(ctx, cmp.Or(opts.RunID, journal.NewID()))
		if err != nil {
			return rawResult{}, misconfigured("the journal can't be created: %v; choose another folder, with --runs-dir or Options.RunsDir", err)
		}
		defer w.Close()
		opts.Journal = w
	}
	r := newRun(ctx, d, opts, nil)
	if r.journal.Len() > 0 {
		if steps := opts.Past.Root.Children; len(steps) > 0 {
			r.root.children = ordinal(steps[len(steps)-1].ID)
		}
		r.countPast(opts.Past)
		return r.execute(input, journal.RunResumed{Launch: r.launch(), Extend: true, Workflow: d.name, Input: asJSON(input)})
	}
	cwd, _ := os.Getwd() // only a record
	start := journal.RunStart{
		Workflow: d.name, FormatVersion: journal.FormatVersion, Title: opts.Title, Source: opts.Source,
		Cwd: cmp.Or(opts.Cwd, cwd), Launch: r.launch(), Input: asJSON(input),
	}
	if r.terms().Queue {
		return r.queue(start)
	}
	return r.execute(input, start)
}
