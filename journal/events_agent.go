package journal

import "github.com/astralis-go/astralis/model"

// ContextCut is written when an agent leaves out history to fit its limits.
type ContextCut struct {
	Policy string `json:"policy"`
	// ConversationHash and Items describe the conversation as it was.
	ConversationHash string        `json:"conversationHash,omitempty"`
	Items            []ContextItem `json:"items"`
	// Stubs replace the content of some tool results that stay.
	Stubs []Stub `json:"stubs,omitempty"`
	// Summary takes the place of what has been left out. It follows the item
	// whose index is SummaryAfter, and ByModel is true if a model wrote it.
	Summary      string `json:"summary,omitempty"`
	SummaryAfter int    `json:"summaryAfter,omitempty"`
	ByModel      bool   `json:"byModel,omitempty"`
	// Steps counts the children that the step has by now, since a summary is one.
	Steps int `json:"steps,omitempty"`
	// For a cut that is a step of its own, After is the conversation's last request or
	// such cut, and Size is how full the context is afterwards.
	After int          `json:"after,omitempty"`
	Size  *ContextSize `json:"size,omitempty"`
}

// A ContextItem is a prompt, a notice, a summary, or a reply with its tool
// results: what is kept or left out as one.
type ContextItem struct {
	// Seq is the event that holds its first message.
	Seq      int    `json:"seq"`
	Messages int    `json:"messages"`
	Bytes    int    `json:"bytes"`
	Kept     bool   `json:"kept"`
	Why      string `json:"why"`
}

// A Stub is what a cut leaves of a tool's result.
type Stub struct {
	// Message is the index of the result in the conversation as it was.
	Message int           `json:"message"`
	Content model.Content `json:"content"`
}

// Message returns the summary as a part of a conversation.
func (c ContextCut) Message() model.Message {
	return model.Message{Role: model.RoleUser, Content: model.TextContent(c.Summary)}
}

// PinsCarried opens an agent step whose conversation has pins from earlier steps.
type PinsCarried struct {
	// Pins has the text of each, by its name.
	Pins map[string]string `json:"pins"`
}

// AgentNotice is a message that is sent to a model between its replies. It is the engine's
// own, unless its reason is [NoticeSteering].
type AgentNotice struct {
	Reason NoticeReason `json:"reason"`
	Text   string       `json:"text"`
}

// A NoticeReason is why a model is sent a notice.
type NoticeReason string

// The reasons for a notice.
const (
	// NoticeEmpty answers a reply with no text and no call.
	NoticeEmpty NoticeReason = "empty"
	// NoticeCutOff answers a reply that hit its output limit.
	NoticeCutOff NoticeReason = "cut_off"
	// NoticeMalformed answers a call that was left as text, or could not be parsed.
	NoticeMalformed NoticeReason = "malformed"
	// NoticeInvalid answers a typed answer that does not fit its schema.
	NoticeInvalid NoticeReason = "invalid"
	// NoticeRepeating says that a call keeps failing in the same way.
	NoticeRepeating NoticeReason = "repeating"
	// NoticeLastReply asks where the work stands, since the calls are used up.
	NoticeLastReply NoticeReason = "last_reply"
	// NoticeGoOn takes that back, since more calls have been allowed.
	NoticeGoOn NoticeReason = "go_on"
	// NoticeInbox is a message from outside, which the loop's Inbox gave.
	NoticeInbox NoticeReason = "inbox"
	// NoticeTools lists the tools that can be loaded on demand, in place of any earlier such list.
	NoticeTools NoticeReason = "tools"
	// NoticePins gives the conversation's pins again, after a cut.
	NoticePins NoticeReason = "pins"
	// NoticeSteering is what the user said while the agent worked, in their own words.
	NoticeSteering NoticeReason = "steering"
	// NoticeObjection answers an answer that the loop's Review did not accept.
	NoticeObjection NoticeReason = "objection"
)

// Message returns the notice as a part of a conversation.
func (n AgentNotice) Message() model.Message {
	return model.Message{Role: model.RoleUser, Content: model.TextContent(n.Text)}
}

// EventType implements [Payload].
func (ContextCut) EventType() Type { return TypeContextCut }

// EventType implements [Payload].
func (AgentNotice) EventType() Type { return TypeAgentNotice }

// EventType implements [Payload].
func (PinsCarried) EventType() Type { return TypePinsCarried }
