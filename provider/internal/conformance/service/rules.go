package service

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A rule is one thing that a service refuses. Those in this file are about messages.
type rule struct {
	refuses string
	broken  func(*request) bool
	// example changes a good request into one that breaks the rule.
	example func(*request)
}

// What the examples may count on in a good request: the user speaks first, then the
// model thinks, speaks and makes two calls, and the results come last.
const firstReply = 1

func (r *request) insert(at int, t turn) { r.turns = slices.Insert(r.turns, at, t) }

func saying(role, words string) turn { return turn{role: role, blocks: []*block{{text: words}}} }

func anyTurn(broken func(turn) bool) func(*request) bool {
	return func(r *request) bool { return slices.ContainsFunc(r.turns, broken) }
}

func anyBlock(k kind, broken func(*block) bool) func(*request) bool {
	return func(r *request) bool { return slices.ContainsFunc(r.all(k), broken) }
}

func anyNeighbours(broken func(before, after turn) bool) func(*request) bool {
	return func(r *request) bool {
		for i := 1; i < len(r.turns); i++ {
			if broken(r.turns[i-1], r.turns[i]) {
				return true
			}
		}
		return false
	}
}

func isObject(json string) bool {
	value := jsontext.Value(json)
	return value.Kind() == '{' && value.IsValid()
}

var badUnicode = rule{
	"invalid UTF-8, or half of a surrogate pair",
	func(r *request) bool { return !jsontext.Value(r.body).IsValid() },
	func(r *request) { r.body = []byte(`{"text":"\ud83d"}`) },
}

func bodyOver(bytes int) rule {
	return rule{
		fmt.Sprintf("a request of over %d bytes", bytes),
		func(r *request) bool { return len(r.body) > bytes },
		func(r *request) { r.body = make([]byte, bytes+1) },
	}
}

// The order of roles.
var (
	modelFirst = rule{
		"a history that does not start with the user",
		func(r *request) bool { return len(r.turns) == 0 || r.turns[0].role != user },
		func(r *request) { r.turns = r.turns[1:] },
	}
	modelLast = rule{
		"a history that ends with the model",
		func(r *request) bool { return len(r.turns) > 0 && r.turns[len(r.turns)-1].role == assistant },
		func(r *request) { r.add(assistant, &block{text: "So"}) },
	}
	roleTwice = rule{
		"two messages in a row with one role",
		anyNeighbours(func(before, after turn) bool { return before.role == after.role }),
		func(r *request) { r.insert(0, saying(user, "Hello.")) },
	}
	callAfterReply = rule{
		"a call straight after another message from the model",
		anyNeighbours(func(before, after turn) bool { return before.role == assistant && after.has(call) }),
		func(r *request) { r.insert(firstReply, saying(assistant, "Hello.")) },
	}
	userAfterResult = rule{
		"a user's message straight after a tool's result",
		anyNeighbours(func(before, after turn) bool { return before.role == toolRole && after.role == user }),
		func(r *request) { r.add(toolRole); r.add(user, &block{text: "Stop."}) },
	}
	notAlternating = rule{
		"roles that do not alternate, once calls and results are set aside",
		func(r *request) bool {
			spoken := slices.DeleteFunc(slices.Clone(r.turns), func(t turn) bool { return t.has(call) || t.role == toolRole })
			return roleTwice.broken(&request{turns: spoken})
		},
		roleTwice.example,
	}
	textBesideResult = rule{
		"text in a message with results",
		anyTurn(func(t turn) bool { return t.has(result) && t.has(text) }),
		func(r *request) { r.add(user, &block{kind: result}, &block{text: "Stop."}) },
	}
	textBesideCall = rule{
		"text in a message with calls",
		anyTurn(func(t turn) bool { return t.has(call) && t.has(text) }),
		func(r *request) { r.add(assistant, &block{text: "So:"}, &block{kind: call}) },
	}
)

// Empty content.
var (
	emptyMessage = rule{
		"a message with nothing in it",
		anyTurn(func(t turn) bool { return len(t.blocks) == 0 }),
		func(r *request) { r.turns[firstReply].blocks = nil },
	}
	blankText = rule{
		"text that is empty or only white space",
		anyBlock(text, func(b *block) bool { return strings.TrimSpace(b.text) == "" }),
		func(r *request) { r.all(text)[0].text = " \n" },
	}
	emptyResult = rule{
		"a result with no content",
		anyBlock(result, func(b *block) bool { return len(b.content) == 0 }),
		func(r *request) { r.all(result)[0].content = nil },
	}
)

