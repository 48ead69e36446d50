package service

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"
)

// This file reads a request in each protocol.

func each(list gjson.Result, read func(gjson.Result) *block) (blocks []*block) {
	for _, item := range list.Array() {
		if b := read(item); b != nil {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func (r *request) readTools(list gjson.Result, name, schema string) {
	for _, t := range list.Array() {
		r.tools = append(r.tools, function{t.Get(name).Str, t.Get(schema).Raw})
	}
}

func encodedImage(mediaType, encoded string) *block {
	data, _ := base64.StdEncoding.DecodeString(encoded) // what is left does not decode as an image
	return &block{kind: picture, mediaType: mediaType, data: data}
}

// openAIPart reads a string, or a part of a list of content.
func openAIPart(part gjson.Result) *block {
	if url := cmp.Or(part.Get("image_url.url").Str, part.Get("image_url").Str); url != "" {
		mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
		return encodedImage(mediaType, encoded)
	}
	if part.IsObject() {
		return &block{text: part.Get("text").Str}
	}
	if part.Str == "" {
		return nil
	}
	return &block{text: part.Str}
}

func readChat(r *request, body gjson.Result) {
	r.readTools(body.Get("tools"), "function.name", "function.parameters")
	for _, m := range body.Get("messages").Array() {
		content := each(m.Get("content"), openAIPart)
		switch role := m.Get("role").Str; role {
		case "system", "developer":
			r.system = m.Get("content").Str
		case toolRole:
			r.add(role, &block{kind: result, id: m.Get("tool_call_id").Str, content: content})
		default:
			calls := each(m.Get("tool_calls"), func(c gjson.Result) *block {
				return &block{kind: call, id: c.Get("id").Str, name: c.Get("function.name").Str, text: c.Get("function.arguments").Str}
			})
			r.add(role, append(content, calls...)...).reasoningField = m.Get("reasoning_content").Exists()
		}
	}
}

func readResponses(r *request, body gjson.Result) {
	r.system = body.Get("instructions").Str
	r.readTools(body.Get("tools"), "name", "parameters")
	for _, item := range body.Get("input").Array() {
		b := &block{id: item.Get("call_id").Str, item: item.Get("id").Str}
		switch kind := item.Get("type").Str; {
		case item.Get("role").Str == user:
			r.add(user, each(item.Get("content"), openAIPart)...)
			continue
		case kind == "function_call_output":
			b.kind, b.content = result, each(item.Get("output"), openAIPart)
			r.add(toolRole, b)
			continue
		case kind == "function_call":
			b.kind, b.name, b.text = call, item.Get("name").Str, item.Get("arguments").Str
		case kind == "reasoning":
			b.kind, b.signature = thinking, item.Get("encrypted_content").Str
		default:
			b.text = item.Get("content.0.text").Str
		}
		if last := len(r.turns) - 1; last >= 0 && r.turns[last].role == assistant {
			r.turns[last].blocks = append(r.turns[last].blocks, b)
		} else {
			r.add(assistant, b)
		}
	}
}

func readMessages(r *request, body gjson.Result) {
	r.system = body.Get("system.0.text").Str
	r.readTools(body.Get("tools"), "name", "input_schema")
	r.budgeted = body.Get("thinking.type").Str == "enabled"
	for _, m := range body.Get("messages").Array() {
		r.add(m.Get("role").Str, each(m.Get("content"), messagesBlock)...)
	}
}

func messagesBlock(b gjson.Result) *block {
	switch b.Get("type").Str {
	case "image":
		return encodedImage(b.Get("source.media_type").Str, b.Get("source.data").Str)
	case "tool_use":
		return &block{kind: call, id: b.Get("id").Str, name: b.Get("name").Str, text: b.Get("input").Raw}
	case "tool_result":
		return &block{kind: result, id: b.Get("tool_use_id").Str, failed: b.Get("is_error").Bool(), content: each(b.Get("content"), messagesBlock)}
	case "thinking":
		return &block{kind: thinking, text: b.Get("thinking").Str, signature: b.Get("signature").Str}
	}
	return &block{text: b.Get("text").Str}
}

func readConverse(r *request, body gjson.Result) {
	r.system = body.Get("system.0.text").Str
	r.readTools(body.Get("toolConfig.tools.#.toolSpec"), "name", "inputSchema.json")
	r.budgeted = body.Get("additionalModelRequestFields.thinking.type").Str == "enabled"
	for _, m := range body.Get("messages").Array() {
		r.add(m.Get("role").Str, each(m.Get("content"), converseBlock)...)
	}
}

func converseBlock(b gjson.Result) *block {
	for field, v := range b.ForEach {
		switch field.Str {
		case "cachePoint":
			return nil
		case "image":
			return encodedImage("image/"+v.Get("format").Str, v.Get("source.bytes").Str)
		case "toolUse":
			return &block{kind: call, id: v.Get("toolUseId").Str, name: v.Get("name").Str, text: v.Get("input").Raw}
		case "toolResult":
			return &block{kind: result, id: v.Get("toolUseId").Str, failed: v.Get("status").Str == "error", content: each(v.Get("content"), converseBlock)}
		case "reasoningContent":
			return &block{kind: thinking, text: v.Get("reasoningText.text").Str, signature: v.Get("reasoningText.signature").Str}
		}
	}
	return &block{text: b.Get("text").Str}
}

func readGemini(r *request, body gjson.Result) {
	r.system = body.Get("systemInstruction.parts.0.text").Str
	r.readTools(body.Get("tools.0.functionDeclarations"), "name", "parametersJsonSchema")
	for _, m := range body.Get("contents").Array() {
		r.add(strings.Replace(m.Get("role").Str, "model", assistant, 1), each(m.Get("parts"), geminiPart)...)
	}
}

func geminiPart(part gjson.Result) *block {
	b := &block{text: part.Get("text").Str, signature: part.Get("thoughtSignature").Str}
	if part.Get("thought").Bool() {
		b.kind = thinking
	}
	for field, v := range part.ForEach {
		switch name := v.Get("name").Str; field.Str {
		case "inlineData":
			return encodedImage(v.Get("mimeType").Str, v.Get("data").Str)
		case "functionCall":
			b.kind, b.id, b.name, b.text = call, name, name, v.Get("args").Raw
		case "functionResponse":
			said := &block{text: v.Get("response.output").Str + v.Get("response.error").Str}
			b.kind, b.id, b.content = result, name, append(each(v.Get("parts"), geminiPart), said)
		}
	}
	return b
}

func readOllama(r *request, body gjson.Result) {
	r.readTools(body.Get("tools"), "function.name", "function.parameters")
	for _, m := range body.Get("messages").Array() {
		images := each(m.Get("images"), func(image gjson.Result) *block { return encodedImage("", image.Str) })
		content := append(each(m.Get("content"), openAIPart), images...)
		switch role := m.Get("role").Str; role {
		case "system":
			r.system = m.Get("content").Str
		case toolRole:
			r.add(role, &block{kind: result, id: m.Get("tool_name").Str, content: content})
		default:
			calls := each(m.Get("tool_calls.#.function"), func(c gjson.Result) *block {
				return &block{kind: call, id: c.Get("name").Str, name: c.Get("name").Str, text: c.Get("arguments").Raw}
			})
			r.add(role, append(content, calls...)...)
		}
	}
}
