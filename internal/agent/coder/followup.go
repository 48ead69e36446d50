package coder

import (
	"context"
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// This file goes on from the conversation of a task, in a new run. That run holds a
// copy of the conversation, so it is replayed, resumed, undone and deleted by itself.

// FollowUp is [Coder.Task] for a model that remembers an earlier task.
func (c *Coder) FollowUp(ctx context.Context, earlier *journal.Run, task string, schema json.RawMessage, opts astralis.Options) (Result, error) {
	conversation, err := c.savedConversation(earlier)
	if err != nil {
		return Result{}, err
	}
	if err := c.inheritCheck(earlier); err != nil {
		return Result{}, err
	}
	c.reopen(earlier.Events)
	return c.startTask(ctx, task, schema, earlier, conversation, opts)
}

// TakeOver has a chat that has no turn yet go on from a task.
func (c *Chat) TakeOver(task *journal.Run) (err error) {
	c.takenOver = task
	c.earlier, err = c.coder.savedConversation(task)
	return err
}

// TaskIn returns what the task of a run was asked to do.
func TaskIn(task *journal.Run) string { return gjson.GetBytes(task.Start.Input, "task").Str }

// savedConversation returns the conversation as a task left it, with today's secrets hidden.
func (c *Coder) savedConversation(task *journal.Run) (json.RawMessage, error) {
	input, err := task.WithFiles(task.Start.Input)
	if err != nil {
		return nil, err
	}
	var brief Brief
	if err := jsonx.Unmarshal(input, &brief); err != nil {
		return nil, err
	}
	saved := brief.Earlier // if it made no request, it has added nothing to that
	for _, step := range task.Root.Children {
		conversation, err := astralis.LoadConversation(task, step.ID)
		if err == nil && len(conversation.Messages()) > 0 {
			saved, err = jsonx.Marshal(conversation)
		}
		if err != nil {
			return nil, err
		}
	}
	if saved == nil {
		return nil, nil
	}
	c.noteReplies(task.Events...)
	return json.RawMessage(c.secrets.Set().Text(string(saved))), nil
}

// loadSaved returns a saved conversation, or an empty one for nil.
func loadSaved(saved json.RawMessage) (*astralis.Conversation, error) {
	conversation := new(astralis.Conversation)
	if saved == nil {
		return conversation, nil
	}
	return conversation, jsonx.Unmarshal(saved, conversation)
}
