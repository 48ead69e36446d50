// Package endpoint describes one model on one server. Each adapter under
// provider turns an [Endpoint] into a [model.Provider].
package endpoint

import (
	"context"
	"net/http"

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
	// HTTPClient, if set, makes the requests. Unless it has a CheckRedirect of its own it
	// follows no redirect, which could hand the key to another host. Give it no Timeout,
	// since that would cut off a long reply.
	HTTPClient *http.Client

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
	// ThinkingSwitch is a JSON object, whose members are added to a Chat Completions
	// request to make a model that Reasons do so.
	ThinkingSwitch string
	// ThinkingLevels sends a level of reasoning as it is, on a protocol that also has budgets of tokens.
	ThinkingLevels bool
	// DefaultReasoning is the level to ask for when a request has none, for a model that
	// would otherwise not reason. It gives way to a temperature and to a required tool call.
	DefaultReasoning model.Reasoning
	// NoReasoningSummary leaves out the request for a summary of the reasoning.
	NoReasoningSummary bool
	// ReasoningContent puts reasoning_content on every assistant message.
	ReasoningContent bool
	// AlternateRoles joins two prompts in a row, and puts a short reply between a tool's
	// result and a message from the user.
	AlternateRoles bool
	// ShortCallIDs makes each tool call's id nine letters and digits.
	ShortCallIDs bool
	// NoStreamOptions leaves out the request for usage.
	NoStreamOptions bool
	// ToolStream asks for a call's arguments as they are written, and not once they are whole.
	ToolStream bool
	// MaxImages is how many images a request may hold, where that is fewer than the protocol allows.
	MaxImages int
	// CacheControl marks the prompt for caching, on a protocol that has no such mark of its own.
	CacheControl bool
	// Initiator says in X-Initiator whether a person or a tool result prompted the call.
	Initiator bool
	// SessionHeader is a header that has one value in all the requests of a run, by which
	// the server routes them to the same cache.
	SessionHeader string
	// ImageHeader is a header that is set to "true" if the request holds an image.
	ImageHeader string
	// ChatGPTPlan keeps to the part of the Responses protocol that a ChatGPT plan may use.
	ChatGPTPlan bool
}
