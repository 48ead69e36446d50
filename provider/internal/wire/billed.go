package wire

import (
	"math"

	"github.com/tidwall/gjson"
)

// ticksPerDollar is the unit of xAI's bills.
const ticksPerDollar = 1e10

// Billed returns what a reply's usage says that the call cost, in dollars, or nil if it does not say.
func Billed(usage gjson.Result) *float64 {
	if ticks, ok := amount(usage.Get("cost_in_usd_ticks")); ok {
		return new(ticks / ticksPerDollar)
	}
	cost := usage.Get("cost") // OpenRouter's and Vercel's
	if cost.IsObject() {
		cost = cost.Get("total_cost") // Perplexity's
	}
	dollars, ok := amount(cost)
	if !ok {
		return nil
	}
	switch usage.Get("is_byok").Type {
	case gjson.True:
		// With the user's own key, the cost is only the gateway's fee, and the vendor bills the rest.
		upstream := upstreamCost(usage.Get("cost_details"))
		if upstream == 0 {
			return nil
		}
		dollars += upstream
	case gjson.Null:
		if dollars == 0 { // another gateway may say so of a model whose price it does not know
			return nil
		}
	}
	return &dollars
}

// upstreamCost returns what the vendor behind a gateway bills, or zero if that is not given.
func upstreamCost(details gjson.Result) float64 {
	if total, ok := amount(details.Get("upstream_inference_cost")); ok {
		return total
	}
	prompt, hasPrompt := amount(details.Get("upstream_inference_prompt_cost"))
	reply, hasReply := amount(details.Get("upstream_inference_completions_cost"))
	if !hasPrompt || !hasReply {
		return 0
	}
	return prompt + reply
}

// amount returns a number, and whether it can be a sum of money.
func amount(value gjson.Result) (float64, bool) {
	return value.Num, value.Type == gjson.Number && value.Num >= 0 && value.Num < math.MaxInt64
}
