package service

import (
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/conformance"
)

// This file writes a reply in each protocol, a whole block at a time. The adapters'
// own tests cover the ways in which a stream is split.

// A reply is what a model says, and the signature to put on it.
type reply struct {
	content   model.Content
	ending    ending
	signature string
}

type ending int

const (
	finished ending = iota
	cutOff
	declined
)

// because returns a protocol's word for the way in which the reply ends.
func (r reply) because(ifFinished, ifCutOff, ifDeclined string) string {
	return [...]string{ifFinished, ifCutOff, ifDeclined}[r.ending]
}

// jsonf formats JSON, in which each %s is a string to be quoted.
func jsonf(format string, texts ...string) string {
	quoted := make([]any, len(texts))
	for i, text := range texts {
		quoted[i] = conformance.JSON(text)
	}
	return fmt.Sprintf(format, quoted...)
}

// argumentsOf is for a protocol in which a call's arguments can only be an object.
func argumentsOf(call model.Block) string {
	if isObject(call.Arguments) {
		return call.Arguments
	}
	return "{}"
}

func writeChat(r reply) (stream string) {
	for i, b := range r.content {
		delta := jsonf(`"content":%s`, b.Text)
		switch b.Type {
		case model.Thinking:
			delta = jsonf(`"reasoning_content":%s`, b.Text)
		case model.ToolCall:
			delta = fmt.Sprintf(`"tool_calls":[{"index":%d,`, i) + jsonf(`"id":%s,"function":{"name":%s,"arguments":%s}}]`, b.ID, b.Name, b.Arguments)
		}
		stream += conformance.Event(`{"choices":[{"delta":{` + delta + `}}]}`)
	}
	end := jsonf(`{"choices":[{"delta":{},"finish_reason":%s}]}`, r.because("stop", "length", "content_filter"))
	return stream + conformance.Event(end) + conformance.Event("[DONE]")
}

func writeResponses(r reply) string {
	var items []string
	for i, b := range r.content {
		id := fmt.Sprint(i, "_", r.signature)
		switch b.Type {
		case model.Thinking:
			items = append(items, jsonf(`{"type":"reasoning","id":%s,"summary":[{"type":"summary_text","text":%s}],"encrypted_content":%s}`, "rs_"+id, b.Text, r.signature))
		case model.ToolCall:
			items = append(items, jsonf(`{"type":"function_call","id":%s,"call_id":%s,"name":%s,"arguments":%s}`, "fc_"+id, b.ID, b.Name, b.Arguments))
		default:
			items = append(items, jsonf(`{"type":"message","id":%s,"role":"assistant","content":[{"type":"output_text","text":%s}]}`, "msg_"+id, b.Text))
		}
	}
	status := r.because("completed", "incomplete", "incomplete")
	head := jsonf(`{"type":%s,"response":{"status":%s,"incomplete_details":{"reason":%s}`, "response."+status, status, r.because("", "max_output_tokens", "content_filter"))
	return conformance.Event(head + `,"output":[` + strings.Join(items, ",") + `]}}`)
}

func writeMessages(r reply) string {
	stream := conformance.Event(`{"type":"message_start","message":{"role":"assistant"}}`)
	for i, b := range r.content {
		start := func(block string) {
			stream += conformance.Event(fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, block))
		}
		add := func(delta string) {
			stream += conformance.Event(fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, i, delta))
		}
		switch b.Type {
		case model.Thinking:
			start(`{"type":"thinking"}`)
			add(jsonf(`{"type":"thinking_delta","thinking":%s}`, b.Text))
			add(jsonf(`{"type":"signature_delta","signature":%s}`, r.signature))
		case model.ToolCall:
			start(jsonf(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, b.ID, b.Name))
			add(jsonf(`{"type":"input_json_delta","partial_json":%s}`, b.Arguments))
		default:
			start(`{"type":"text"}`)
			add(jsonf(`{"type":"text_delta","text":%s}`, b.Text))
		}
	}
	end := jsonf(`{"type":"message_delta","delta":{"stop_reason":%s}}`, r.because("end_turn", "max_tokens", "refusal"))
	return stream + conformance.Event(end) + conformance.Event(`{"type":"message_stop"}`)
}

func writeConverse(r reply) string {
	var stream strings.Builder
	send := func(event, payload string) {
		message := eventstream.Message{Payload: []byte(payload)}
		message.Headers.Set(":message-type", eventstream.StringValue("event"))
		message.Headers.Set(":event-type", eventstream.StringValue(event))
		_ = eventstream.NewEncoder().Encode(&stream, message) // to memory
	}
	for i, b := range r.content {
		add := func(delta string) {
			send("contentBlockDelta", fmt.Sprintf(`{"contentBlockIndex":%d,"delta":%s}`, i, delta))
		}
		switch b.Type {
		case model.Thinking:
			add(jsonf(`{"reasoningContent":{"text":%s}}`, b.Text))
			add(jsonf(`{"reasoningContent":{"signature":%s}}`, r.signature))
		case model.ToolCall:
			send("contentBlockStart", fmt.Sprintf(`{"contentBlockIndex":%d,`, i)+jsonf(`"start":{"toolUse":{"toolUseId":%s,"name":%s}}}`, b.ID, b.Name))
			add(jsonf(`{"toolUse":{"input":%s}}`, b.Arguments))
		default:
			add(jsonf(`{"text":%s}`, b.Text))
		}
	}
	send("messageStop", jsonf(`{"stopReason":%s}`, r.because("end_turn", "max_tokens", "content_filtered")))
	send("metadata", "{}")
	return stream.String()
}

func writeGemini(r reply) string {
	var parts []string
	signature := r.signature // for the first call, or else an empty part at the end
	for _, b := range r.content {
		switch b.Type {
		case model.Thinking:
			parts = append(parts, jsonf(`{"text":%s,"thought":true}`, b.Text))
		case model.ToolCall:
			parts = append(parts, jsonf(`{"thoughtSignature":%s,"functionCall":{"name":%s,"args":`, signature, b.Name)+argumentsOf(b)+"}}")
			signature = ""
		default:
			parts = append(parts, jsonf(`{"text":%s}`, b.Text))
		}
	}
	parts = append(parts, jsonf(`{"text":"","thoughtSignature":%s}`, signature))
	head := jsonf(`{"candidates":[{"finishReason":%s`, r.because("STOP", "MAX_TOKENS", "SAFETY"))
	return conformance.Event(head + `,"content":{"role":"model","parts":[` + strings.Join(parts, ",") + `]}}]}`)
}

func writeOllama(r reply) (stream string) {
	for _, b := range r.content {
		field := jsonf(`"content":%s`, b.Text)
		switch b.Type {
		case model.Thinking:
			field = jsonf(`"thinking":%s`, b.Text)
		case model.ToolCall:
			field = jsonf(`"tool_calls":[{"function":{"name":%s,"arguments":`, b.Name) + argumentsOf(b) + "}}]"
		}
		stream += `{"message":{"role":"assistant",` + field + "}}\n"
	}
	return stream + jsonf(`{"done":true,"done_reason":%s}`, r.because("stop", "length", "stop")) + "\n"
}
