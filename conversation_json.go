package astralis

import (
	"slices"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// A savedConversation is a conversation as JSON. Journals hold these, so a field keeps its meaning.
type savedConversation struct {
	Messages  []savedMessage `json:"messages"`
	CallBegan bool           `json:"callBegan,omitempty"`
	Accepted  bool           `json:"accepted,omitempty"`
}

// A savedMessage is a message with its [messageInfo].
type savedMessage struct {
	model.Message
	Author     string `json:"author,omitempty"`
	ListsTools bool   `json:"listsTools,omitempty"`
	Status     string `json:"status,omitempty"`
	WentWell   bool   `json:"wentWell,omitempty"`
}

var authorNames = []string{fromUser: "", fromNotice: "notice", fromListing: "listing", fromSummary: "summary"}

// MarshalJSON saves the messages that the next request would start with, for another
// run to go on from. What cuts have left out is not saved, so it can't be recalled there.
func (c *Conversation) MarshalJSON() ([]byte, error) {
	saved := savedConversation{CallBegan: c.callBegan, Accepted: c.accepted}
	for i, m := range c.messages {
		info := c.slots[i].messageInfo
		saved.Messages = append(saved.Messages, savedMessage{
			Message: m, Author: authorNames[info.author], ListsTools: info.listsTools, Status: info.status, WentWell: info.wentWell,
		})
	}
	return jsonx.Marshal(saved)
}

// UnmarshalJSON replaces the conversation with one that was saved. No step may be using it.
func (c *Conversation) UnmarshalJSON(data []byte) error {
	var saved savedConversation
	if err := jsonx.Unmarshal(data, &saved); err != nil {
		return err
	}
	c.history = history{callBegan: saved.CallBegan, accepted: saved.Accepted}
	c.lastRun = nil
	for _, m := range saved.Messages {
		by := slices.Index(authorNames, m.Author)
		if by < 0 {
			return misconfigured("a saved conversation has a message by %q, which this release does not know", m.Author)
		}
		c.add(entry{m.Message, messageInfo{author: author(by), listsTools: m.ListsTools, status: m.Status, wentWell: m.WentWell}}, 0)
	}
	return nil
}
