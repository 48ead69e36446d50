package astralis

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/journal"
)

// This file is a child's part in a run that several machines share. How they
// reach each other, and where journals are kept, only the parent knows.

// defined holds the workflows by name. A name that two have leads to nil.
var defined catalog

type catalog struct {
	mu    sync.Mutex
	named map[string]*definition
}

func (c *catalog) add(d *definition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.named == nil {
		c.named = map[string]*definition{}
	}
	if _, taken := c.named[d.name]; taken {
		c.named[d.name] = nil
	} else {
		c.named[d.name] = d
	}
}

func (c *catalog) snapshot() map[string]*definition {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.named)
}

// A cluster is the way to the other machines.
type cluster struct {
	conn *pipe.Conn
	// workflows were defined before any run began, so every machine has them.
	workflows map[string]*definition
}

func (d *definition) serveCluster(conn *pipe.Conn) {
	c := &cluster{conn, defined.snapshot()}
	pipe.Handle(conn, pipe.OpLead, func(ctx context.Context, j job, _ func()) (rawResult, error) {
		opts, err := c.options(j)
		if err != nil {
			return rawResult{}, err
		}
		if opts.cluster = c; opts.Journal.Len() == 0 {
			return d.start(ctx, []byte(j.Input), opts)
		}
		return d.resume(ctx, j.Journal, opts)
	})
	pipe.Handle(conn, pipe.OpBatch, func(ctx context.Context, j job, _ func()) (rawResult, error) {
		opts, err := c.options(j)
		if err != nil {
			return rawResult{}, err
		}
		sub := c.workflows[j.Batch.Workflow]
		if sub == nil {
			return rawResult{}, misconfigured("this worker has no workflow %q: define it on every machine alike", j.Batch.Workflow)
		}
		return sub.runBatch(ctx, j.Batch, opts)
	})
}

// options are those of a job whose journal the parent keeps.
func (c *cluster) options(j job) (Options, error) {
	opts := viaParent(c.conn, j)
	opts.code = j.Code
	text, err := os.ReadFile(j.Journal)
	if err == nil {
		opts.Past, err = journal.ReadPart(text)
	}
	if err == nil {
		opts.Journal = journal.NewWriter(parentStore{c.conn}, j.Journal, opts.RunID, len(opts.Past.Events))
	}
	return opts, err
}

type parentStore struct{ conn *pipe.Conn }

func (p parentStore) Write(lines []byte) (int, error) {
	return len(lines), p.conn.Notify(pipe.OpAppend, string(lines))
}

func (p parentStore) Sync() error {
	_, err := pipe.Call[struct{}](context.Background(), p.conn, pipe.OpSync, nil, nil)
	return err
}

func (parentStore) Close() error { return nil }

// do has some machine work on a batch, and returns the batch's journal, with the
// reason if none could finish it. After an error, the batch may still be going.
func (c *cluster) do(ctx context.Context, batch *pipe.Batch, run *Options) (part *journal.Run, failure, err error) {
	opts := Options{Model: run.Model, Retries: run.Retries, StallTimeout: run.StallTimeout, MaxAgentDepth: run.MaxAgentDepth, Park: run.Park}
	got, err := pipe.Call[pipe.Part](ctx, c.conn, pipe.OpSpread, job{Options: opts, Batch: batch}, nil)
	if err != nil {
		return nil, nil, err
	}
	if got.Failure != "" {
		failure = errors.New(got.Failure)
	}
	part, err = journal.ReadPart([]byte(got.Journal))
	return part, failure, err
}

// runBatch starts or resumes a run that has only the steps of a batch, and those
// that lead to them. How each item went is for the fan-out to read in the journal.
func (d *definition) runBatch(ctx context.Context, batch *pipe.Batch, opts Options) (rawResult, error) {
	outline := *d
	outline.call = func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
		s, err := current(ctx)
		for _, ancestor := range batch.Path {
			if err == nil {
				s = s.child(ancestor.Ordinal, ancestor.Kind, ancestor.Name)
				err = s.begin()
			}
		}
		if err != nil {
			return nil, err
		}
		if !batch.Deadline.IsZero() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, batch.Deadline)
			defer cancel()
		}
		s.newWorkerPool().work(ctx, slices.Sorted(maps.Keys(batch.Items)), batch.Concurrency, func(w *step, i int) error {
			_, err := perform(ctx, w, func(ctx context.Context, _ *step) (json.RawMessage, error) { return d.call(ctx, batch.Items[i]) })
			return err
		})
		return json.RawMessage("null"), nil
	}

	opts.Budget = batch.Grant.Caps
	past := opts.Past
	r := newRun(ctx, &outline, opts, past)
	r.budget = budgetOf(batch.Grant, past.Events)
	if len(past.Events) == 0 {
		return r.execute(nil, journal.RunStart{Workflow: d.name, FormatVersion: journal.FormatVersion, Title: opts.Title, Launch: r.launch(), Input: json.RawMessage("null")})
	}
	resumed := journal.RunResumed{Launch: r.launch(), Rules: journal.Rules}
	if err := reopen(past, resumed); err != nil {
		return rawResult{}, err
	}
	return r.execute(nil, resumed)
}
