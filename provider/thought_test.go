package provider_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/model"
)

// streamText has each protocol stream text in several chunkings, and passes each reply to check.
func streamText(t *testing.T, text string, check func(x *exchange, reply *model.Reply) bool) {
	t.Helper()
	random := rand.New(rand.NewPCG(2, uint64(len(text))))
	for protocol, d := range dialects {
		for _, most := range []int{1, 3, 8, len(text)} {
			pieces := chop(random, strings.Split(text, ""), most)
			x := exchange{pieces: []string{sse(d.events(pieces...))}}
			reply, err := x.call(t, d.open)
			if err != nil || !check(&x, reply) {
				t.Errorf("%s, %q: got %q, and showed %q", protocol, pieces, gist(reply, err), x.shown(model.DeltaText))
				return
			}
		}
	}
}

func TestReasoningInTagsIsNoPartOfTheAnswer(t *testing.T) {
	for text, answer := range map[string]string{
		"<think>secret</think>It is 4.":                        "It is 4.",
		"\n <think>\nsecret\n</think>\n\n{\"n\":4}":            `{"n":4}`,
		"<think> The secret. </think> it is 4.":                "it is 4.",
		"<think>secret</think><think>secret</think>4":          "4",
		"<think>Say `</think>`, secret.</think>Use `</think>`": "Use `</think>`",
		"<think>secret</think>Close it with\n</think>\n":       "Close it with\n</think>\n",
		"<think>a secret with no end":                          "",
		"<thinking>secret</thinking>\n4 < 5":                   "4 < 5",
		"<thought>secret</thought>4":                           "4",
		"[THINK]secret[/THINK]4":                               "4",
		"◁think▷secret◁/think▷4":                               "4",
		"<|channel|>analysis<|message|>secret<|end|><|start|>assistant<|channel|>final<|message|>4": "4",
	} {
		streamText(t, text, func(x *exchange, reply *model.Reply) bool {
			thought := reply.Content[0]
			return reply.Content.Text() == answer && x.shown(model.DeltaText) == answer &&
				thought.Type == model.Thinking && strings.Contains(thought.Text, "secret")
		})
	}
}

func TestReasoningWithNoOpeningTag(t *testing.T) {
	for text, answer := range map[string]string{
		"A secret.\n</think>\n\nIt is 4.":              "It is 4.",
		"A secret.</think>4":                           "4",
		"secret</think>{\"n\":4}":                      `{"n":4}`,
		"A secret. </think> It is 4.":                  "It is 4.",
		"秘密。</think>是4。":                               "是4。",
		"Try\n```go\nx := 1\n```\n</think>\nIt is 4.":  "It is 4.",
		"They ask of `<think>`.\n</think>\nIt's a tag": "It's a tag",
		"A secret.\n</think>\n":                        "",
		"</think>\n\n4":                                "4",
	} {
		streamText(t, text, func(_ *exchange, reply *model.Reply) bool { return reply.Content.Text() == answer })
	}
}

func TestAnAnswerMayMentionTheTags(t *testing.T) {
	for _, text := range []string{
		"The tag </think> ends the reasoning.",
		"It ends with </think>",
		"It ends with </think>\nThen comes the answer.",
		"Strip `</think>` and `<think>`.",
		"Use \"</think>\" or (</think>) or **</think>**",
		"The tag is:\n</think>\nThat is all.",
		"</think> is the closing tag.",
		"Models write <think>\nthis\n</think>\nfirst.",
		"Example\n```\nreasoning\n</think>\nanswer\n```",
		"Example\n\n    Reasoning.\n    </think>\n    Answer",
		"<think> is a tag.",
		"<think> and </think> are tags.",
		"<think>...</think> tags hold reasoning.",
		`{"text":"Done.</think>Next"}`,
		"<thin",
		"<b>bold</b>",
		"[T] is a type",
		"  \n indented",
	} {
		streamText(t, text, func(x *exchange, reply *model.Reply) bool {
			return reply.Content.Text() == text && x.shown(model.DeltaText) == text
		})
	}
}

func TestTagsThatThePromptAsksForStay(t *testing.T) {
	const text = "<reasoning>Why.</reasoning><score>4</score>"
	d := dialects["chat"]
	x := exchange{system: "Explain in <reasoning> tags.", pieces: []string{sse(d.events(text))}}
	wantText(t, gist(x.call(t, d.open)), text)
}

func TestTagsThatTheUserAsksAboutStay(t *testing.T) {
	d := dialects["chat"]
	const reasoned = `{"choices":[{"delta":{"reasoning_content":"Hm."}}]}`
	for text, first := range map[string]string{
		"{{ reasoning }}\n</think>\n{{ answer }}": d.first,
		"<think>\nA plan\n</think>\nAn answer":    reasoned,
	} {
		x := exchange{prompt: "Show <think> and </think> in use.", pieces: []string{sse(append([]string{first}, d.events(text)...))}}
		reply, err := x.call(t, d.open)
		if err != nil || reply.Content.Text() != text || x.shown(model.DeltaText) != text {
			t.Errorf("%q: got %q", text, gist(reply, err))
		}
	}
}

func TestAModelThatLeftOutTheOpeningTagIsExpectedToAgain(t *testing.T) {
	d := dialects["chat"]
	for i, turn := range []struct{ text, shown string }{
		{"Hm.</think>1", "Hm.</think>1"},
		{"Hm.</think>2", "2"},
		{"No reasoning.", "No reasoning."},
	} {
		x := exchange{model: t.Name(), pieces: []string{sse(d.events(strings.Split(turn.text, "")...))}}
		if _, err := x.call(t, d.open); err != nil || x.shown(model.DeltaText) != turn.shown {
			t.Errorf("turn %d showed %q, %v", i, x.shown(model.DeltaText), err)
		}
	}
}

func TestReasoningInFieldsAndParts(t *testing.T) {
	for _, fields := range []string{
		`"content":"Hi.","reasoning_content":"Hm."`,
		`"thinking":"Hm.","content":"Hi."`,
		`"reasoning":{"text":"Hm."},"content":"Hi."`,
		`"reasoning_details":[{"type":"reasoning.text","text":"Hm."}],"content":"Hi."`,
		`"reasoning_content":"Hm.","content":"<think>Hm.</think>Hi."`,
		`"reasoning_content":"Hm.","content":"</think>Hi."`,
		`"content":[{"type":"thinking","thinking":"Hm."},{"type":"text","text":"Hi."}]`,
		`"content":[{"type":"reasoning","text":"Hm."},{"type":"text","text":"Hi."}]`,
		`"content":[{"type":"reasoning","summary":[{"type":"summary_text","text":"Hm."}]},"Hi."]`,
	} {
		x := exchange{pieces: []string{sse([]string{fmt.Sprintf(`{"choices":[{"delta":{%s},"finish_reason":"stop"}]}`, fields)})}}
		reply, err := x.call(t, dialects["chat"].open)
		if err != nil || len(reply.Content) != 2 || reply.Content[0].Text != "Hm." || reply.Content.Text() != "Hi." {
			t.Errorf("%s: got %+v, %v", fields, reply, err)
		}
	}
}
