package session

import (
	"context"
	"sync"

	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/view/otlp"
	"github.com/astralis-go/astralis/internal/view/trace"
	"github.com/astralis-go/astralis/journal"
)

// Observers record traces and export spans, for all the runs of a process. They start
// with the first run that needs them. What goes wrong with either is a warning, and
// never changes a run.
type Observers struct {
	mu       sync.Mutex
	started  bool
	recorder *trace.Recorder
	exporter *otlp.Exporter
}

// observer returns what takes a run's events, or nil if observability is off.
// A choice of "on" or "off" outranks the setting.
func (s Session) observer(env *setup.Env, choice string) func(journal.Event) {
	o := s.Observers
	if o == nil || choice == "off" || choice == "" && !env.Settings.Observability {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.started {
		o.started = true
		traces, err := trace.UserStore()
		if err == nil {
			o.recorder = traces.Record()
		} else {
			s.note("warning: no trace is recorded: %v", err)
		}
		if o.exporter, err = otlp.Start(context.Background()); err != nil {
			s.note("warning: no spans are exported: %v", err)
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

// StopObservers finishes the traces and sends the last spans. Call it when no run is going.
func (s Session) StopObservers() {
	o := s.Observers
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.exporter != nil {
		if err := o.exporter.Close(); err != nil {
			s.note("warning: not all spans were exported: %v", err)
		}
	}
	if o.recorder != nil {
		if err := o.recorder.Close(); err != nil {
			s.note("warning: the trace is incomplete or missing: %v", err)
		}
	}
	o.started = false
	o.recorder, o.exporter = nil, nil
}
