package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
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

// Trace sums up a trace's file, a run, or a run of which only the trace is left.
func (s Session) Trace(ctx context.Context, traces trace.Store, ref string) (*trace.Summary, error) {
	if info, err := os.Stat(ref); err == nil && info.Mode().IsRegular() {
		if summary, err := trace.Read(ref); !errors.Is(err, trace.ErrNotTrace) {
			return summary, err
		}
	}
	run, noJournal := s.Summary(ctx, ref)
	if noJournal == nil {
		return traces.Of(run)
	}
	files, err := traces.List()
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(f trace.File) bool { return ref == "" || !strings.HasPrefix(f.RunID, ref) })
	switch len(files) {
	case 0:
		return nil, noJournal
	case 1:
		return trace.Read(files[0].Path)
	}
	return nil, fmt.Errorf("%d traces start with %q: give more of the id", len(files), ref)
}
