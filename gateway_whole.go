package astralis

import (
	"fmt"
	"math/bits"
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
	// manyBytesPerToken is more than prose or code usually has, though padding may.
	manyBytesPerToken = 5
)

// A countedPrompt is a request whose tokens a server has counted.
type countedPrompt struct {
	// model is the one asked for, and servedBy the one that a gateway chose.
	model, servedBy string
	head            digest
	messages, bytes int
	// tokens is the server's count, and least the fewest that the messages could have.
	tokens, least int
}

// checkWhole returns an overflow if the reply to the request just made shows that
// the server cut it. An agent then makes a cut of its own, and asks again.
func (g *gateway) checkWhole(reply *model.Reply) error {
	usage := reply.Usage
	if !g.info.MayCutPrompts || usage == nil {
		return nil
	}
	c := g.conversation
	last := c.counted
	// Each model counts in its own way.
	if last.model != g.info.Name || last.servedBy != reply.Source.Model || !last.leadsTo(c) {
		last = countedPrompt{}
	}
	added := c.messages[last.messages:]
	growth := sumText(added, tokens.AtLeast)
	now := countedPrompt{
		model: g.info.Name, servedBy: reply.Source.Model, head: c.head, messages: len(c.messages), bytes: c.bytes(),
		tokens: usage.Input, least: last.least + growth,
	}

	least := now.least + tokens.AtLeast(c.system)
	// A count that never moves says nothing of growth, unless a window holds it there.
	if (now.tokens != last.tokens || isWindowSize(now.tokens)) && !mayShrink(c.messages, added) {
		least = max(least, last.tokens+growth)
	}
	if isWindowSize(now.tokens) {
		least = max(least, (c.size.System+c.size.Tools+sumText(c.messages, bytesOf))/manyBytesPerToken)
	}
	counts := now.tokens > 0 && max(now.tokens, last.tokens) >= leastCutPrompt
	if !counts || now.tokens >= least-countSlack || last.wasCached(usage, least) {
		c.counted = now
		return nil
	}
	return &model.Error{
		Kind:    model.Overflow,
		Message: fmt.Sprintf("the server cut the prompt without saying so: it counted %d tokens, where %d or more were due", now.tokens, least),
		Fix: `give the server a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), and the model a "contextWindow" in the config that is no larger. ` +
			`If the server only counts wrongly, give the model "mayCutPrompts": false`,
	}
}

// isWindowSize reports whether a count is a power of two, give or take the few
// tokens that a server keeps apart. A whole prompt seldom has just so many.
func isWindowSize(count int) bool {
	const spare = 2
	power := 1 << bits.Len(uint(count+spare)) / 2
	return power > leastCutPrompt && count <= power+spare
}

// wasCached reports whether a later count is low only because it leaves out the cached
// tokens. A server that found most of this prompt in its cache has dropped none of it.
func (p countedPrompt) wasCached(later *model.Usage, least int) bool {
	return later.CacheRead >= p.tokens*9/10 && later.Input+later.CacheRead+later.CacheWrite >= least-countSlack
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

// sumText measures only text, since a server may leave out or reword the rest.
func sumText(messages []model.Message, measure func(string) int) (sum int) {
	for _, m := range messages {
		for _, b := range m.Content {
			if b.Type == model.Text {
				sum += measure(b.Text)
			}
		}
	}
	return sum
}

func bytesOf(text string) int { return len(text) }

// mayShrink reports whether the added messages could rightly make a prompt shorter.
// Many templates keep reasoning only until the user speaks again, and a new file
// may push older ones out of a request.
func mayShrink(all, added []model.Message) bool {
	isUsers := func(m model.Message) bool { return m.Role == model.RoleUser }
	isReasoning := func(b model.Block) bool { return b.Type == model.Thinking }
	reasons := func(m model.Message) bool { return slices.ContainsFunc(m.Content, isReasoning) }
	return slices.ContainsFunc(added, hasFile) || slices.ContainsFunc(added, isUsers) && slices.ContainsFunc(all, reasons)
}
