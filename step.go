package astralis

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/journal"
)

// A step is a node of the run's tree. The root stands for the workflow itself.
type step struct {
	run    *run
	parent *step
	id     string
	kind   journal.Kind
	name   string

	items int // of a fan-out
	// ctx is the context that its code is given, less the step itself.
	ctx context.Context

	past    *journal.Step // what earlier processes recorded, if anything
	attempt int
	next    int // the first of its actions that has not been handed back
	cause   int // the seq of the event that the step is failing on
	// asked is true once the step has come to a question in this process.
	asked bool
	// effectDone is true once an effect that is not safe to repeat has succeeded.
	effectDone bool

	mu sync.Mutex
	// replaying is true of a step whose outcome is on record. Its code runs only to
	// be checked against that, and it writes nothing.
	replaying    bool
	children     int
	childRunning bool // a child is running that must end before another starts
	returned     bool // its code has returned, so no child may start
	closed       bool // its hooks have run too, so nothing may be recorded
	halted       *InterruptedError
	tasks        []*untypedTask // started by Go
	unwinding

	running      sync.WaitGroup // the child that makes it busy
	redoing      sync.Mutex
	skippedHooks func() error // the hooks that were skipped while it was settled
}

// maxDepth ends a runaway recursion while its errors, each holding all below it, are still small.
const maxDepth = 128

type stepKey struct{}

func current(ctx context.Context) (*step, error) {
	s, ok := ctx.Value(stepKey{}).(*step)
	if !ok {
		return nil, &NoActiveStepError{}
	}
	return s, nil
}

func (s *step) label() string { return label(s.id, s.kind, s.name) }

// ordinal returns the last number of a step's id.
func ordinal(id string) int {
	n, _ := strconv.Atoi(id[strings.LastIndexByte(id, '.')+1:])
	return n
}

// inStep runs body as the next child of the step that ctx belongs to.
func inStep[T any](ctx context.Context, kind journal.Kind, name string, body func(context.Context, *step) (T, error)) (T, error) {
	s, done, err := nextChild(ctx, kind, name)
	if err != nil {
		var zero T
		return zero, err
	}
	defer done()
	return perform(ctx, s, body)
}

// nextChild takes the next id under the step that ctx belongs to. No other can
// be taken until done is called, or the ids would depend on a race.
func nextChild(ctx context.Context, kind journal.Kind, name string) (child *step, done func(), err error) {
	s, err := current(ctx)
	if err != nil {
		return nil, nil, err
	}
	call := currentCall(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case call != nil && call.readOnly:
		return nil, nil, misconfigured("the tool %s is ReadOnly, so it may run beside others and can't start a step", call.name)
	case s.returned:
		return nil, nil, &NoActiveStepError{Ended: s.id}
	case s.halted != nil:
		return nil, nil, s.halted
	case name == "":
		return nil, nil, misconfigured("a step of kind %s has no name", kind)
	case strings.Count(s.id, ".") >= maxDepth-1:
		return nil, nil, misconfigured("the %s step %q is nested more than %d deep: use a loop in place of recursion", kind, name, maxDepth)
	case s.childRunning:
		return nil, nil, misconfigured("the %s step %q was started while another was running under %s, so their ids would be a race: "+
			"run steps in parallel with astralis.Fanout or astralis.Go, and give each the context that its own function was given", kind, name, s.label())
	}
	s.childRunning = true
	s.children++
	child = s.child(s.children, kind, name)
	s.watch(ctx, child)
	s.running.Add(1)
	return child, func() {
		s.mu.Lock()
		s.childRunning = false
		s.mu.Unlock()
		if kind != journal.KindGo {
			s.inheritHalt(child)
		}
		s.running.Done()
	}, nil
}

func (s *step) child(n int, kind journal.Kind, name string) *step {
	child := &step{run: s.run, parent: s, id: strconv.Itoa(n), kind: kind, name: name, ctx: s.ctx}
	if s.id != "" {
		child.id = s.id + "." + child.id
	}
	if s.past != nil {
		if child.past = s.run.past.Step(child.id); child.past != nil {
			child.attempt = child.past.Attempt
		}
	}
	return child
}

func (s *step) wrap(err error) error {
	return &StepError{StepID: s.id, Kind: s.kind, Name: s.name, Err: err}
}

func (s *step) write(p journal.Payload) (int, error) { return s.run.write(s.id, p) }

// stopReason returns why the step gets no outcome, or nil. Whatever a step
// returns once the run is canceled may be only part of its result.
func (s *step) stopReason() *InterruptedError {
	if stop := s.haltReason(); stop != nil {
		return stop
	}
	if s.run.ctx.Err() != nil {
		return s.run.interruption()
	}
	return s.canceledByHalt()
}

// haltIfStopping returns why the step may start nothing, or nil, and halts it if so.
func (s *step) haltIfStopping() *InterruptedError {
	stop := cmp.Or(s.run.interruption(), s.canceledByHalt())
	if stop == nil {
		return nil
	}
	return s.halt(stop)
}

// haltReason returns the reason that halt was first given, or nil.
func (s *step) haltReason() *InterruptedError {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.halted
}

// halt leaves the step without an outcome, and returns the first reason for that.
func (s *step) halt(stop *InterruptedError) *InterruptedError {
	s.mu.Lock()
	first := s.halted
	s.halted = cmp.Or(first, stop)
	s.mu.Unlock()
	if first != nil {
		return first
	}
	s.announceHalt(stop)
	return stop
}

// inheritHalt halts s if another step, on which it depends, has halted.
func (s *step) inheritHalt(other *step) {
	if stop := other.haltReason(); stop != nil {
		_ = s.halt(stop) // seen when s goes on
	}
}

func (s *step) isReplaying() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.replaying
}

func (s *step) childCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.children
}

// interrupt stops the whole run, and halts the step. It returns the step's first reason to halt.
func (s *step) interrupt(stop *InterruptedError) *InterruptedError {
	return s.halt(s.run.interrupt(stop))
}
