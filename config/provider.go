package config

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/model"
)

// A Provider is a server and the models to use on it, or else a correction of
// the built-in provider of the same id: see [Provider.Corrects].
type Provider struct {
	BaseURL   string            `json:"baseUrl,omitempty" jsonschema:"minLength=1" jsonschema_description:"The address of the API, such as http://127.0.0.1:8080/v1."`
	API       string            `json:"api,omitempty" jsonschema:"enum=openai-completions,enum=openai-responses,enum=anthropic-messages,enum=google-generative-ai,enum=ollama" jsonschema_description:"The protocol. The default is a built-in provider's own, or else openai-completions."`
	APIKeyEnv string            `json:"apiKeyEnv,omitempty" jsonschema:"minLength=1" jsonschema_description:"The name of the environment variable that holds the key."`
	Headers   map[string]string `json:"headers,omitempty" jsonschema_description:"Headers for each request. ${NAME} stands for an environment variable."`
	Models    []Model           `json:"models,omitempty" jsonschema:"minItems=1" jsonschema_description:"The models to use, or of a built-in provider to add or correct."`
	Quirks    Quirks            `json:"quirks,omitzero" jsonschema_description:"How the server differs from others of its protocol."`
	Extends   bool              `json:"extends,omitempty" jsonschema_description:"Whether to keep the key, protocol and other models of the built-in provider of this id, although both baseUrl and models are given."`

	RequestsPerMinute int `json:"requestsPerMinute,omitempty" jsonschema:"minimum=1" jsonschema_description:"The most calls to begin in a minute, over all its models. They are spread evenly."`
	TokensPerMinute   int `json:"tokensPerMinute,omitempty" jsonschema:"minimum=1" jsonschema_description:"The most tokens to use in a minute, prompts and replies together."`
}

// A Model is one that a [Provider] serves. A fact that is zero or nil is left as Astralis knows it.
type Model struct {
	ID                      string                     `json:"id" jsonschema:"minLength=1" jsonschema_description:"The id that the server knows the model by."`
	Name                    string                     `json:"name,omitempty" jsonschema:"minLength=1" jsonschema_description:"A name to show."`
	ContextWindow           int                        `json:"contextWindow,omitempty" jsonschema:"minimum=1" jsonschema_description:"The size of the context, in tokens."`
	MaxTokens               int                        `json:"maxTokens,omitempty" jsonschema:"minimum=1" jsonschema_description:"The most tokens to ask for in one reply."`
	Reasoning               *bool                      `json:"reasoning,omitzero" jsonschema_description:"Whether the model produces reasoning."`
	Images                  *bool                      `json:"images,omitzero" jsonschema_description:"Whether the model reads images."`
	PDF                     *bool                      `json:"pdf,omitzero" jsonschema_description:"Whether the model reads PDFs."`
	SupportsDeveloperRole   *bool                      `json:"supportsDeveloperRole,omitzero" jsonschema_description:"Whether to send the system prompt under the developer role."`
	SupportsReasoningEffort *bool                      `json:"supportsReasoningEffort,omitzero" jsonschema_description:"Whether to send the level of reasoning that a step asks for."`
	StructuredOutput        model.StructuredOutput     `json:"structuredOutput,omitempty" jsonschema:"enum=tool,enum=tool-auto,enum=json-schema" jsonschema_description:"How a typed result is asked for."`
	SamplingParams          map[string]json.RawMessage `json:"samplingParams,omitempty" jsonschema_description:"Fields to merge into each request. A null removes one."`
	Cost                    *model.Price               `json:"cost,omitempty" jsonschema_description:"The price, in dollars per million tokens."`
	MayCutPrompts           *bool                      `json:"mayCutPrompts,omitzero" jsonschema_description:"Whether a call fails when the server counts far fewer tokens than were sent. The default is true, except at a built-in provider's address."`
	Quirks                  Quirks                     `json:"quirks,omitzero" jsonschema_description:"How the server differs for this model. They lie over the provider's."`
}

// Quirks are ways in which servers of one protocol differ. One that is nil is left as Astralis knows it.
type Quirks struct {
	MaxCompletionTokens *bool `json:"maxCompletionTokens,omitzero" jsonschema_description:"Whether the output limit is sent as max_completion_tokens, in place of max_tokens."`
	NoStreamOptions     *bool `json:"noStreamOptions,omitzero" jsonschema_description:"Whether stream_options is left out."`
	ShortCallIDs        *bool `json:"shortCallIds,omitzero" jsonschema_description:"Whether each tool call's id is nine letters and digits."`
	ReasoningContent    *bool `json:"reasoningContent,omitzero" jsonschema_description:"Whether every assistant message has reasoning_content."`
	NestedEffort        *bool `json:"nestedEffort,omitzero" jsonschema_description:"Whether the level of reasoning is sent as reasoning.effort, in place of reasoning_effort."`
	CacheControl        *bool `json:"cacheControl,omitzero" jsonschema_description:"Whether the prompt is marked with cache_control on Chat Completions."`
	ToolStream          *bool `json:"toolStream,omitzero" jsonschema_description:"Whether a tool call's arguments are asked for as they are written."`
	AlternateRoles      *bool `json:"alternateRoles,omitzero" jsonschema_description:"Whether two prompts in a row are joined, and a short reply is put between a tool's result and a prompt."`
	NoReasoningSummary  *bool `json:"noReasoningSummary,omitzero" jsonschema_description:"Whether the request for a summary of the reasoning is left out."`
}