// Calls and results.
var (
	unpaired = rule{
		"a call that is not answered at once, or a result that answers none",
		func(r *request) bool {
			var waiting []string
			for _, t := range r.turns {
				for _, b := range t.blocks {
					switch i := slices.Index(waiting, b.id); {
					case b.kind == result && i >= 0:
						waiting = slices.Delete(waiting, i, i+1)
					case b.kind == result, len(waiting) > 0:
						return true
					}
				}
				if t.role == user && len(waiting) > 0 {
					return true
				}
				for _, b := range only(call, t.blocks) {
					waiting = append(waiting, b.id)
				}
			}
			return len(waiting) > 0
		},
		func(r *request) { r.all(result)[0].id = "unknown" },
	}
	repeatedID = rule{
		"two calls with one id",
		func(r *request) bool {
			ids := map[string]bool{}
			for _, b := range r.all(call) {
				ids[b.id] = true
			}
			return len(ids) < len(r.all(call))
		},
		func(r *request) { r.all(call)[1].id = r.all(call)[0].id },
	}
	brokenArguments = rule{
		"arguments that are not a JSON object",
		anyBlock(call, func(b *block) bool { return !isObject(b.text) }),
		func(r *request) { r.all(call)[0].text = `{"path":` },
	}
	callsWithoutTools = rule{
		"calls in the history of a request with no tools",
		func(r *request) bool { return len(r.tools) == 0 && len(r.all(call)) > 0 },
		func(r *request) { r.tools = nil },
	}
)

func idsUnlike(pattern string) rule {
	legal := regexp.MustCompile(pattern)
	return rule{
		"a call's id that does not match " + pattern,
		anyBlock(call, func(b *block) bool { return !legal.MatchString(b.id) }),
		func(r *request) { r.all(call)[0].id = strings.Repeat("call|", 20) },
	}
}

func callNamesUnlike(pattern string) rule {
	legal := regexp.MustCompile(pattern)
	return rule{
		"a call by a name that does not match " + pattern,
		anyBlock(call, func(b *block) bool { return !legal.MatchString(b.name) }),
		func(r *request) { r.all(call)[0].name = "multi_tool_use.parallel" },
	}
}

// Thinking and signatures.
var (
	noReasoningField = rule{
		"a message from the model with no reasoning_content",
		anyTurn(func(t turn) bool { return t.role == assistant && !t.reasoningField }),
		func(r *request) { r.turns[firstReply].reasoningField = false },
	}
	thinkingLast = rule{
		"thinking that nothing follows in its message",
		anyTurn(func(t turn) bool { return len(t.blocks) > 0 && t.blocks[len(t.blocks)-1].kind == thinking }),
		func(r *request) { r.turns[firstReply].blocks = r.all(thinking) },
	}
	itemWithoutReasoning = rule{
		"an item by its id, without the reasoning that it followed",
		anyTurn(func(t turn) bool {
			return !t.has(thinking) && slices.ContainsFunc(t.blocks, func(b *block) bool { return b.item != "" })
		}),
		func(r *request) { r.turns[firstReply].blocks = r.all(call) },
	}
	turnWithoutThinking = rule{
		"a budget for thinking, in a turn that began with none",
		func(r *request) bool {
			replies := r.currentReplies()
			return r.budgeted && len(replies) > 0 && replies[0].blocks[0].kind != thinking
		},
		func(r *request) { r.turns[firstReply].blocks = r.all(call) },
	}
	editedBeforeThinking = rule{
		"thinking, if anything before it has changed",
		func(r *request) bool {
			for i, t := range r.turns {
				for _, b := range only(thinking, t.blocks) {
					if !strings.HasSuffix(b.signature, r.fingerprint(i)) {
						return true
					}
				}
			}
			return false
		},
		func(r *request) { r.all(text)[0].text = "Another task." },
	}
)

func thinkingNotBy(model string) rule {
	return rule{
		"thinking that the model did not sign",
		anyBlock(thinking, func(b *block) bool { return !strings.HasPrefix(b.signature, signer(model)) }),
		func(r *request) { r.all(thinking)[0].signature = signer("another") },
	}
}

func callsNotBy(model string) rule {
	return rule{
		"a reply in the current turn whose first call the model did not sign",
		func(r *request) bool {
			return slices.ContainsFunc(r.currentReplies(), func(t turn) bool {
				calls := only(call, t.blocks)
				return len(calls) > 0 && !strings.HasPrefix(calls[0].signature, signer(model)) && calls[0].signature != "skip_thought_signature_validator"
			})
		},
		func(r *request) { r.all(call)[0].signature = "" },
	}
}
