package astralis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file has the cuts that keep every message, and make some results smaller.

// stubOldResults replaces results with stubs, oldest first, until a quarter is used
// of the room that the head and the user's messages leave. It is not enough if what
// can't be stubbed fills a third of that, since the next cut would then be near.
func (p *cutPlan) stubOldResults(secrets redact.Set) (cut journal.ContextCut, enough bool) {
	c := p.conversation
	cut = keepingAll(p.policy, p.items)
	fixed := c.size.System + c.size.Tools + c.size.Prompts
	free := p.room - fixed
	used := c.bytes() - fixed
	latestBytes := 0
	for i, it := range p.items {
		if i == p.latest && it.Kept {
			latestBytes = it.Bytes
			continue
		}
		for j, call := range it.calls() {
			if used <= free/4 {
				break
			}
			content := model.TextContent(fmt.Sprintf("[Result dropped to make room: %s; id %s]", call.describe(secrets), call.result.id()))
			saved := contentBytes(call.result.Content) - contentBytes(content)
			if saved > contentBytes(content) {
				cut.Stubs = append(cut.Stubs, journal.Stub{Message: it.start + 1 + j, Content: content})
				used -= saved
			}
		}
	}
	return cut, used <= free && used-latestBytes <= free/3
}

// keepingAll returns a cut that leaves out no item, for stubs to be added to.
func keepingAll(policy ContextPolicy, items []item) journal.ContextCut {
	cut := journal.ContextCut{Policy: string(policy)}
	for _, it := range items {
		it.Kept = true
		it.Why = "only results are dropped"
		cut.Items = append(cut.Items, it.ContextItem)
	}
	return cut
}

// An answeredCall is a call of a reply, and its outcome.
type answeredCall struct {
	model.Block
	result entry
}

// calls returns those of the item's calls that have an outcome.
func (it item) calls() (calls []answeredCall) {
	blocks, results := it.first().Content.Calls(), it.entries[1:]
	for i := range min(len(blocks), len(results)) {
		calls = append(calls, answeredCall{blocks[i], results[i]})
	}
	return calls
}

// describe returns the call and how it went, as one short line.
func (c answeredCall) describe(secrets redact.Set) string {
	status := statusOK // for a result that no event describes
	if c.result.IsError {
		status = statusFailed
	}
	return describeCall(c.Name, c.Arguments, secrets) + " -> " + cmp.Or(c.result.status, status)
}

func describeCall(name, args string, secrets redact.Set) string {
	return clip.Line(secrets.Text(name+" "+args), 100)
}

// refusedImages is the policy of a cut that takes out images.
const refusedImages ContextPolicy = "refused-images"

func isImage(b model.Block) bool { return b.Type == model.Image }

func hasImage(m model.Message) bool { return slices.ContainsFunc(m.Content, isImage) }

func (c *Conversation) hasImages() bool { return slices.ContainsFunc(c.messages, hasImage) }

// withoutImages returns a cut for a request that was refused, perhaps for an image.
// It takes out those that no reply has followed or, if there are none, all of them.
func (c *Conversation) withoutImages(refusal *GatewayError) journal.ContextCut {
	items := c.items()
	from := items[max(0, lastIndex(items, item.isReply))].start
	if !slices.ContainsFunc(c.messages[from:], hasImage) {
		from = 0
	}
	cut := keepingAll(refusedImages, items)
	note := model.TextContent("\n[An image was left out, since the provider refused the request that held it: " + clip.Line(refusal.Message, 200) + "]")
	for i, m := range c.messages {
		if i >= from && hasImage(m) {
			text := slices.DeleteFunc(slices.Clone(m.Content), isImage)
			cut.Stubs = append(cut.Stubs, journal.Stub{Message: i, Content: append(text, note...)})
		}
	}
	return cut
}
