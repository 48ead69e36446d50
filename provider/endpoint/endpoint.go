// Package endpoint describes one model on one server. Each adapter under
// provider turns an [Endpoint] into a [model.Provider].
package endpoint

import (
	"context"

	"github.com/astralis-go/astralis/model"
)

// An Endpoint says where a model is, how to be let in, and what the model
// accepts. Only BaseURL and Model are required. An adapter sends the
// credentials given here and reads none from the environment.
type Endpoint struct {
	// BaseURL is the address that the protocol's paths are added to.
	BaseURL string
	// Model is the id that the server knows the model by.
	Model string

	// APIKey is empty for a server that needs none.
	APIKey string
	// Token, if set, is called for each request in place of reading APIKey.
	Token func(context.Context) (string, error)
	// KeyHeader carries the key, where that is not the protocol's usual header.
	// One whose name ends in "authorization" gets a bearer token.
	KeyHeader string
	// Headers are added to each request.
	Headers map[string]string

	// Info is what Describe returns. Its Name defaults to Model.
	Info model.Info
	// Reasons marks a model that produces reasoning.
	Reasons bool
	// Efforts lists the levels of reasoning that the model can be asked for.
	// With none, no level is sent.
	Efforts []model.Reasoning

	Quirks Quirks
}

// Quirks are the ways in which servers of one protocol differ. The zero value
// suits the most servers.
type Quirks struct {
	// DeveloperRole sends the system prompt under the role "developer".
	DeveloperRole bool
	// MaxCompletionTokens sends the output limit as max_completion_tokens.
	MaxCompletionTokens bool
	// NestedEffort sends the level of reasoning as reasoning.effort.
	NestedEffort bool
	// ReasoningContent puts reasoning_content on every assistant message.
	ReasoningContent bool
	// ShortCallIDs makes each tool call's id nine letters and digits.
	ShortCallIDs bool
	// NoStreamOptions leaves out the request for usage.
	NoStreamOptions bool
	// CacheControl marks the prompt for caching, on a protocol that has no such mark of its own.
	CacheControl bool
	// Initiator says in X-Initiator whether a person or a tool result prompted the call.
	Initiator bool
	// ChatGPTPlan keeps to the part of the Responses protocol that a ChatGPT plan may use.
	ChatGPTPlan bool
}
