package model

import (
	"encoding/json"
	"slices"
	"strings"
)

// A Message is one entry of a conversation.
type Message struct {
	Role    Role    `json:"role"`
	Content Content `json:"content"`

	// Model is the [Info.Name] of the author of an assistant message. Its
	// thinking and opaque data go back to that model and to no other.
	Model string `json:"model,omitempty"`

	// CallID, Tool and IsError describe the call that a tool message answers.
	CallID  string `json:"toolCallId,omitempty"`
	Tool    string `json:"tool,omitempty"`
	IsError bool   `json:"isError,omitempty"`
}

// A Role says who a message is from.
type Role string

// The roles. Each tool call of an assistant message is answered by one tool
// message, and those follow it directly.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Content is the body of a message.
type Content []Block

// A Block is one part of a message. Its type decides which fields are set.
type Block struct {
	Type BlockType `json:"type"`

	// Text is that of a Text or Thinking block.
	Text string `json:"text,omitempty"`

	// ID, Name and Arguments make up a ToolCall. Arguments is what the model
	// wrote, which need not be valid JSON. ID is never empty.
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`

	// MediaType and Data make up an Image or a PDF. Name is that of the file, if it
	// has one, and Pages is how many a PDF has.
	MediaType string `json:"mediaType,omitempty"`
	Data      []byte `json:"data,omitempty"`
	Pages     int    `json:"pages,omitempty"`

	// Blob and Size stand in for Data in a journal's events: they are the SHA-256 under
	// which the run keeps the bytes, and their number. A provider always gets Data.
	Blob string `json:"blob,omitempty"`
	Size int    `json:"size,omitempty"`

	// Opaque is what the provider needs to send the block back intact, such as
	// a signature or encrypted reasoning.
	Opaque json.RawMessage `json:"opaque,omitempty"`
}

// A BlockType is a kind of content.
type BlockType string

// The kinds of content.
const (
	Text     BlockType = "text"
	Thinking BlockType = "thinking"
	ToolCall BlockType = "toolCall"
	Image    BlockType = "image"
	PDF      BlockType = "pdf"
)

// IsFile reports whether the block is an Image or a PDF.
func (b Block) IsFile() bool { return b.Type == Image || b.Type == PDF }

// TextContent returns content that is just text.
func TextContent(text string) Content { return Content{{Type: Text, Text: text}} }

// Text joins the text blocks.
func (c Content) Text() string {
	var parts []string
	for _, b := range c {
		if b.Type == Text {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "")
}

// Calls returns the tool calls, in order.
func (c Content) Calls() []Block { return c.only(ToolCall) }

// Images returns the images, in order.
func (c Content) Images() []Block { return c.only(Image) }

// Files returns the images and the PDFs, in order.
func (c Content) Files() []Block { return c.only(Image, PDF) }

func (c Content) only(kinds ...BlockType) (blocks []Block) {
	for _, b := range c {
		if slices.Contains(kinds, b.Type) {
			blocks = append(blocks, b)
		}
	}
	return blocks
}
