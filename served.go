package astralis

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/astralis-go/astralis/internal/worker/terms"
	"github.com/astralis-go/astralis/journal"
)

// This file has what is different for a run that workers serve.

// terms returns those of the worker that the run belongs to, or zero ones.
func (r *run) terms() terms.Terms { return terms.Of(r.ctx, r.id) }

// code identifies the workflow's code, if workers run it.
func (r *run) code() string { return cmp.Or(r.terms().Code, r.opts.code) }

// queue records a new run, for a worker to take. It calls none of the workflow's steps.
func (r *run) queue(start journal.RunStart) (rawResult, error) {
	defer r.cancel(nil)
	if err := guard(func() error { return r.checkInput(start.Input) }); err != nil {
		return rawResult{}, err
	}
	if _, secret := r.redactor().JSON(start.Input); secret {
		return rawResult{}, misconfigured("the input holds one of your secrets, which is never stored, so no worker could read it: have the workflow get it from its environment")
	}
	start.PID = 0
	_, err := r.write("", start)
	if err == nil {
		_, err = r.write("", journal.RunQueued{})
	}
	return rawResult{RunID: r.id}, err
}

func checkInput[In any](text json.RawMessage) error {
	_, err := decode[In](theInput, text)
	return err
}

// forWorkers returns the event that ends this process's part, with what the next worker must know.
func (r *run) forWorkers(closing journal.Payload) journal.Payload {
	switch event := closing.(type) {
	case journal.RunInterrupted:
		if event.Reason == journal.Queued {
			return journal.RunQueued{}
		}
		event.Tried = r.triedCode(event)
		return event
	case journal.RunParked:
		if event.Stopped == nil {
			break
		}
		if event.Stopped.Reason == journal.Queued {
			return journal.RunQueued{Waiting: event.Waiting}
		}
		event.Stopped.Tried = r.triedCode(*event.Stopped)
	}
	return closing
}

// maxTried is far more versions than serve at once. Each deploy adds one, and a database indexes the list.
const maxTried = 32

// triedCode returns the code from which a run has diverged, in this process and those just before it.
// Without the earlier ones, the workers of two versions would pass it back and forth.
func (r *run) triedCode(stop journal.RunInterrupted) (tried []string) {
	if stop.Reason != journal.Diverged || r.code() == "" {
		return nil
	}
	if r.past != nil {
		tried = triedBefore(r.past.Events)
	}
	if !slices.Contains(tried, r.code()) {
		tried = append(tried, r.code())
	}
	return tried[max(0, len(tried)-maxTried):]
}

func triedBefore(events []*journal.Event) []string {
	for _, e := range slices.Backward(events) {
		switch e.Type {
		case journal.TypeRunInterrupted:
			stop, _ := journal.Decode[journal.RunInterrupted](e) // a damaged one has none
			return stop.Tried
		case journal.TypeRunParked:
			if parked, _ := journal.Decode[journal.RunParked](e); parked.Stopped != nil {
				return parked.Stopped.Tried
			}
			return nil
		}
	}
	return nil
}
