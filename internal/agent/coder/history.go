package coder

import (
	"encoding/json"
	"slices"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
)

// A Turn is a prompt, and the agent step that answered it. Turns form a tree,
// since a chat can go back and continue from an earlier one.
type Turn struct {
	Prompt string
	Step   *journal.Step
	// Parent is nil for a turn that began the conversation.
	Parent *Turn
	// sent is what the model got, if that is not Prompt.
	sent string
	// check is the command that the turn was checked with, if any.
	check string
}

// A History is the turns that a chat's journal holds.
type History struct {
	run   *journal.Run
	turns []*Turn
	head  *Turn
	// earlier is the saved conversation that every thread begins with, if any.
	earlier json.RawMessage
}

// ReadHistory reads the journal of a chat, which may be open elsewhere.
func ReadHistory(path string) (*History, error) {
	run, err := journal.Load(path)
	if err != nil {
		return nil, err
	}
	return HistoryOf(run, run.Events), nil
}

// HistoryOf returns the history that the given events of a chat's run make.
func HistoryOf(run *journal.Run, events []*journal.Event) *History {
	h := &History{run: run}
	for _, e := range events {
		h.follow(e)
	}
	return h
}

// follow keeps the tree of turns in step with the journal.
func (h *History) follow(e *journal.Event) {
	switch e.Type {
	case TypePrompt:
		if prompt, err := journal.Decode[Prompt](e); err == nil {
			h.head = &Turn{Prompt: prompt.Text, Step: h.run.Step(e.StepID), Parent: h.Turn(prompt.After), sent: prompt.Sent, check: prompt.Check}
			h.turns = append(h.turns, h.head)
			if prompt.Earlier != nil {
				h.earlier = prompt.Earlier
			}
		}
	case TypeChatMoved:
		if moved, err := journal.Decode[ChatMoved](e); err == nil {
			h.head = h.Turn(moved.To)
		}
	}
}

// Turn returns the turn that has the given step, or nil.
func (h *History) Turn(stepID string) *Turn {
	i, found := slices.BinarySearchFunc(h.turns, stepID, func(t *Turn, id string) int { return journal.CompareIDs(t.Step.ID, id) })
	if !found {
		return nil
	}
	return h.turns[i]
}

// ID returns that of the turn's step. It is empty for nil, the start of a conversation.
func (t *Turn) ID() string {
	if t == nil {
		return ""
	}
	return t.Step.ID
}

// Run returns all that the journal holds.
func (h *History) Run() *journal.Run { return h.run }

// Head returns the turn that the next prompt follows, or nil at the start.
func (h *History) Head() *Turn { return h.head }

// Turns returns every turn, on every branch, oldest first.
func (h *History) Turns() []*Turn { return slices.Clone(h.turns) }

// Thread returns the turns that the next prompt follows, oldest first.
func (h *History) Thread() (thread []*Turn) {
	for t := h.head; t != nil; t = t.Parent {
		thread = append(thread, t)
	}
	slices.Reverse(thread)
	return thread
}

// Title is the prompt that the thread begins with. A fork shares that with its
// original, so it goes by its own first prompt, or until then by the last that it copied.
func (h *History) Title() string {
	thread, fork := h.Thread(), h.run.Start.Fork
	if len(thread) == 0 {
		return h.run.Start.Title
	}
	if fork == nil {
		return Title(thread[0].Prompt)
	}
	for _, turn := range thread {
		if journal.CompareIDs(turn.ID(), fork.Before) >= 0 {
			return forkTitle(turn)
		}
	}
	return forkTitle(h.head)
}

func forkTitle(turn *Turn) string { return Title("Fork: " + turn.Prompt) }

// conversationAfter loads the conversation as a turn left it or, for nil, as the chat began.
func (h *History) conversationAfter(turn *Turn) (*astralis.Conversation, error) {
	for ; turn != nil; turn = turn.Parent {
		// A turn that failed before its first request added nothing.
		if c, err := astralis.LoadConversation(h.run, turn.Step.ID); err != nil || len(c.Messages()) > 0 {
			return c, err
		}
	}
	return loadSaved(h.earlier)
}
