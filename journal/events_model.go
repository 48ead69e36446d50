package journal

import "github.com/astralis-go/astralis/model"

// InferenceRequest is written before each call to a model. [Run.Request]
// returns the whole of what was sent.
type InferenceRequest struct {
	Model       string        `json:"model"`
	API         string        `json:"api,omitempty"`
	RequestHash string        `json:"requestHash"`
	HashVersion int           `json:"hashVersion"`
	Context     Context       `json:"context"`
	Options     model.Options `json:"options"`
	// Named is the model that the step's code named, if it named one, and Info
	// what was known of it. Only the first request of a step has them.
	Named string      `json:"named,omitempty"`
	Info  *model.Info `json:"modelInfo,omitempty"`
	// Fallback is set if Model stands in for the step's own, which Info is then about.
	Fallback *StandIn `json:"fallback,omitempty"`
	// Size is how full the context was, for an agent.
	Size *ContextSize `json:"size,omitempty"`
	// BudgetMaxTokens is sent for Options.MaxTokens when the budget leaves less.
	BudgetMaxTokens int `json:"budgetMaxTokens,omitempty"`
}

// A StandIn is a fallback that a step has moved to.
type StandIn struct {
	// Named is as the step's code has it, and For is the step's own model.
	Named string     `json:"named"`
	For   string     `json:"for"`
	Info  model.Info `json:"modelInfo"`
}

// A Context is the prompt of a request. What an earlier event holds, it refers to.
type Context struct {
	System string       `json:"system,omitempty"`
	Tools  []model.Tool `json:"tools,omitempty"`
	// Like is an earlier request that holds the system prompt and tools.
	Like     int     `json:"like,omitempty"`
	Messages []Entry `json:"messages"`
	// Unsigned counts the leading messages that are sent without their
	// reasoning, which a cut has parted from the history that it was made on.
	Unsigned int `json:"unsigned,omitempty"`
}

// An Entry stands for one or more messages of a request: a message in full, or
// the one that event Seq holds, or messages From up to To of request Seq.
type Entry struct {
	*model.Message
	Seq  int `json:"seq,omitempty"`
	From int `json:"from,omitempty"`
	To   int `json:"to,omitempty"`
}

// A ContextSize measures a request against its limits.
type ContextSize struct {
	// Tokens is an estimate, corrected by the usage that the provider reported.
	Tokens     int `json:"tokens"`
	TokenLimit int `json:"tokenLimit"`
	ByteLimit  int `json:"byteLimit"`
	// The rest are bytes, by source.
	System  int `json:"system"`
	Tools   int `json:"tools"`
	Prompts int `json:"prompts"`
	Replies int `json:"replies"`
	Results int `json:"results"`
	Summary int `json:"summary,omitempty"`
}

// Bytes is the size of the whole request.
func (s ContextSize) Bytes() int {
	return s.System + s.Tools + s.Prompts + s.Replies + s.Results + s.Summary
}

// InferenceResponse is a model's whole reply.
type InferenceResponse struct {
	Model       string `json:"model"`
	RequestHash string `json:"requestHash"`
	model.Reply
	// Estimate is what the budget was charged, if the provider reported no usage.
	Estimate *model.Usage `json:"estimatedUsage,omitempty"`
	// TokensPerByte is that of the prompt, if none so far was as dense. A budget
	// estimates by it, in later processes too.
	TokensPerByte float64 `json:"tokensPerByte,omitempty"`
	// FirstDeltaMs is the wait for the first part of a streamed reply.
	FirstDeltaMs int `json:"firstDeltaMs,omitempty"`
	// CachedFrom, if set, is the earlier run whose reply this is. No call was made for it.
	CachedFrom string `json:"cachedFrom,omitempty"`
}

// Message returns the reply as a part of a conversation.
func (r InferenceResponse) Message() model.Message {
	return model.Message{Role: model.RoleAssistant, Content: r.Content, Model: r.Model}
}

// InferenceError is a call that gave no usable reply.
type InferenceError struct {
	Model       string          `json:"model"`
	RequestHash string          `json:"requestHash"`
	Error       string          `json:"error"`
	Kind        model.ErrorKind `json:"kind,omitempty"`
	// Usage is set if the call is known to have cost something.
	Usage *model.Usage `json:"usage,omitempty"`
	// Estimate is as for a response.
	Estimate *model.Usage `json:"estimatedUsage,omitempty"`
	// RetryInMs is the wait before another try, if there is to be one.
	RetryInMs int `json:"retryInMs,omitempty"`
}

// A ModelCaveat is something about a model that the user would not expect. A run has each once.
type ModelCaveat struct {
	Message string `json:"message"`
}

// A ModelWait is the time for which the step's next call has waited for its turn.
type ModelWait struct {
	Model  string     `json:"model"`
	Reason WaitReason `json:"reason"`
	Ms     int        `json:"ms"`
}

// A WaitReason says what a call has waited for.
type WaitReason string

const (
	// WaitPace is a provider's requests or tokens a minute.
	WaitPace WaitReason = "pace"
	// WaitRateLimit is the slowing down after a server has refused a call for its rate.
	WaitRateLimit WaitReason = "rate_limit"
)

// A ModelFallback says that a step goes on with another model.
type ModelFallback struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Error and Kind are of the call that found From unavailable, which may be another step's.
	Error string          `json:"error,omitempty"`
	Kind  model.ErrorKind `json:"kind,omitempty"`
	// CachedFrom, in their place, is an earlier run in which To answered this request.
	CachedFrom string `json:"cachedFrom,omitempty"`
}

// EventType implements [Payload].
func (ModelWait) EventType() Type { return TypeModelWait }

// EventType implements [Payload].
func (ModelFallback) EventType() Type { return TypeModelFallback }

// EventType implements [Payload].
func (ModelCaveat) EventType() Type { return TypeModelCaveat }

// EventType implements [Payload].
func (InferenceRequest) EventType() Type { return TypeInferenceRequest }

// EventType implements [Payload].
func (InferenceResponse) EventType() Type { return TypeInferenceResponse }

// EventType implements [Payload].
func (InferenceError) EventType() Type { return TypeInferenceError }
