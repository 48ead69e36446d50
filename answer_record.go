package astralis

import (
	"errors"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file has an answer on record asked for and judged as it was then, whatever this
// release or the type's Validate method would make of it.

// A judgement is what became of an answer.
type judgement int

const (
	unjudged judgement = iota
	accepted
	turnedDown
)

// judgementOnRecord returns what became of the answer in the reply that the step has just had.
func (s *step) judgementOnRecord() judgement {
	var wasInvalid bool
	switch next := s.nextRecorded(); {
	case next != nil:
		notice, err := journal.Decode[journal.AgentNotice](next.Begin)
		wasInvalid = err == nil && notice.Reason == journal.NoticeInvalid
	case s.failureStands():
		_, wasInvalid = errors.AsType[*SchemaValidationError](s.recordedCause())
	case !s.replyStood():
		return unjudged
	}
	if wasInvalid {
		return turnedDown
	}
	return accepted
}

// keepRecordedSchemas goes back to the schemas that the step began with, where an earlier
// release had no type for a part such as a decimal. It returns the tools with theirs.
func (q *asker) keepRecordedSchemas(tools []model.Tool) []model.Tool {
	if q.step.past == nil {
		return tools
	}
	if q.schema != nil {
		if was, err := schema.Parse(q.step.vaguerOnRecord(q.schema.JSON)); err == nil {
			q.schema = was
		}
	}
	tools = slices.Clone(tools)
	for i, t := range tools {
		if was := q.step.vaguerOnRecord(t.Parameters); was != nil {
			tools[i].Parameters = was
		}
	}
	return tools
}

// vaguerOnRecord returns the schema in the step's requests that a derived one refines, or nil.
func (s *step) vaguerOnRecord(derived []byte) (vaguer []byte) {
	if !schema.IsGuessed(derived) {
		return nil
	}
	for _, e := range s.past.Events {
		request, err := journal.Decode[journal.InferenceRequest](e)
		if err != nil {
			continue
		}
		_, tools, _ := s.run.past.Head(e.Seq) // damage is reported when the request is matched
		for _, t := range append(slices.Clip(tools), model.Tool{Parameters: request.Options.Format}) {
			switch {
			case string(t.Parameters) == string(derived):
				return nil
			case t.Parameters != nil && schema.Refines(derived, t.Parameters):
				vaguer = t.Parameters
			}
		}
	}
	return vaguer
}

// noteUntyped has the user told of each type for which a schema can show the model nothing.
func (q *asker) noteUntyped(derived []byte) {
	for _, t := range schema.Untyped(derived) {
		q.caveats = append(q.caveats, fmt.Sprintf("%s reads its own JSON, so the model is told only that any value will do; "+
			"give it, or a struct that embeds it, the method JSONSchema() json.RawMessage", t))
	}
}
