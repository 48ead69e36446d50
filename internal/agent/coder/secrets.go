package coder

import (
	"context"
	"maps"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/secrets"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// guarded has the workspace's secrets redacted along with a provider's own.
type guarded struct {
	model.Provider
	found *secrets.Finder
}

// Secrets returns those that the journal takes out of every event.
func (g guarded) Secrets() []string {
	g.found.Add(g.Provider.Secrets()...)
	return g.found.Unmistakable()
}

// Redactor is what the engine looks for in a provider that finds secrets.
func (g guarded) Redactor() redact.Set { return g.found.Set() }

// noteReplies takes note of what the model has written, so that a key of its own
// making is not taken out of a later reply, which could then not be replayed.
func (c *Coder) noteReplies(events ...*journal.Event) {
	for _, e := range events {
		if e.Type == journal.TypeInferenceResponse {
			c.secrets.NoteReply(string(e.Data))
		}
	}
}

// hidingNotes returns an approver whose notes are redacted, as the user's messages are.
func (c *Coder) hidingNotes(approve astralis.Approver) astralis.Approver {
	return func(ctx context.Context, q astralis.Question) (astralis.Decision, error) {
		decision, err := approve(ctx, q)
		return c.hideNote(ctx, decision), err
	}
}

// hideNotes does the same for the answers that a run is resumed with.
func (c *Coder) hideNotes(ctx context.Context, answers map[string]astralis.Decision) map[string]astralis.Decision {
	hidden := maps.Clone(answers)
	for id, decision := range answers {
		hidden[id] = c.hideNote(ctx, decision)
	}
	return hidden
}

func (c *Coder) hideNote(ctx context.Context, decision astralis.Decision) astralis.Decision {
	if decision.Note != "" {
		_ = c.secrets.Wait(ctx) // if that is cut short, what has been found is still hidden
		decision.Note = c.secrets.Current().Text(decision.Note)
	}
	return decision
}
