// Package model describes requests to language models and their replies in no
// vendor's terms, and the [Provider] that carries them.
package model

import (
	"context"
	"encoding/json"
)

// A Provider reaches one or more models. It is safe for concurrent use.
//
// Workflows never call a Provider themselves: their steps do, through the
// gateway, which journals, budgets, times out and, if asked, retries. A
// Provider does none of those things.
type Provider interface {
	// Describe returns what is known of the named model. The empty name means
	// the default model.
	Describe(ctx context.Context, name string) (Info, error)

	// Generate makes exactly one call, and does not modify or keep req. It
	// calls stream, which is never nil, as parts of the reply arrive, and not
	// after it returns. It returns a reply only if the server ended one
	// properly, and otherwise an [*Error] or the context's error.
	Generate(ctx context.Context, req *Request, stream func(Delta)) (*Reply, error)

	// Secrets returns the credentials in use, to be kept out of journals and
	// errors. It must be quick, and make no request.
	Secrets() []string
}

// A Request is everything that decides a reply.
type Request struct {
	// Model is an [Info.Name].
	Model    string    `json:"model"`
	System   string    `json:"system,omitempty"`
	Messages []Message `json:"messages"`
	Tools    []Tool    `json:"tools,omitempty"`
	Options  Options   `json:"options"`
	// Origin is not sent to the model, and is not part of the request's hash.
	Origin Origin `json:"origin,omitzero"`
}

// Origin names the step that makes a request.
type Origin struct {
	// RunID is also a fit key for a provider's prompt cache.
	RunID    string `json:"runId"`
	StepID   string `json:"stepId"`
	StepName string `json:"stepName"`
	// Conversation is the same for the requests of a run that continue one another,
	// so that a provider can reuse its work on their earlier messages.
	Conversation string `json:"conversation,omitempty"`
	// Summary is set if the reply is to be a summary of the conversation, which views
	// do not show as it arrives.
	Summary bool `json:"summary,omitempty"`
}

// A Tool is a function that the model may ask to have called.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Parameters is the JSON Schema of an object.
	Parameters json.RawMessage `json:"parameters"`
}

// Options tune one request. Zero values are left to the server.
type Options struct {
	Temperature *float64  `json:"temperature,omitempty"`
	MaxTokens   int       `json:"maxTokens,omitempty"`
	Reasoning   Reasoning `json:"reasoning,omitempty"`
	// RequireTool makes the model call one of the tools.
	RequireTool bool `json:"requireTool,omitempty"`
	// Format is a JSON Schema, of an object, for the text of the reply.
	Format json.RawMessage `json:"format,omitempty"`
	// Provider is a JSON object in the server's own terms, which is merged into the request.
	Provider json.RawMessage `json:"provider,omitempty"`

	// Embed asks for [Reply.Vectors], one for the text of each message, in place of a reply
	// in words. Only a provider whose [Info] has EmbeddingAPI is asked for that.
	Embed bool `json:"embed,omitempty"`
	// Dimensions is how long each vector is to be.
	Dimensions int `json:"dimensions,omitempty"`
}

// Reasoning is how hard a model thinks. A provider uses the nearest level that
// its model has.
type Reasoning string

// The levels of reasoning, from least to most.
const (
	ReasoningMinimal Reasoning = "minimal"
	ReasoningLow     Reasoning = "low"
	ReasoningMedium  Reasoning = "medium"
	ReasoningHigh    Reasoning = "high"
	ReasoningXHigh   Reasoning = "xhigh"
	ReasoningMax     Reasoning = "max"
)

// ReasoningLevels lists the levels from least to most.
func ReasoningLevels() []Reasoning {
	return []Reasoning{ReasoningMinimal, ReasoningLow, ReasoningMedium, ReasoningHigh, ReasoningXHigh, ReasoningMax}
}

// A Reply is a model's whole answer to one request.
type Reply struct {
	Content Content    `json:"content"`
	Stop    StopReason `json:"stopReason"`
	// Vectors answer a request with [Options.Embed].
	Vectors []Vector `json:"vectors,omitempty"`
	// Usage is nil if the server reported none.
	Usage  *Usage `json:"usage,omitempty"`
	Source Source `json:"source,omitzero"`
	// Caveats say what the provider had to leave out of the request. The engine
	// records each once in a run, as an event of its own.
	Caveats []string `json:"-"`
}

// A Source says where a reply came from, as far as the server has told.
type Source struct {
	// ID is the server's id for the reply.
	ID string `json:"id,omitempty"`
	// Model is the server's name for the model that answered.
	Model string `json:"model,omitempty"`
	// Server is the host that was called, with its port if the address gave one.
	Server string `json:"server,omitempty"`
}

// A StopReason says why a reply ended. A refusal or a filtered reply is not a
// reason but an [*Error].
type StopReason string

// The reasons for a reply to end.
const (
	StopEnd     StopReason = "stop"
	StopToolUse StopReason = "toolUse"
	// StopLength marks a reply that was cut off by a token limit.
	StopLength StopReason = "length"
)
