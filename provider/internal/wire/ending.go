package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/model"
)

// An ending is what a server's reason to stop means.
type ending int

const (
	unknownEnding ending = iota
	unexplained
	complete
	limitReached
	declined
	unparsed
	abandoned
)

// endingOf knows the reasons of every protocol, since a gateway may pass on those of the one behind it.
func endingOf(reason string) ending {
	switch strings.ToLower(reason) {
	case "", "null", "finish_reason_unspecified":
		return unexplained
	case "stop", "end", "end_turn", "stop_sequence", "eos", "eos_token", "completed", "tool_calls", "tool_use", "function_call":
		return complete
	case "length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded", "continuation":
		return limitReached
	case "content_filter", "content_filtered", "sensitive", "refusal", "guardrail_intervened", "safety", "recitation", "language",
		"blocklist", "prohibited_content", "spii", "model_armor", "escalation", "image_safety", "image_prohibited_content", "image_recitation":
		return declined
	case "malformed_tool_use", "malformed_model_output", "malformed_response", "unexpected_tool_call", "too_many_tool_calls", "schema_enforcement_failed":
		return unparsed
	case "error", "network_error", "abort", "insufficient_system_resource", "incomplete", "failed", "cancelled":
		return abandoned
	}
	return endingByWords(strings.ToLower(reason))
}

// endingByWords reads a reason that a gateway has made up, so that a failure does not pass for a plain end.
func endingByWords(reason string) ending {
	switch {
	case strings.Contains(reason, "malformed_function_call"):
		return unparsed
	case containsAny(reason, "filter", "safety", "moderat", "blocked"):
		return declined
	case containsAny(reason, "error", "fail", "abort", "cancel", "interrupt", "timeout", "timed_out", "time_limit", "rate_limit", "overload", "disconnect"):
		return abandoned
	case containsAny(reason, "length", "limit", "max_", "truncat", "repetition"):
		return limitReached
	}
	return unknownEnding
}

// IsKnownReason reports whether [Draft.End] knows what a reason to stop means.
func IsKnownReason(reason string) bool { return endingOf(reason) != unknownEnding }

// Stop takes a reason for the reply's end, unless it is a blank one.
func (d *Draft) Stop(reason string) {
	if endingOf(reason) != unexplained {
		d.Reason = reason
	}
}

// End returns the reply, or the failure that the server's reason to stop amounts to.
// Call it only once the server has marked the end, with a reason or in another way.
func (d *Draft) End() (*model.Reply, error) {
	switch endingOf(d.Reason) {
	case complete:
		return d.reply(false), nil
	case limitReached:
		return d.reply(true), nil
	case unexplained:
		return d.unexplainedEnd()
	case declined:
		return nil, Refusal(d.Reason + " " + d.Detail)
	case unparsed:
		return nil, Malformed(d.Reason + " " + d.Detail)
	case abandoned:
		return nil, &model.Error{Kind: model.Outage, Message: "the server gave up on the reply: " + excerpt(d.Reason+" "+d.Detail)}
	}
	return nil, &model.Error{Message: fmt.Sprintf("the model stopped without an answer: %q", excerpt(d.Reason))}
}

// unexplainedEnd judges a reply by its content. A gateway may mark the end of a
// stream that broke off behind it, so one that is plainly unfinished fails.
func (d *Draft) unexplainedEnd() (*model.Reply, error) {
	limit := d.server.MaxTokens(d.request)
	if limit > 0 && d.Usage != nil && d.Usage.Output >= limit {
		return d.reply(true), nil
	}
	reply := d.reply(false)
	calls := reply.Content.Calls()
	isUnfinished := func(call model.Block) bool { return !IsObject(call.Arguments) }
	if len(calls) == 0 && strings.TrimSpace(reply.Content.Text()) == "" || slices.ContainsFunc(calls, isUnfinished) {
		return nil, ErrCut
	}
	return reply, nil
}

// reply lets the content decide why a complete reply stopped, since many servers end a tool call with "stop".
func (d *Draft) reply(cutOff bool) *model.Reply {
	reply := &model.Reply{Content: d.content(cutOff), Stop: model.StopEnd, Usage: d.Usage, Source: d.source}
	reply.Caveats = d.server.fileCaveats(d.request)
	switch {
	case cutOff:
		reply.Stop = model.StopLength
	case len(reply.Content.Calls()) > 0:
		reply.Stop = model.StopToolUse
	}
	return reply
}
