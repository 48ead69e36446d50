package journal

import (
	"encoding/json"

	"github.com/astralis-go/astralis/model"
)

// ToolCall is written after the policy allows a call, and before it is made.
type ToolCall struct {
	Tool string `json:"tool"`
	// CallID is the model's, and is empty in a tool step.
	CallID string          `json:"toolCallId,omitempty"`
	Args   json.RawMessage `json:"args"`
}

// ToolResult is the outcome of a call that was made.
type ToolResult struct {
	Tool    string        `json:"tool"`
	CallID  string        `json:"toolCallId,omitempty"`
	Content model.Content `json:"content"`
	IsError bool          `json:"isError,omitempty"`
	// Cause is the error that the tool returned, or its panic.
	Cause *Failure `json:"cause,omitempty"`
	// Unknown marks a call that was cut short, and may or may not have acted.
	Unknown    bool            `json:"outcomeUnknown,omitempty"`
	Details    json.RawMessage `json:"details,omitempty"`
	Structured json.RawMessage `json:"structuredContent,omitempty"`
	// Pins are the texts that the call pinned, by name. An empty one takes a pin away.
	Pins map[string]string `json:"pins,omitempty"`
	// Steps counts the children that the step has by now, since a tool may start some.
	Steps int `json:"steps,omitempty"`
	// BuiltIn is not stored. It marks the result of a built-in tool, whose details keep
	// the path that it worked at even if a secret happens to be part of that.
	BuiltIn bool `json:"-"`
}

// Message returns the result as a part of a conversation.
func (r ToolResult) Message() model.Message {
	return model.Message{Role: model.RoleTool, CallID: r.CallID, Tool: r.Tool, IsError: r.IsError, Content: r.Content}
}

// ToolBlocked is the outcome of a call that was not made.
type ToolBlocked struct {
	Tool   string `json:"tool"`
	CallID string `json:"toolCallId,omitempty"`
	// Args is a JSON string if the model's arguments were not JSON.
	Args   json.RawMessage `json:"args"`
	By     Blocker         `json:"by"`
	Reason string          `json:"reason"`
	// Violations lists what was wrong with the arguments, and Approver says who said no.
	Violations []string `json:"violations,omitempty"`
	Approver   string   `json:"approver,omitempty"`
}

// A Blocker is what kept a call from being made.
type Blocker string

// The things that block a call.
const (
	ByPolicy    Blocker = "policy"
	ByArguments Blocker = "arguments"
	ByApprover  Blocker = "approver"
	// ByEngine is a call from a reply that was cut off, or after the step had failed.
	ByEngine Blocker = "engine"
	// BySteering is a call that had not begun when a message came from the user.
	BySteering Blocker = "steering"
)

// Message returns the refusal as a part of a conversation.
func (b ToolBlocked) Message() model.Message {
	return ToolResult{Tool: b.Tool, CallID: b.CallID, IsError: true, Content: model.TextContent("Not run: " + b.Reason)}.Message()
}

// AgentLenientMode marks an agent that is shown its tools' errors and goes on.
type AgentLenientMode struct {
	OnToolError string   `json:"onToolError"`
	Tools       []string `json:"tools"`
}

// EventType implements [Payload].
func (ToolCall) EventType() Type { return TypeToolCall }

// EventType implements [Payload].
func (ToolResult) EventType() Type { return TypeToolResult }

// EventType implements [Payload].
func (ToolBlocked) EventType() Type { return TypeToolBlocked }

// EventType implements [Payload].
func (AgentLenientMode) EventType() Type { return TypeAgentLenientMode }
