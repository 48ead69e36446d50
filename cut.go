package astralis

import (
	"context"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file makes context cuts, and replays those on record.

// cutToFit cuts the conversation if it has more than room bytes. It fails the step if what
// must stay is still too large, or if cuts keep coming with no new call between them.
func (a *agent) cutToFit(ctx context.Context, room int) error {
	s, c := a.step, a.conversation
	if c.bytes() <= room {
		return nil
	}
	if err := s.goLive("its next context cut"); err != nil {
		return err
	}
	if p := a.window.newPlan(c, room); p.leavesOut() || p.shortensSummary() {
		a.progress.idleCuts++
		if a.progress.idleCuts > maxIdleCuts {
			return &AgentError{Limit: RepeatLimit, Message: "the agent keeps repeating calls whose results do not fit its context together; use a larger window, or split the task"}
		}
		cut, err := a.chooseCut(ctx, p)
		if err != nil {
			return err
		}
		if err := s.cut(c, cut); err != nil {
			return err
		}
	}
	if size := a.window.measure(c); size.Bytes() > room {
		return &AgentError{Limit: ContextLimit, Message: fmt.Sprintf(
			"what must stay in the context is about %d tokens and %d bytes, and the limits are %d and %d (in bytes: system prompt %d, tools %d, prompts %d, latest exchange %d); shorten it, raise the limits, or use a model with a larger window",
			size.Tokens, size.Bytes(), size.TokenLimit, size.ByteLimit, size.System, size.Tools, size.Prompts, size.Replies+size.Results)}
	}
	return nil
}

// chooseCut follows the agent's policy. It may start a step, to have a summary written.
func (a *agent) chooseCut(ctx context.Context, p *cutPlan) (journal.ContextCut, error) {
	secrets := a.step.run.redactor()
	if a.window.policy != Summarize {
		p.keepOlderExchanges()
		return p.withListing(secrets), nil
	}
	if cut, enough := p.stubOldResults(secrets); enough {
		return cut, nil
	}
	if a.mustWrapUp() && a.step.run.budget.callsLeftInRun() == 1 { // the last call is better spent on that
		return p.withListing(secrets), nil
	}
	return p.withSummary(ctx, a.step, Ask{Model: a.namedModel, Fallback: a.ask.Fallback, MaxTokens: a.options.MaxTokens, NoTemperature: a.options.Temperature == nil})
}

// cut records a cut of the conversation, and makes it.
func (s *step) cut(c *Conversation, cut journal.ContextCut) error {
	if err := s.goLive("its next context cut"); err != nil {
		return err
	}
	cut.Steps = s.childCount()
	cut.ConversationHash = c.contentHash()
	seq, err := s.write(cut)
	if err == nil {
		c.applyCut(cut, seq)
	}
	return err
}

// replayCut makes the cut that is next on record, and reports whether there was one.
func (s *step) replayCut(c *Conversation) (found bool, _ error) {
	if !s.nextIs(journal.TypeContextCut) {
		return false, nil
	}
	e := s.nextRecorded().Begin
	cut, err := journal.Decode[journal.ContextCut](e)
	hashes := journal.ReplyKept{Was: cut.ConversationHash, Now: c.contentHash()}
	changed := hashes.Was != "" && hashes.Was != hashes.Now // the first release wrote none
	if err != nil || changed && !s.keep(hashes) || !c.applyCut(cut, e.Seq) {
		return false, s.redoOrDiverge("its conversation is not the one that was cut (event %d)", e.Seq)
	}
	s.next++
	s.children = max(s.children, cut.Steps)
	return true, nil
}

// applyCut makes the cut that event seq holds, and reports whether it is one of this conversation.
func (c *Conversation) applyCut(cut journal.ContextCut, seq int) bool {
	items := c.items()
	sameItems := slices.EqualFunc(items, cut.Items, func(a item, b journal.ContextItem) bool { return len(a.entries) == b.Messages })
	strayStub := slices.ContainsFunc(cut.Stubs, func(stub journal.Stub) bool { return stub.Message < 0 || stub.Message >= len(c.messages) })
	if !sameItems || strayStub {
		return false
	}
	messages := slices.Clone(c.messages)
	slots := slices.Clone(c.slots)
	for _, stub := range cut.Stubs {
		messages[stub.Message].Content = stub.Content
		slots[stub.Message].forgetEvent()
	}
	c.messages = nil
	c.slots = nil
	c.size = journal.ContextSize{System: c.size.System, Tools: c.size.Tools}
	for i, it := range items {
		for j := it.start; cut.Items[i].Kept && j < it.start+it.Messages; j++ {
			c.put(messages[j], slots[j])
		}
		if i == cut.SummaryAfter && cut.Summary != "" {
			c.put(cut.Message(), messageSlot{messageInfo: messageInfo{author: authorOf(cut)}, seq: seq, index: -1})
		}
	}
	c.unsign(len(c.messages))
	c.pins.noteCut()
	if cut.After > 0 { // it is that of a Compact step
		c.since = seq
	}
	return true
}

func (c *Conversation) contentHash() string { return c.hash(model.Info{}, model.Options{}) }

func authorOf(cut journal.ContextCut) author {
	if cut.ByModel {
		return fromSummary
	}
	return fromListing
}

// An item is a prompt, a notice, a summary, or a reply with its tool results.
type item struct {
	journal.ContextItem
	entries []entry
	start   int // the index of the first of them
}

func (it item) first() entry { return it.entries[0] }

func (it item) isPrompt() bool {
	return it.first().Role == model.RoleUser && it.first().author == fromUser
}

func (it item) isReply() bool { return it.first().Role == model.RoleAssistant }

// isAnswer reports whether the item is a reply to the user, with no call.
func (it item) isAnswer() bool { return it.isReply() && len(it.entries) == 1 }

// itemsOf groups entries into items, in the same order.
func itemsOf(entries []entry) (items []item) {
	for i, e := range entries {
		if e.Role != model.RoleTool || i == 0 {
			items = append(items, item{start: i})
		}
		last := &items[len(items)-1]
		last.entries = entries[last.start : i+1]
	}
	return items
}

// items returns the conversation as items, oldest first, with their sizes.
func (c *Conversation) items() []item {
	entries := make([]entry, len(c.messages))
	for i, m := range c.messages {
		entries[i] = entry{m, c.slots[i].messageInfo}
	}
	items := itemsOf(entries)
	for i := range items {
		it := &items[i]
		it.Seq = c.slots[it.start].seq
		it.Messages = len(it.entries)
		for _, n := range c.slots[it.start : it.start+it.Messages] {
			it.Bytes += n.bytes
		}
	}
	return items
}
