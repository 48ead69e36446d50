package astralis

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// This file knows a tool call that a server has left in the text of a reply. An
// answer may also show such a call, but then does so as code, or goes on in words.

// callMarkup matches how chat templates begin a call, whatever has become of the rest of it.
var callMarkup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`<tool_call>\s*([{\[<]|[\w.-]+\s*[{(<])`,
		`<function=[\w.-]+>\s*(\{|<parameter|</function>)`,
		`<invoke name="[\w.-]+">\s*(<parameter|</invoke>)`,
		`\[TOOL_CALLS\](\s*\[|[\w.-]+[\[{])`,
		`<\|channel\|>\w+ to=functions\.`,
		`<\|tool_call(>call:|_begin\|>)`,
		`<｜tool▁call▁begin｜>`,
	}, "|"))
})

// maxFalseStarts bounds the places at which JSON is tried in vain, so that time stays linear.
const maxFalseStarts = 32

func hasTextCall(text string, tools []model.Tool) bool {
	if len(tools) == 0 {
		return false
	}
	prose := withoutCode(text)
	if strings.TrimSpace(prose) == "" {
		prose = text // a reply that is only code shows nothing
	}
	hasMarkup := strings.ContainsAny(prose, "<[") && callMarkup().MatchString(prose)
	return hasMarkup || endsInJSONCall(text, tools)
}

// withoutCode leaves out Markdown's code fences and spans.
func withoutCode(text string) string {
	for _, delimiter := range []string{"```", "`"} {
		var outside strings.Builder
		for i, part := range strings.Split(text, delimiter) {
			if i%2 == 0 {
				outside.WriteString(part + " ")
			}
		}
		text = outside.String()
	}
	return text
}

// A textCall has the fields of a call in the layouts that models write. An object with
// any other field, such as a tool's definition, is no call.
type textCall struct {
	Name       string          `json:"name"`
	Tool       string          `json:"tool"`
	Arguments  json.RawMessage `json:"arguments"`
	Parameters json.RawMessage `json:"parameters"`
	Args       json.RawMessage `json:"args"`
	Input      json.RawMessage `json:"input"`
	ID         string          `json:"id"`
	Type       string          `json:"type"`
	// These wrap calls.
	Function *textCall  `json:"function"`
	Calls    []textCall `json:"tool_calls"`
}

func (c textCall) isFor(t model.Tool) bool {
	if c.Function != nil {
		return c.Function.isFor(t)
	}
	if len(c.Calls) > 0 {
		return c.Calls[0].isFor(t)
	}
	named := strings.EqualFold(c.Name, t.Name) || strings.EqualFold(c.Tool, t.Name)
	arguments := jsontext.Value(slices.Concat(c.Arguments, c.Parameters, c.Args, c.Input))
	return named && (arguments.Kind() == '{' || arguments.Kind() == '"')
}

func endsInJSONCall(text string, tools []model.Tool) bool {
	for falseStarts := 0; falseStarts < maxFalseStarts; {
		start := strings.IndexByte(text, '{')
		if start < 0 {
			return false
		}
		if !strings.HasPrefix(strings.TrimSpace(text[start+1:]), `"`) {
			text = text[start+1:]
			continue
		}
		decoder := jsontext.NewDecoder(strings.NewReader(text[start:]), jsonx.Options)
		value, err := decoder.ReadValue()
		if err != nil {
			falseStarts++
			text = text[start+1:]
			continue
		}
		text = text[start+len(value):]
		var call textCall
		if onlyCloses(text) && jsonv2.Unmarshal(value, &call, jsonx.Options, jsonv2.RejectUnknownMembers(true)) == nil && slices.ContainsFunc(tools, call.isFor) {
			return true
		}
	}
	return false
}

// onlyCloses reports whether text has nothing but brackets and a fence.
func onlyCloses(text string) bool { return strings.Trim(text, "}]` \t\r\n") == "" }
