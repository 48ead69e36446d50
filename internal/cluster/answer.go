package cluster

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// Answers are not part of an order, which another may outdate. They stay in the
// store, for whichever leader finds the run parked at their questions.

// An answerKey names one asking of a question. A step's id would not do, since the
// step may ask something else, or the same again after an answer or a cancel.
type answerKey string

// Waiting returns the questions that a run last parked at, less those answered or canceled since.
// The run may be going again, on an answer to another.
func Waiting(run *journal.Run) []journal.Question {
	waiting, _ := openQuestions(run)
	return waiting
}

// openQuestions returns what [Waiting] does, and the key of each question by its step.
func openQuestions(run *journal.Run) (waiting []journal.Question, keys map[string]answerKey) {
	answered, cancels := map[string]int{}, 0
	for _, e := range run.Events {
		switch e.Type {
		case journal.TypeRunParked:
			parked, _ := journal.Decode[journal.RunParked](e) // otherwise nothing waits
			waiting = parked.Waiting
		case journal.TypeApproval:
			answered[e.StepID]++
			waiting = slices.DeleteFunc(waiting, func(q journal.Question) bool { return q.StepID == e.StepID })
		case journal.TypeRunInterrupted:
			if isCancel(e) {
				waiting = nil
				cancels++
			}
		}
	}
	keys = map[string]answerKey{}
	for _, q := range waiting {
		text, _ := jsonx.Marshal(q) // it came from JSON
		keys[q.StepID] = answerKey(fmt.Sprintf("%s %d %d %.16x", q.StepID, answered[q.StepID], cancels, sha256.Sum256(text)))
	}
	return waiting, keys
}

// Answer stores all of the answers to a run's questions, by step, or none if one
// already has another. An order then has them taken up.
func Answer(ctx context.Context, b shared.Bucket, run *journal.Run, answers map[string]astralis.Decision, provider model.Provider) error {
	ref := Ref{Run: run.ID}
	if err := ref.check(); err != nil {
		return err
	}
	steps := slices.Sorted(maps.Keys(answers))
	_, keys := openQuestions(run)
	given := map[answerKey]astralis.Decision{}
	for _, id := range steps {
		if keys[id] == "" {
			return fmt.Errorf("step %s of run %s is not waiting for an answer", id, run.ID)
		}
		given[keys[id]] = answers[id]
	}
	line, err := encodeWithoutKeys(given, provider)
	if err != nil {
		return err
	}
	_, err = shared.Append(ctx, b, ref.key(shared.Answers), append(line, '\n'), func(segment []byte) error {
		earlier, err := decodeAnswers(ref, segment)
		for _, id := range steps {
			if first, ok := earlier[keys[id]]; ok && !reflect.DeepEqual(first, answers[id]) {
				return fmt.Errorf("step %s of run %s has been %s already, so nothing was answered", id, run.ID, verdicts[first.Approved])
			}
		}
		return err
	})
	return err
}

var verdicts = map[bool]string{true: "approved", false: "rejected"}

// decodeAnswers reads lines that each hold some answers. No two differ about one question.
func decodeAnswers(ref Ref, lines []byte) (map[answerKey]astralis.Decision, error) {
	all := map[answerKey]astralis.Decision{}
	for line := range bytes.Lines(lines) {
		if err := jsonx.Unmarshal(line, &all); err != nil { // this adds to the map
			return nil, damaged(ref.key(shared.Answers), err)
		}
	}
	return all, nil
}

// untriedAnswers returns the stored answers to what a run is parked at, by step. It
// leaves out those in tried, and adds the rest to it.
func (w *Worker) untriedAnswers(l *lease, tried map[answerKey]bool) (map[string]astralis.Decision, error) {
	if l.past.Status != journal.StatusParked {
		return nil, nil
	}
	lines, err := shared.Read(l.ctx, w.Bucket, l.ref.key(shared.Answers))
	if err != nil {
		return nil, err
	}
	stored, err := decodeAnswers(l.ref, lines)
	_, keys := openQuestions(l.past)
	answers := map[string]astralis.Decision{}
	for id, key := range keys {
		if decision, ok := stored[key]; ok && !tried[key] {
			answers[id] = decision
			tried[key] = true
		}
	}
	return answers, err
}
