package provider

import (
	"cmp"
	"slices"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/catalog"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// A model's endpoint is made in three steps, each of which overrules the last:
// withFacts, applyQuirks and correct.

// withFacts returns a server's endpoint for one of its models. The model's entry
// in the config, if any, gives the facts that others are worked out from.
func withFacts(e endpoint.Endpoint, provider string, m catalog.Model, entry config.Model) endpoint.Endpoint {
	e.Model = m.ID
	e.Reasons = m.Reasons
	e.Efforts = m.Efforts
	e.Quirks.ReasoningContent = m.ReasoningContent
	e.Info.Name = provider + "/" + m.ID
	e.Info.ContextWindow = cmp.Or(entry.ContextWindow, m.Window)
	e.Info.MaxTokens = replyLimit(m.MaxTokens, e.Info.ContextWindow)
	e.Info.Images = m.Images
	e.Info.FixedTemperature = m.FixedTemperature
	e.Info.Price = m.Price
	e.Info.GuessedFrom = m.GuessedFrom
	e.Info.GuessedPrice = m.GuessedPrice
	override(&e.Reasons, entry.Reasoning)
	return e
}

// replyLimit is the output limit to ask for by default. A model's most would
// crowd the prompt out of the window, and be reserved from the budget each call.
func replyLimit(most, window int) int { return min(most, 64_000, cmp.Or(window/4, most)) }

// correct applies all that a provider's entry in the config says of the endpoint's model.
func correct(e *endpoint.Endpoint, provider config.Provider) (err error) {
	m := provider.Model(e.Model)
	e.Info.MaxTokens = cmp.Or(m.MaxTokens, e.Info.MaxTokens)
	e.Info.StructuredOutput = cmp.Or(m.StructuredOutput, e.Info.StructuredOutput)
	override(&e.Info.Images, m.Images)
	override(&e.Info.PDF, m.PDF)
	override(&e.Info.MayCutPrompts, m.MayCutPrompts)
	override(&e.Quirks.DeveloperRole, m.SupportsDeveloperRole)
	correctReasoning(e, m)
	correctQuirks(&e.Quirks, provider.Quirks)
	correctQuirks(&e.Quirks, m.Quirks)
	if m.Cost != nil {
		e.Info.Price = m.Cost
		e.Info.GuessedPrice = false
	}
	if m.ContextWindow > 0 && m.MaxTokens > 0 && !e.Info.GuessedPrice {
		e.Info.GuessedFrom = ""
	}
	if len(m.SamplingParams) > 0 {
		e.Info.SamplingParams, err = jsonx.Marshal(m.SamplingParams)
	}
	return err
}

func correctReasoning(e *endpoint.Endpoint, m config.Model) {
	override(&e.Reasons, m.Reasoning)
	takesLevel := e.Efforts != nil
	if m.Reasoning != nil {
		// Only on Chat Completions is the level a field that a server may not know.
		takesLevel = *m.Reasoning && (takesLevel || e.Info.API != apiChat)
	}
	override(&takesLevel, m.SupportsReasoningEffort)
	if !takesLevel {
		e.Efforts = nil
	} else if e.Efforts == nil {
		e.Efforts = commonEfforts()
	}
}

func correctQuirks(q *endpoint.Quirks, given config.Quirks) {
	override(&q.MaxCompletionTokens, given.MaxCompletionTokens)
	override(&q.NoStreamOptions, given.NoStreamOptions)
	override(&q.ShortCallIDs, given.ShortCallIDs)
	override(&q.ReasoningContent, given.ReasoningContent)
	override(&q.NestedEffort, given.NestedEffort)
	override(&q.CacheControl, given.CacheControl)
	override(&q.AlternateRoles, given.AlternateRoles)
	override(&q.ToolStream, given.ToolStream)
	override(&q.NoReasoningSummary, given.NoReasoningSummary)
}

func override(fact, given *bool) {
	if given != nil {
		*fact = *given
	}
}

// headersOf returns the headers in a provider's entry, and the secrets in them.
// With a variable missing there are none, and unsetVariable reports it.
func headersOf(entry config.Provider) (headers map[string]string, secrets []string) {
	headers, secrets, _ = config.Expand(entry.Headers)
	return headers, slices.Concat(secrets, wire.HeaderSecrets(headers))
}

func modelIDs(entry config.Provider) (ids []string) {
	for _, m := range entry.Models {
		ids = append(ids, m.ID)
	}
	return ids
}

// requireListed returns an error unless a provider's entry has a model.
func requireListed(provider string, entry config.Provider, id string) error {
	ids := modelIDs(entry)
	if slices.Contains(ids, id) {
		return nil
	}
	return fixedBy(didYouMean(id, ids)+"it has: "+shortList(ids), "the provider %q has no model %q in the config", provider, id)
}
