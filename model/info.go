package model

import (
	"encoding/json"
	"fmt"
)

// Info is what the engine must know of a model to shape and price a request.
// A run journals it, and reuses it when replayed or resumed.
type Info struct {
	// Name is the full name, "provider/model-id".
	Name string `json:"name"`
	// API names the wire protocol, such as "openai-completions".
	API string `json:"api,omitempty"`
	// ContextWindow and MaxTokens are in tokens, and zero if unknown.
	ContextWindow int `json:"contextWindow,omitempty"`
	MaxTokens     int `json:"maxTokens,omitempty"`
	// StructuredOutput is how a typed result is asked for. Empty means ViaTool.
	StructuredOutput StructuredOutput `json:"structuredOutput,omitempty"`
	// FormatWithTools marks a model that can still call tools under a response format.
	FormatWithTools bool `json:"formatWithTools,omitempty"`
	// FixedTemperature marks a model that refuses to be given a temperature.
	FixedTemperature bool `json:"fixedTemperature,omitempty"`
	// FixedReasoning marks a model that can't be told how hard to think.
	FixedReasoning bool `json:"fixedReasoning,omitempty"`
	// ReasoningLevels, if not empty, are the only ones that it takes. For another it is sent the nearest.
	ReasoningLevels []Reasoning `json:"reasoningLevels,omitempty"`
	// ReasoningFixesTemperature marks a model that takes no temperature with a level of reasoning.
	ReasoningFixesTemperature bool `json:"reasoningFixesTemperature,omitempty"`
	// Images marks a model that reads images.
	Images bool `json:"images,omitempty"`
	// PDF marks a model that reads PDFs.
	PDF bool `json:"pdf,omitempty"`
	// EmbeddingAPI marks a provider that takes requests with [Options.Embed]. Whether this
	// model can answer them is up to its server.
	EmbeddingAPI bool `json:"embeddingApi,omitempty"`
	// MayCutPrompts marks a server that may drop part of a long prompt, where others
	// would refuse it. A call fails if its count of tokens shows that.
	MayCutPrompts bool `json:"mayCutPrompts,omitempty"`
	// Price is nil if unknown.
	Price *Price `json:"price,omitempty"`
	// GuessedFrom names the model whose facts stand in for this one's, if they do.
	GuessedFrom string `json:"guessedFrom,omitempty"`
	// GuessedPrice marks a Price that is among those facts. No budget rests on it.
	GuessedPrice bool `json:"guessedPrice,omitempty"`
	// SamplingParams is a JSON object that the provider merges into each request.
	SamplingParams json.RawMessage `json:"samplingParams,omitempty"`
	// Pace is shared by the models whose names start with the same "provider/". It alone
	// is not journaled, so a resumed run goes by today's.
	Pace Pace `json:"pace,omitzero"`
}

// CheckPriced returns an error, with the fix, unless a budget in dollars can rest on the price.
func (i Info) CheckPriced() error {
	if i.Price != nil && !i.GuessedPrice {
		return nil
	}
	state := "unknown"
	if i.GuessedPrice {
		state = "only a guess"
	}
	return fmt.Errorf("a budget in dollars needs the price of %s, which is %s: give the model a \"cost\" in the config, or start again with a budget in tokens", i.Name, state)
}

// StructuredOutput is a way to get a typed result from a model.
type StructuredOutput string

const (
	// ViaTool offers a result tool, and requires a tool call.
	ViaTool StructuredOutput = "tool"
	// ViaToolAuto offers a result tool and asks for it, for models that refuse to be forced.
	ViaToolAuto StructuredOutput = "tool-auto"
	// ViaJSONSchema uses the server's response format.
	ViaJSONSchema StructuredOutput = "json-schema"
)

// Usage counts the tokens of one or more calls.
type Usage struct {
	// Input is the whole prompt. CacheRead and CacheWrite are parts of it.
	Input      int `json:"input"`
	CacheRead  int `json:"cacheRead,omitempty"`
	CacheWrite int `json:"cacheWrite,omitempty"`
	// Output includes reasoning.
	Output int `json:"output"`

	// Total is filled in by the gateway.
	Total int `json:"totalTokens"`
	// Cost is in dollars. A provider sets it only to what the server says that it
	// billed. Otherwise the gateway works it out, or leaves it nil if the price is unknown.
	Cost *float64 `json:"cost,omitempty"`
}
