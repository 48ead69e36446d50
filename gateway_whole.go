package astralis

import (
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/text/tokens"
	"github.com/astralis-go/astralis/model"
)

// This file finds a prompt that a server has cut without saying so. The only sign
// of that is a count of tokens which is too low for what was sent.

const (
	// leastCutPrompt is what the smallest window in use leaves of a long prompt. A
	// lower count is that of a short prompt, or of a server that does not count.
	leastCutPrompt = 1024
	// countSlack allows for a template that writes the last turn unlike the others.
	countSlack = 64
)

// A countedPrompt is a request whose tokens a server has counted.
type countedPrompt struct {
	model           string
	head            digest
	messages, bytes int
	// tokens is the server's count, and least the fewest that the messages could have.
	tokens, least int
}

// checkWhole returns an overflow if the usage of the request just made shows that
// the server cut it. An agent then makes a cut of its own, and asks again.
func (g *gateway) checkWhole(usage *model.Usage) error {
	if !g.info.MayCutPrompts || usage == nil {
		return nil
	}
	c := g.conversation
	last := c.counted
	if last.model != g.info.Name || !last.leadsTo(c) {
		last = countedPrompt{}
	}
	added := c.messages[last.messages:]
	growth := leastTokens(added)
	now := countedPrompt{
		model: g.info.Name, head: c.head, messages: len(c.messages), bytes: c.bytes(),
		tokens: usage.Input, least: last.least + growth,
	}

	least := now.least + tokens.AtLeast(c.system)
	// A count that never moves says nothing of growth.
	if now.tokens != last.tokens && !mayDropReasoning(c.messages, added) {
		least = max(least, last.tokens+growth)
	}
	if max(now.tokens, last.tokens) < leastCutPrompt || now.tokens >= least-countSlack || now.tokens == 0 {
		c.counted = now
		return nil
	}
	return &model.Error{
		Kind:    model.Overflow,
		Message: fmt.Sprintf("the server cut the prompt without saying so: it counted %d tokens, and at least %d were sent", now.tokens, least),
		Fix: `give the server a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), and the model a "contextWindow" in the config that is no larger. ` +
			`If the server only counts wrongly, give the model "mayCutPrompts": false`,
	}
}

// leadsTo reports whether c is the same prompt, with nothing but more messages.
func (p countedPrompt) leadsTo(c *Conversation) bool {
	if p.head != c.head || p.messages > len(c.slots) {
		return false
	}
	bytes := p.bytes
	for _, slot := range c.slots[p.messages:] {
		bytes += slot.bytes
	}
	return bytes == c.bytes()
}

// leastTokens counts only text, since a server may leave out or reword the rest.
func leastTokens(messages []model.Message) (least int) {
	for _, m := range messages {
		for _, b := range m.Content {
			if b.Type == model.Text {
				least += tokens.AtLeast(b.Text)
			}
		}
	}
	return least
}

// mayDropReasoning reports whether the added messages could rightly make a prompt
// shorter: many templates keep reasoning only until the user speaks again.
func mayDropReasoning(all, added []model.Message) bool {
	speaksAsUser := func(m model.Message) bool { return m.Role == model.RoleUser || len(m.Content.Images()) > 0 }
	isReasoning := func(b model.Block) bool { return b.Type == model.Thinking }
	reasons := func(m model.Message) bool { return slices.ContainsFunc(m.Content, isReasoning) }
	return slices.ContainsFunc(added, speaksAsUser) && slices.ContainsFunc(all, reasons)
}