// Corrects reports whether the entry changes some facts of a built-in provider
// and keeps the rest, its key among them. Otherwise it describes a whole server.
func (p Provider) Corrects() bool { return p.Extends || p.BaseURL == "" || len(p.Models) == 0 }

// Model returns the entry's model with an id, or the zero one.
func (p Provider) Model(id string) Model {
	if i := slices.IndexFunc(p.Models, func(m Model) bool { return m.ID == id }); i >= 0 {
		return p.Models[i]
	}
	return Model{}
}

func (p *parser) checkProvider(id string, provider Provider) error {
	key := "providers." + id
	if id == "" || strings.ContainsFunc(id, func(r rune) bool { return r == '/' || !unicode.IsPrint(r) }) {
		return p.fault(key, `a provider's id must be printable, and not be empty or contain "/"`, "rename it, since models are named provider/model-id")
	}
	if provider.BaseURL != "" {
		if err := p.checkURL(key+".baseUrl", provider.BaseURL); err != nil {
			return err
		}
	}
	if strings.HasSuffix(strings.TrimRight(provider.BaseURL, "/"), "/chat/completions") {
		return p.fault(key+".baseUrl", "this is not the base of the API", "remove /chat/completions")
	}
	// The value is not repeated, in case it is the key itself.
	if !isVariableName(provider.APIKeyEnv) {
		return p.fault(key+".apiKeyEnv", "not the name of an environment variable", `write just a name, such as "MY_API_KEY", and export the key under it`)
	}
	seen := map[string]bool{}
	for i, m := range provider.Models {
		at := fmt.Sprintf("%s.models[%d].id", key, i)
		if seen[m.ID] {
			return p.fault(at, fmt.Sprintf("%q is listed twice", m.ID), "keep one")
		}
		if strings.ContainsFunc(m.ID, unicode.IsControl) {
			return p.fault(at, "the id contains a control character", "remove it")
		}
		seen[m.ID] = true
	}
	if err := p.checkHeaders(key, provider.Headers); err != nil {
		return err
	}
	return p.checkComplete(id, provider)
}

// checkComplete refuses an entry that leaves out what the catalog can't supply.
func (p *parser) checkComplete(id string, provider Provider) error {
	const builtIns = "only a built-in provider needs none, and `astralis models --all` lists those"
	key := "providers." + id
	switch {
	case provider.Corrects() && catalog.Embedded().Has(id):
		return nil
	case provider.BaseURL == "":
		return p.fault(key, "missing baseUrl", `add "baseUrl", a string: `+builtIns)
	case len(provider.Models) == 0:
		return p.fault(key, "missing models", `add "models", a list: `+builtIns)
	case provider.Extends:
		return p.fault(key+".extends", fmt.Sprintf("there is no built-in provider %q", id), "remove the key, or correct the id")
	}
	for i, m := range provider.Models {
		var missing []string
		if m.ContextWindow == 0 {
			missing = append(missing, "contextWindow")
		}
		if m.MaxTokens == 0 {
			missing = append(missing, "maxTokens")
		}
		if missing != nil && !isCataloged(id, m.ID) {
			fix := fmt.Sprintf("add %q, a whole number, since the catalog has no such model", missing[0])
			return p.fault(fmt.Sprintf("%s.models[%d]", key, i), "missing "+strings.Join(missing, " and "), fix)
		}
	}
	return nil
}

func isCataloged(provider, id string) bool {
	known, _ := catalog.Open() // it is usable even so
	if _, ok := known.Find(provider, id); ok {
		return true
	}
	_, ok := known.Elsewhere(provider, id)
	return ok
}

// isVariableName also refuses what is more likely to be a key: a long run of small letters and digits.
func isVariableName(name string) bool {
	for word := range strings.SplitSeq(name, "_") {
		hasSymbol := strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		looksRandom := len(word) >= 24 && strings.ContainsFunc(word, unicode.IsLower) && strings.ContainsFunc(word, unicode.IsDigit)
		if hasSymbol || looksRandom {
			return false
		}
	}
	return true
}
