package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/model"
)

// A Provider is a server and the models to use on it.
type Provider struct {
	BaseURL   string            `json:"baseUrl" jsonschema:"minLength=1" jsonschema_description:"The address of the API, such as http://127.0.0.1:8080/v1."`
	API       string            `json:"api,omitempty" jsonschema:"enum=openai-completions,enum=openai-responses,enum=anthropic-messages,enum=google-generative-ai,enum=ollama" jsonschema_description:"The protocol. The default is openai-completions."`
	APIKeyEnv string            `json:"apiKeyEnv,omitempty" jsonschema:"minLength=1" jsonschema_description:"The name of the environment variable that holds the key."`
	Headers   map[string]string `json:"headers,omitempty" jsonschema_description:"Headers for each request. ${NAME} stands for an environment variable."`
	Models    []Model           `json:"models" jsonschema:"minItems=1" jsonschema_description:"The models to use."`
}

// A Model is one that a [Provider] serves.
type Model struct {
	ID                      string                     `json:"id" jsonschema:"minLength=1" jsonschema_description:"The id that the server knows the model by."`
	Name                    string                     `json:"name,omitempty" jsonschema:"minLength=1" jsonschema_description:"A name to show."`
	ContextWindow           int                        `json:"contextWindow" jsonschema:"minimum=1" jsonschema_description:"The size of the context, in tokens."`
	MaxTokens               int                        `json:"maxTokens" jsonschema:"minimum=1" jsonschema_description:"The most tokens to ask for in one reply."`
	Reasoning               bool                       `json:"reasoning,omitempty" jsonschema_description:"Whether the model produces reasoning."`
	Images                  bool                       `json:"images,omitempty" jsonschema_description:"Whether the model reads images."`
	SupportsDeveloperRole   bool                       `json:"supportsDeveloperRole,omitempty" jsonschema_description:"Whether to send the system prompt under the developer role."`
	SupportsReasoningEffort bool                       `json:"supportsReasoningEffort,omitempty" jsonschema_description:"Whether to send the level of reasoning that a step asks for."`
	StructuredOutput        model.StructuredOutput     `json:"structuredOutput,omitempty" jsonschema:"enum=tool,enum=tool-auto,enum=json-schema" jsonschema_description:"How a typed result is asked for."`
	SamplingParams          map[string]json.RawMessage `json:"samplingParams,omitempty" jsonschema_description:"Fields to merge into each request. A null removes one."`
	Cost                    *model.Price               `json:"cost,omitempty" jsonschema_description:"The price, in dollars per million tokens."`
}

func (p *parser) checkProvider(id string, provider Provider) error {
	key := "providers." + id
	if id == "" || strings.ContainsFunc(id, func(r rune) bool { return r == '/' || !unicode.IsPrint(r) }) {
		return p.fault(key, `a provider's id must be printable, and not be empty or contain "/"`, "rename it, since models are named provider/model-id")
	}
	if err := p.checkURL(key+".baseUrl", provider.BaseURL); err != nil {
		return err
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
	return p.checkHeaders(key, provider.Headers)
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

// withholdProviders makes a grant of each provider that needs trust, and returns the rest.
func (p *Project) withholdProviders(own *Config) map[string]Provider {
	kept := union(own.Providers, nil)
	for _, id := range slices.Sorted(maps.Keys(p.Trusted.Providers)) {
		provider := p.Trusted.Providers[id]
		if reflect.DeepEqual(provider, own.Providers[id]) || provider.isLocal() {
			kept[id] = provider
			continue
		}
		// Its models are left out of the hash, so that they can be tuned.
		p.grant("providers."+id, sends("prompts", provider.APIKeyEnv, provider.Headers, provider.BaseURL),
			[]any{provider.BaseURL, provider.API, provider.APIKeyEnv, provider.Headers})
	}
	return kept
}

// isLocalModel reports whether a name leads to a keyless server on loopback.
func (p *Project) isLocalModel(name string) bool {
	id, _, qualified := strings.Cut(name, "/")
	if provider, ok := p.Trusted.Providers[id]; ok && qualified {
		return provider.isLocal()
	} else if qualified {
		return slices.Contains([]string{"ollama", "llamacpp", "lmstudio", "vllm", "local"}, id)
	}
	for _, provider := range p.Trusted.Providers {
		if provider.isLocal() && slices.ContainsFunc(provider.Models, func(m Model) bool { return m.ID == name }) {
			return true
		}
	}
	return false
}

func (p Provider) isLocal() bool {
	return isLoopback(p.BaseURL) && p.APIKeyEnv == "" && len(p.Headers) == 0
}

// layerProviders returns the providers of one file on top of those of another.
func layerProviders(base, over map[string]Provider) map[string]Provider { return union(base, over) }
