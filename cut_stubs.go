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

// refusedFiles is the policy of a cut that takes out images and PDFs.
const refusedFiles ContextPolicy = "refused-images"

func hasFile(m model.Message) bool { return slices.ContainsFunc(m.Content, model.Block.IsFile) }

func (c *Conversation) hasFiles() bool { return slices.ContainsFunc(c.messages, hasFile) }

// suspectFiles returns the indexes of the messages whose files to take out of a request that
// was refused: those that no reply has followed or, if there are none, all. The files of the
// latest prompt stay, since an answer made without them would be wrong.
func (c *Conversation) suspectFiles() []int {
	items := c.items()
	prompt := lastIndex(items, item.isPrompt)
	reply := lastIndex(items, item.isReply)
	var all, unanswered []int
	for i, it := range items {
		for j, e := range it.entries {
			if i == prompt || !hasFile(e.Message) {
				continue
			}
			all = append(all, it.start+j)
			if i >= reply {
				unanswered = append(unanswered, it.start+j)
			}
		}
	}
	if unanswered != nil {
		return unanswered
	}
	return all
}

// withoutSuspectFiles returns a cut for a request that was refused, perhaps for a file.
func (c *Conversation) withoutSuspectFiles(refusal *GatewayError) journal.ContextCut {
	cut := keepingAll(refusedFiles, c.items())
	for _, i := range c.suspectFiles() {
		content := c.messages[i].Content
		what := "An image"
		if len(content.Images()) == 0 {
			what = "A PDF"
		}
		note := "\n[" + what + " was left out, since the provider refused the request that held it: " + clip.Line(refusal.Message, 200) + "]"
		text := slices.DeleteFunc(slices.Clone(content), model.Block.IsFile)
		cut.Stubs = append(cut.Stubs, journal.Stub{Message: i, Content: append(text, model.TextContent(note)...)})
	}
	return cut
}
