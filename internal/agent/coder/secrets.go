package coder

import (
	"context"
	"maps"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/secrets"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

// A redactingProvider has the workspace's secrets redacted along with a provider's own.
type redactingProvider struct {
	model.Provider
	found *secrets.Finder
}

// Secrets returns those that the journal takes out of every event.
func (p redactingProvider) Secrets() []string {
	p.found.Add(p.Provider.Secrets()...)
	return p.found.Unmistakable()
}

// Redactor is what the engine looks for in a provider that finds secrets.
func (p redactingProvider) Redactor() redact.Set { return p.found.Set() }

// noteReplies takes note of what the model has written, so that a key of its own
// making is not taken out of a later reply, which could then not be replayed.
func (c *Coder) noteReplies(events ...*journal.Event) {
	for _, e := range events {
		if e.Type == journal.TypeInferenceResponse {
			c.secrets.NoteReply(string(e.Data))
		}
	}
}

// hideNotes returns the answers that a run is resumed with, with their notes redacted.
func (c *Coder) hideNotes(ctx context.Context, answers map[string]astralis.Decision) map[string]astralis.Decision {
	hidden := maps.Clone(answers)
	for id, decision := range answers {
		hidden[id] = c.hideNote(ctx, decision)
	}
	return hidden
}

// hideNote redacts what the user wrote in a decision, as their messages are redacted.
func (c *Coder) hideNote(ctx context.Context, decision astralis.Decision) astralis.Decision {
	if decision.Note != "" || decision.Edited != "" {
		_ = c.secrets.Wait(ctx) // if that is cut short, what has been found is still hidden
		decision.Note = c.secrets.Current().Text(decision.Note)
		decision.Edited = c.secrets.Current().Text(decision.Edited)
	}
	return decision
}

// hidingSecrets returns a tool whose previews and results are free of the secrets
// that the workspace has at the time of each call.
func (c *Coder) hidingSecrets(t tool.Tool) tool.Tool {
	wrapped := t
	if t.Preview != nil {
		wrapped.Preview = func(ctx context.Context, call tool.Call) (string, error) {
			if err := c.findSecrets(ctx, call); err != nil {
				return "", err
			}
			return t.Preview(redact.NewContext(ctx, c.secrets.Current), call)
		}
	}
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		if err := c.findSecrets(ctx, call); err != nil {
			return tool.Result{}, err
		}
		if file, _ := call.Path(); file == "" {
			defer c.secrets.Refresh() // a command may have made what it printed
			defer c.noteTokens()
		}
		call.Secrets = c.secrets.Values()
		return t.Run(redact.NewContext(ctx, c.secrets.Current), call)
	}
	return wrapped
}

// findSecrets brings the secrets up to date for a call that is about to be made or shown.
func (c *Coder) findSecrets(ctx context.Context, call tool.Call) error {
	if err := c.secrets.Wait(ctx); err != nil {
		return err
	}
	file, named := call.Path()
	c.secrets.BeforeCall(file)
	if named != file {
		c.secrets.Read(named) // a link may have a secret's name, and its target not
	}
	return nil
}
