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
		if isModelCall(x) || isModelCall(y) {
			if f := c.modelCall(x, y); f != nil {
				f.what = fmt.Sprintf(", model call %d: %s", calls, f.what)
				return f
			}
			calls++
		} else if f := c.effect(x, y); f != nil {
			return f
		}
	}
	return nil
}

// isCut reports whether an action is a context cut or a notice, which shows in the request that follows it.
func isCut(a journal.Action) bool {
	return a.Begin.Type == journal.TypeContextCut || a.Begin.Type == journal.TypeAgentNotice
}

// without returns a list less some of its items, and leaves the list as it is.
func without[T any](list []T, drop func(T) bool) []T {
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

// modelCall compares two actions, of which at least one is a model call.
func (c *comparison) modelCall(a, b journal.Action) *finding {
	switch {
	case !isModelCall(b):
		return &finding{kind: Request, what: "only run A made it", a: a.Begin, b: b.Begin}
	case !isModelCall(a):
		return &finding{kind: Request, what: "only run B made it", a: a.Begin, b: b.Begin}
	case sameData(a.End, b.End): // a response holds the hash of its request
		return nil
	}
	x := c.feed.Add(a.End).(feed.Replied).Decode() // no model call stands without its reply
	y := c.feed.Add(b.End).(feed.Replied).Decode()
	diff := func() string { return textdiff.Requests(c.request(c.a.run, a.Begin), c.request(c.b.run, b.Begin)) }
	switch {
	case x.Model != y.Model:
		return &finding{Request, fmt.Sprintf("the model is %s in run A and %s in run B", x.Model, y.Model), a.Begin, b.Begin, diff}
	case x.RequestHash != y.RequestHash && !c.sameRequest(a.Begin, b.Begin):
		return &finding{Request, "the requests differ", a.Begin, b.Begin, diff}
	}
	return textFinding(Response, "same request, different response", a.End, b.End, layOutReply(x.Reply), layOutReply(y.Reply))
}

func (c *comparison) sameRequest(a, b *journal.Event) bool {
	return c.a.at(a.Seq, a.Seq+1).equal(c.b.at(b.Seq, b.Seq+1))
}

// request returns all that a model was sent, or an empty request if that can't be read.
func (c *comparison) request(run *journal.Run, e *journal.Event) *model.Request {
	request, err := run.Request(e.Seq)
	c.fail(err)
	return cmp.Or(request, new(model.Request))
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
		if answer.Value != "" {
			return effect{"answer", answer.Question.Question, string(answer.Value)}
		}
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
