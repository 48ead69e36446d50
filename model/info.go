package model

import "encoding/json"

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
	// FixedTemperature marks a model that refuses to be given a temperature.
	FixedTemperature bool `json:"fixedTemperature,omitempty"`
	// Images marks a model that reads images.
	Images bool `json:"images,omitempty"`
	// Price is nil if unknown.
	Price *Price `json:"price,omitempty"`
	// SamplingParams is a JSON object that the provider merges into each request.
	SamplingParams json.RawMessage `json:"samplingParams,omitempty"`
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

// A Price is in dollars per million tokens.
type Price struct {
	Input      float64 `json:"input" jsonschema:"minimum=0"`
	Output     float64 `json:"output" jsonschema:"minimum=0"`
	CacheRead  float64 `json:"cacheRead,omitempty" jsonschema:"minimum=0"`
	CacheWrite float64 `json:"cacheWrite,omitempty" jsonschema:"minimum=0"`
}

// Of returns the cost of some usage, in dollars. Cached tokens that have no
// price of their own cost as much as other input.
func (p Price) Of(u Usage) float64 {
	cost := float64(u.Input)*p.Input + float64(u.Output)*p.Output
	if p.CacheRead > 0 {
		cost += float64(u.CacheRead) * (p.CacheRead - p.Input)
	}
	if p.CacheWrite > 0 {
		cost += float64(u.CacheWrite) * (p.CacheWrite - p.Input)
	}
	return cost / 1e6
}

// Usage counts the tokens of one or more calls.
type Usage struct {
	// Input is the whole prompt. CacheRead and CacheWrite are parts of it.
	Input      int `json:"input"`
	CacheRead  int `json:"cacheRead,omitempty"`
	CacheWrite int `json:"cacheWrite,omitempty"`
	// Output includes reasoning.
	Output int `json:"output"`

	// Total and Cost are filled in by the gateway, not by a provider. Cost is
	// in dollars, and nil if the price is unknown.
	Total int      `json:"totalTokens"`
	Cost  *float64 `json:"cost,omitempty"`
}
