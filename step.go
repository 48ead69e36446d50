package astralis

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// A step is a node of the run's tree. The root stands for the workflow itself.
//
// Three things say how it stands: whether it is replaying or live, the phase that
// its code has reached, and whether it has halted.
type step struct {
	run    *run
	parent *step
	id     string
	kind   journal.Kind
	name   string
	items  int // of a fan-out
	// idempotent is true for a DoIdempotent.
	idempotent bool
	// ctx is the context that its code is given, less the step itself.
	ctx context.Context

	past    *journal.Step // what earlier processes recorded, or nil
	attempt int
	next    int // the index of the first action of past that has not been replayed
	cause   int // the seq of the event that the step is failing on, or 0
	// asked is true once the step has come to a question in this process.
	asked bool
	// unanswered is true if its last child that calls a model has found that unavailable.
	unanswered bool
	// effectDone is true once an effect that is not safe to repeat has succeeded.
	effectDone bool

	// replaying is true while the step's outcome on record stands. Its code runs only
	// to be checked against the record, and it writes nothing. Otherwise the step is
	// live: it has an attempt open, and acts for real once its record is used up.
	replaying atomic.Bool
	// halted, once set, is why the step gets no outcome in this process.
	halted atomic.Pointer[InterruptedError]

	mu           sync.Mutex
	phase        phase
	children     int            // how many ids it has given out
	childRunning bool           // a child must end before another starts
	tasks        []*untypedTask // started by Go, and not yet joined
	cancelWatch

	standing

	running      sync.WaitGroup // counts the child that childRunning is about
	redoing      sync.Mutex     // held while a replaying step goes live
	skippedHooks func() error   // the BeforeStep hooks, to be run if it does
}

// A phase is how far a step's code has got.
type phase int

const (
	running phase = iota
	// returned is a step whose code has returned, so that no child may start.
	returned
	// closed is a step whose hooks have run too, so that nothing more may be recorded.
	closed
)

// maxDepth ends a runaway recursion while its errors, each holding all below it, are still small.
const maxDepth = 128

type stepKey struct{}

// current returns the step that ctx belongs to, or a [*NoActiveStepError].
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
	value, err := perform(ctx, s, body)
	if kind.CallsModel() {
		s.parent.unanswered = unavailability(err) != nil
	}
	return value, err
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
	case call != nil && call.apart == nil && call.readOnly:
		return nil, nil, misconfigured("the tool %s is ReadOnly, so it may run beside others and can't start a step", call.name)
	case s.phase != running:
		return nil, nil, &NoActiveStepError{Ended: s.id}
	case s.halted.Load() != nil:
		return nil, nil, s.halted.Load()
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
	if kind == journal.KindGo {
		s.run.activity.enter(child, nil)
	} else {
		s.run.activity.enter(child, s)
	}
	return child, func() {
		s.mu.Lock()
		s.childRunning = false
		s.mu.Unlock()
		if kind != journal.KindGo {
			s.inheritHalt(child)
			s.run.activity.leave(child)
		}
		s.running.Done()
	}, nil
}

// child returns the nth child of s, counting from 1, with its past if it has one.
func (s *step) child(n int, kind journal.Kind, name string) *step {
	child := &step{run: s.run, parent: s, id: strconv.Itoa(n), kind: kind, name: name, ctx: s.ctx}
	if s.id != "" {
		child.id = s.id + "." + child.id
	}
	if s.past != nil {
		child.past = s.run.past.Step(child.id)
	}
	if child.past != nil {
		child.attempt = child.past.Attempt
	}
	return child
}

func (s *step) wrap(err error) error {
	return &StepError{StepID: s.id, Kind: s.kind, Name: s.name, Err: err}
}

func (s *step) write(p journal.Payload) (int, error) { return s.run.write(s.id, p) }

func (s *step) childCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.children
}

func (s *step) enterPhase(p phase) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.phase = p
}

// StepInfo identifies a step.
type StepInfo struct {
	RunID string
	// ID is a path of numbers, such as "2.1", fixed by the order of the code.
	ID   string
	Kind journal.Kind
	Name string
	// IdempotencyKey is the same on every attempt at a step, or at one tool call
	// of an agent, and is unique otherwise. Give it to a service that takes one.
	IdempotencyKey string
}

type callKey struct{}

// currentCall returns the innermost tool call that ctx belongs to, or nil.
func currentCall(ctx context.Context) *toolCall {
	call, _ := ctx.Value(callKey{}).(*toolCall)
	return call
}

// CurrentStep returns the step that ctx belongs to, or the zero StepInfo.
func CurrentStep(ctx context.Context) StepInfo {
	s, err := current(ctx)
	if err != nil {
		return StepInfo{}
	}
	return StepInfo{RunID: s.run.id, ID: s.id, Kind: s.kind, Name: s.name, IdempotencyKey: s.idempotencyKey(ctx)}
}

// idempotencyKey hashes the kinds and names of the steps down to s, and its tool call if
// ctx is in one. The id is not enough: it goes to another step if a resumed run takes another path.
func (s *step) idempotencyKey(ctx context.Context) string {
	var identity []byte
	for at := s; at != nil; at = at.parent {
		identity = fmt.Appendf(identity, "%s %q ", at.kind, at.name)
	}
	if call := currentCall(ctx); call != nil && (call.step == s || call.apart != nil && call.apart.step == s) {
		identity = fmt.Append(identity, call.key, s.run.redactor().Text(string(call.args)))
	}
	return s.run.id + "/" + s.id + "/" + store.Hash(identity)[:16]
}

// Record adds an event of your own to the journal, under the step that ctx
// belongs to. It does nothing in a replay, or for a step that has an outcome on
// record. Its type can't be one that the engine writes. It is written again by
// each attempt at the step.
func Record(ctx context.Context, event journal.Payload) error {
	if t := event.EventType(); t == "" || t.Reserved() {
		return misconfigured("an event of your own can't have the type %q: give it a name that the engine does not use", t)
	}
	return record(ctx, event)
}

// record is [Record] for an event of any type.
func record(ctx context.Context, event journal.Payload) error {
	s, err := current(ctx)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase == closed {
		return &NoActiveStepError{Ended: s.id}
	}
	if !s.replaying.Load() {
		_, err = s.write(event)
	}
	return err
}
