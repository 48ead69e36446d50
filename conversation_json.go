package astralis

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// A savedConversation is a conversation as JSON. Journals hold these, so a field keeps its meaning.
type savedConversation struct {
	Messages  []savedMessage    `json:"messages"`
	CallBegan bool              `json:"callBegan,omitempty"`
	Accepted  bool              `json:"accepted,omitempty"`
	Pins      map[string]string `json:"pins,omitempty"`
	PinsDue   bool              `json:"pinsDue,omitempty"`
}

// A savedMessage is a message with its [messageInfo].
type savedMessage struct {
	model.Message
	Author     string `json:"author,omitempty"`
	ListsTools bool   `json:"listsTools,omitempty"`
	Steers     bool   `json:"steers,omitempty"`
	Status     string `json:"status,omitempty"`
	WentWell   bool   `json:"wentWell,omitempty"`
}

var authorNames = []string{fromUser: "", fromNotice: "notice", fromListing: "listing", fromSummary: "summary"}

// JSONSchema gives the outline of a saved conversation, for the schema of an input or a result that has one.
func (*Conversation) JSONSchema() json.RawMessage {
	return []byte(`{"type":"object","properties":{"messages":{"type":"array","items":{"type":"object"}}},"required":["messages"]}`)
}

// MarshalJSON saves the messages that the next request would start with, for another
// run to go on from. What cuts have left out is not saved, so it can't be recalled there.
// No step may be using the conversation.
func (c *Conversation) MarshalJSON() ([]byte, error) {
	if c.inUse.Load() {
		return nil, errConversationInUse
	}
	saved := savedConversation{
		Messages:  make([]savedMessage, len(c.messages)),
		CallBegan: c.callBegan, Accepted: c.accepted, Pins: c.pins.texts, PinsDue: c.pins.due,
	}
	for i, m := range c.messages {
		info := c.slots[i].messageInfo
		saved.Messages[i] = savedMessage{
			Message: m, Author: authorNames[info.author], ListsTools: info.listsTools, Steers: info.steers, Status: info.status, WentWell: info.wentWell,
		}
	}
	return jsonx.Marshal(saved)
}

var errConversationInUse = misconfigured("a step is using the conversation: save or load it between steps")

// UnmarshalJSON replaces the conversation with one that was saved. No step may be using it.
// After an error it is as it was.
func (c *Conversation) UnmarshalJSON(data []byte) error {
	if c.inUse.Load() {
		return errConversationInUse
	}
	var saved savedConversation
	if err := jsonx.Unmarshal(data, &saved); err != nil {
		return misconfigured(`this is no saved conversation, whose messages are like {"role":"user","content":[{"type":"text","text":"Hi"}]}: %v`, err)
	}
	open := 0
	for i, m := range saved.Messages {
		var err error
		if open, err = m.check(open); err != nil {
			return misconfigured("the message at index %d of a saved conversation %v", i, err)
		}
	}
	c.history = history{callBegan: saved.CallBegan, accepted: saved.Accepted, pins: pinBoard{texts: saved.Pins, due: saved.PinsDue}}
	c.lastRun = nil
	for _, m := range saved.Messages {
		by := author(slices.Index(authorNames, m.Author))
		c.add(entry{m.Message, messageInfo{author: by, listsTools: m.ListsTools, steers: m.Steers, status: m.Status, wentWell: m.WentWell}}, 0)
	}
	return nil
}

// check finds what a provider would refuse in a message that follows so many tool calls
// with no result. It returns how many have none after it.
func (m savedMessage) check(open int) (int, error) {
	for _, b := range m.Content {
		if !slices.Contains([]model.BlockType{model.Text, model.Thinking, model.ToolCall, model.Image, model.PDF}, b.Type) {
			return 0, fmt.Errorf("has content of the unknown type %q", b.Type)
		}
		if b.IsFile() && (len(b.Data) == 0 || b.Blob != "") {
			return 0, errors.New(`has a file that is not given as "data"; get a journal's conversation with LoadConversation`)
		}
	}
	switch {
	case !slices.Contains(authorNames, m.Author):
		return 0, fmt.Errorf("is by %q, which this release does not know", m.Author)
	case m.Role == model.RoleTool && open == 0:
		return 0, errors.New("is a tool's result, but follows no call")
	case m.Role == model.RoleTool:
		return open - 1, nil
	case m.Role != model.RoleUser && m.Role != model.RoleAssistant:
		return 0, fmt.Errorf(`has the role %q: use "user", "assistant" or "tool", and give a system prompt in Ask.System`, m.Role)
	case open > 0:
		return 0, errors.New("follows a tool call that has no result")
	}
	return len(m.Content.Calls()), nil
}
