package cli

import (
	"context"
	"sync"

	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/view/otlp"
	"github.com/astralis-go/astralis/internal/view/trace"
	"github.com/astralis-go/astralis/journal"
)

// observability serves all the runs of the process that have it on.
var observability observers

// observerFor returns what takes a run's events, or nil if observability is off.
// A choice of "on" or "off" outranks the setting.
func observerFor(env *setup.Env, choice string) func(journal.Event) {
	if choice == "on" || choice == "" && env.Settings.Observability {
		return observability.start()
	}
	return nil
}

// observers record traces and export spans. What goes wrong with either is a
// warning, and never changes a run.
type observers struct {
	mu       sync.Mutex
	started  bool
	recorder *trace.Recorder
	exporter *otlp.Exporter
}

// start readies the observers, and returns the function that gives them an event.
func (o *observers) start() func(journal.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.started {
		o.started = true
		store, err := trace.UserStore()
		if err == nil {
			o.recorder = store.Record()
		} else {
			note("warning: no trace is recorded: %v", err)
		}
		if o.exporter, err = otlp.Start(context.Background()); err != nil {
			note("warning: no spans are exported: %v", err)
		}
	}
	recorder, exporter := o.recorder, o.exporter
	return func(e journal.Event) {
		if recorder != nil {
			recorder.Event(e)
		}
		if exporter != nil {
			exporter.Event(e)
		}
	}
}

// stop finishes what was started, if anything.
func (o *observers) stop() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.exporter != nil {
		if err := o.exporter.Close(); err != nil {
			note("warning: not all spans were exported: %v", err)
		}
	}
	if o.recorder != nil {
		if err := o.recorder.Close(); err != nil {
			note("warning: the trace is incomplete or missing: %v", err)
		}
	}
	o.started, o.recorder, o.exporter = false, nil, nil
}
