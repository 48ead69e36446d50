package compare

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// actions returns the first difference in what two steps got from outside their code.
func (c *comparison) actions(a, b *journal.Step) *finding {
	left, right := without(a.Actions, isCut), without(b.Actions, isCut)
	calls := 0
	for i := range max(len(left), len(right)) {
		x, y := at(left, i), at(right, i)
		var f *finding
		switch {
		case isModelCall(x) && isModelCall(y):
			f = c.modelCall(x, y)
		case isModelCall(x):
			f = &finding{kind: Request, what: "only run A made it", a: x.Begin, b: y.Begin}
		case isModelCall(y):
			f = &finding{kind: Request, what: "only run B made it", a: x.Begin, b: y.Begin}
		default:
			if f := c.effect(x, y); f != nil {
				return f
			}
			continue
		}
		if f != nil {
			f.what = fmt.Sprintf(", model call %d: %s", calls, f.what)
			return f
		}
		calls++
	}
	return nil
}

// isCut reports whether an action is a context cut or a notice, which shows in the request that follows it.
func isCut(a journal.Action) bool {
	return a.Begin.Type == journal.TypeContextCut || a.Begin.Type == journal.TypeAgentNotice
}

// without returns a list less some of its items, and leaves the list as it is.
func without[T any](list []T, drop func(T) bool) []T {
	if !slices.ContainsFunc(list, drop) {
		return list
	}
	return slices.DeleteFunc(slices.Clone(list), drop)
}

func at(actions []journal.Action, i int) journal.Action {
	if i < len(actions) {
		return actions[i]
	}
	return journal.Action{}
}

func isModelCall(a journal.Action) bool {
	return a.Begin != nil && a.Begin.Type == journal.TypeInferenceRequest
}

// sameData spares decoding most events.
func sameData(a, b *journal.Event) bool { return a != nil && b != nil && bytes.Equal(a.Data, b.Data) }

func (c *comparison) modelCall(a, b journal.Action) *finding {
	if sameData(a.End, b.End) { // a response holds the hash of its request
		return nil
	}
	x, y := c.reply(a), c.reply(b)
	switch {
	case x.Model != y.Model:
		return &finding{Request, fmt.Sprintf("the model is %s in run A and %s in run B", x.Model, y.Model), a.Begin, b.Begin, c.requestDiff(a, b)}
	case x.RequestHash != y.RequestHash && !c.sameRequest(a.Begin, b.Begin):
		return &finding{Request, "the requests differ", a.Begin, b.Begin, c.requestDiff(a, b)}
	case x.Stop == y.Stop && slices.EqualFunc(x.Content, y.Content, sameBlock):
		return nil
	}
	return textFinding(Response, "same request, different response", a.End, b.End, layOutReply(x.Reply), layOutReply(y.Reply))
}

func (c *comparison) reply(modelCall journal.Action) journal.InferenceResponse {
	return c.feed.Add(modelCall.End).(feed.Replied).Decode() // no other model call stands
}

func sameBlock(a, b model.Block) bool {
	return a.Type == b.Type && a.Text == b.Text && a.Name == b.Name && a.Arguments == b.Arguments && bytes.Equal(a.Data, b.Data)
}

func (c *comparison) sameRequest(a, b *journal.Event) bool {
	x, err := c.a.fingerprint(a.Seq)
	c.fail(err)
	y, err := c.b.fingerprint(b.Seq)
	c.fail(err)
	return x == y
}

func (c *comparison) requestDiff(a, b journal.Action) func() string {
	return func() string {
		x, err := c.a.run.Request(a.Begin.Seq)
		c.fail(err)
		y, err := c.b.run.Request(b.Begin.Seq)
		c.fail(err)
		if c.err != nil {
			return ""
		}
		return textdiff.Requests(x, y)
	}
}

// effect compares tool calls, refusals and approvals. Either may be absent.
func (c *comparison) effect(a, b journal.Action) *finding {
	if sameData(a.Begin, b.Begin) && sameData(a.End, b.End) {
		return nil
	}
	x, y := c.effectOf(a), c.effectOf(b)
	what := ", " + cmp.Or(x.name, y.name) + ": "
	switch {
	case a.Begin == nil:
		return textFinding(Outcome, what+"only in run B", nil, b.Begin, "", y.input)
	case b.Begin == nil:
		return textFinding(Outcome, what+"only in run A", a.Begin, nil, x.input, "")
	case x.input != y.input:
		return textFinding(Outcome, what+"different input", a.Begin, b.Begin, x.input, y.input)
	}
	return textFinding(Outcome, what+"same input, different result", a.End, b.End, x.result, y.result)
}

// An effect is an action other than a model call, as text.
type effect struct{ name, input, result string }

func (c *comparison) effectOf(a journal.Action) effect {
	if a.Begin == nil {
		return effect{}
	}
	switch item := c.feed.Add(a.Begin).(type) {
	case feed.Answered:
		answer := item.Decode()
		return effect{"approval", answer.Question.Question + "\n" + answer.Details, fmt.Sprintf("approved: %t\n%s", answer.Approved, answer.Note)}
	case feed.ToolRefused:
		refusal := item.Decode()
		return callEffect(refusal.Tool, refusal.Args, fmt.Sprintf("[refused by %s]\n%s", refusal.By, refusal.Reason))
	case feed.ToolStarted:
		call := item.Decode()
		if a.End == nil {
			return callEffect(call.Tool, call.Args, "(no result)")
		}
		result := c.feed.Add(a.End).(feed.ToolEnded).Decode()
		return callEffect(call.Tool, call.Args, layOutMessage(result.Message())+layOutJSON(result.Structured))
	}
	return effect{}
}

func callEffect(tool string, args []byte, result string) effect {
	return effect{fmt.Sprintf("call of %q", tool), tool + " " + layOutJSON(args), result}
}

// textFinding returns nil if the texts are the same.
func textFinding(kind Kind, what string, a, b *journal.Event, textA, textB string) *finding {
	if textA == textB {
		return nil
	}
	return &finding{kind, what, a, b, func() string { return textdiff.Text(textA, textB) }}
}
