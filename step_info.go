package astralis

import (
	"context"
	"fmt"

	"github.com/astralis-go/astralis/journal"
)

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
	if call := currentCall(ctx); call != nil && call.step == s {
		identity = fmt.Append(identity, call.key, s.run.redactor().Text(string(call.args)))
	}
	return s.run.id + "/" + s.id + "/" + sha256Hex(identity)[:16]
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
	if !s.replaying {
		_, err = s.write(event)
	}
	return err
}
