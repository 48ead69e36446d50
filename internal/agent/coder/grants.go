package coder

import (
	"fmt"

	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/journal"
)

// firstGrants returns what the flags allow, with the user's settings for every project and for this one.
func (c *Coder) firstGrants() settings.Grants {
	saved := c.opts.Settings
	return c.opts.Grants.With(saved.Grants).With(saved.KeptFor(c.project()))
}

// granted returns all that commands may do unasked at present.
func (c *Coder) granted() settings.Grants {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.grants
}

// grant allows more, until the agent is closed.
func (c *Coder) grant(more settings.Grants) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.grants = c.grants.With(more)
}

// Offer returns what the answer "always" to a question would keep, going by the
// call or the step that asks. It is empty if nothing can be kept.
func (c *Coder) Offer(q journal.Question) (offer settings.Grants) {
	offer.AllowHosts = HostsAsked(q)
	offer.AllowGit = q.Topic == gitTopic
	if line := c.SandboxedCommand(q); line != "" {
		offer.AllowCommands = c.rulesToOffer(line)
	}
	return offer
}

// Keep allows what was offered, from now on and in the user's settings for this project.
// If that can't be saved, it still holds until the agent is closed.
func (c *Coder) Keep(offer settings.Grants) error {
	c.grant(offer)
	err := settings.Update(func(s *settings.Settings) error {
		kept := s.Project(c.project())
		*kept = kept.With(offer)
		return nil
	})
	if err != nil {
		return fmt.Errorf("that is allowed only until Astralis ends, since it can't be saved: %w", err)
	}
	return nil
}

// Forget takes back what was kept for this project, at once and in the user's settings.
// What a flag, a setting for every project or a yes in this conversation allows stays allowed.
func (c *Coder) Forget(entry settings.Grants) error {
	c.mu.Lock()
	c.grants = c.grants.Without(entry).With(c.opts.Grants).With(c.opts.Settings.Grants)
	c.mu.Unlock()
	return settings.Update(func(s *settings.Settings) error {
		kept := s.Project(c.project())
		*kept = kept.Without(entry)
		return nil
	})
}
