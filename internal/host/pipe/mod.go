package pipe

import (
	"encoding/json"

	"github.com/astralis-go/astralis/model"
)

// What the chat sends to a mod, besides [OpEvent].
const (
	// OpManifest gives a [Manifest].
	OpManifest = "manifest"
	// OpConversation is a note that the chat has switched to another conversation.
	OpConversation = "conversation"
	// OpCommand takes a [CommandCall], and OpTool a [ToolCall].
	OpCommand = "command"
	OpTool    = "tool"
)

// The notes that a mod sends. Each is text, and a widget is lines of it.
const (
	OpNotify = "notify"
	OpStatus = "status"
	OpWidget = "widget"
)

// A Manifest says what a mod adds to the chat.
type Manifest struct {
	Commands []Command    `json:"commands,omitempty"`
	Tools    []model.Tool `json:"tools,omitempty"`
	Listens  bool         `json:"listens,omitempty"`
}

// A Command describes a slash command.
type Command struct {
	Name string `json:"name"`
	Help string `json:"help"`
}

// A CommandCall is one use of a command.
type CommandCall struct {
	Name string `json:"name"`
	Args string `json:"args"`
}

// A ToolCall is one use of a tool.
type ToolCall struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}
