package cluster

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/mailbox"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// Answers are not part of an order, which another may outdate. They go in the run's
// mailbox, which its leader reads, and an order only has a leader look.

// Answer is [mailbox.Give] for a run on workers. It refuses an answer that holds a key of
// the provider, which may be nil.
func Answer(ctx context.Context, b shared.Bucket, run *journal.Run, provider model.Provider, answers ...mailbox.Answer) ([]mailbox.Receipt, error) {
	if _, err := encodeWithoutKeys(answers, provider); err != nil {
		return nil, err
	}
	if err := postOldAnswers(ctx, b, run); err != nil {
		return nil, err
	}
	return mailbox.Give(ctx, shared.Store{Bucket: b}, run, answers...)
}

// postOldAnswers moves into the mailbox the answers to open questions that a release
// before the mailbox has stored. Doing so again changes nothing.
func postOldAnswers(ctx context.Context, b shared.Bucket, run *journal.Run) error {
	ref := Ref{Run: run.ID}
	if err := ref.check(); err != nil {
		return err
	}
	lines, err := shared.Read(ctx, b, ref.key(shared.Answers))
	if err != nil || len(lines) == 0 {
		return err
	}
	stored := map[string]astralis.Decision{}
	for line := range bytes.Lines(lines) {
		if err := jsonx.Unmarshal(line, &stored); err != nil { // this adds to the map
			return damaged(ref.key(shared.Answers), err)
		}
	}
	for _, q := range mailbox.Read(run, nil).Open() {
		decision, found := stored[oldKey(run, q)]
		if !found {
			continue
		}
		_, err := mailbox.Give(ctx, shared.Store{Bucket: b}, run, mailbox.Answer{To: q.StepID, Decision: decision})
		if err != nil && !errors.As(err, new(*mailbox.ConflictError)) && !errors.As(err, new(*mailbox.NotWaitingError)) {
			return err
		}
	}
	return nil
}

// oldKey returns the name that such a release gave to this asking of a question.
func oldKey(run *journal.Run, q journal.Question) string {
	answered, cancels := 0, 0
	for _, e := range run.Events {
		switch {
		case e.Type == journal.TypeApproval && e.StepID == q.StepID:
			answered++
		case e.Type == journal.TypeRunInterrupted && isCancel(e):
			cancels++
		}
	}
	text, _ := jsonx.Marshal(mailbox.Bare(q)) // it came from JSON
	return fmt.Sprintf("%s %d %d %.16x", q.StepID, answered, cancels, sha256.Sum256(text))
}

// approvalsIn returns the mail's answers to the approvals that a run is parked at, by
// step. A workflow that was built on a library before the mailbox must be handed them.
func approvalsIn(mail []json.RawMessage, run *journal.Run) map[string]astralis.Decision {
	if summarize(run).Mail > 0 {
		return nil // it reads its own
	}
	approvals := map[string]astralis.Decision{}
	box := mailbox.Read(run, mail)
	for _, letter := range box.Unused() {
		asking, open := box.Asking(letter.To)
		parkedAt := slices.ContainsFunc(run.Waiting(), func(q journal.Question) bool { return q.StepID == letter.To })
		if open && parkedAt && asking.Schema == nil && letter.Asked != 0 && letter.Answers(asking) {
			approvals[letter.To] = *letter.Answer
		}
	}
	return approvals
}
