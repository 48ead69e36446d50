package astralis

import (
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file passes a step's replies on to Options.OnDelta.

// A relay labels the deltas of a step's replies, and sees to it that the text and the
// answer that it has not withdrawn are those of the reply.
type relay struct {
	form answerForm
	step *step // nil if nobody listens
	// replies counts those that have had a delta.
	replies int
	// live is true from the start of a call until its reply has gone to the step.
	live bool
	sent sentReply
}

// An answerForm says how to find a typed answer in the next reply.
type answerForm struct {
	// due is true if the request asks for one.
	due   bool
	boxed bool
	// onlyTool is true if no other tool is offered than the one for the answer.
	onlyTool bool
}

// A sentReply is what has been passed on of the latest reply.
type sentReply struct {
	begun, hasCalls, recorded bool
	text                      strings.Builder
	// inText and inCall look for the answer in the two places where a model can give it.
	inText, inCall answerFinder
	answer         strings.Builder
}

// begin starts the reply to a call.
func (r *relay) begin(s *step) {
	if r.live { // the last reply came whole, and the gateway turned it down
		r.withdraw(model.WithdrawnFailed)
	}
	r.start(s)
	r.live = true
}

func (r *relay) start(s *step) {
	r.sent = sentReply{}
	if s.run.opts.OnDelta != nil && s.kind != journal.KindSummary {
		r.step = s
	}
}

// pass takes a delta from a provider.
func (r *relay) pass(d Delta) {
	if r.step == nil {
		return
	}
	switch {
	case r.form.due && d.Kind == DeltaText:
		answer, prose := r.sent.inText.write(d.Text, r.form.boxed)
		r.send(Delta{Kind: DeltaAnswer, Text: answer})
		r.send(Delta{Kind: DeltaText, Text: prose})
	case r.isAnswerCall(d):
		answer, _ := r.sent.inCall.write(d.Text, r.form.boxed)
		r.send(Delta{Kind: DeltaAnswer, Text: answer})
	default:
		r.send(d)
	}
}

// isAnswerCall allows for a provider that does not name the tool.
func (r *relay) isAnswerCall(d Delta) bool {
	return r.form.due && d.Kind == DeltaToolCall && (d.Tool == resultTool || d.Tool == "" && r.form.onlyTool)
}

// endCall takes the outcome of a call that was made with ctx.
func (r *relay) endCall(ctx context.Context, reply *model.Reply, err error) {
	switch {
	case err == nil:
		r.complete(reply.Content)
	case ctx.Err() != nil:
		r.withdraw(model.WithdrawnCanceled)
	default:
		r.withdraw(model.WithdrawnFailed)
	}
}

// end takes what the gateway gives the step, whether a call was made for it or not.
func (r *relay) end(s *step, content model.Content, err error) {
	called := r.live
	r.live = false
	switch {
	case called && err != nil:
		r.withdraw(model.WithdrawnFailed)
	case err != nil:
		r.sent = sentReply{} // the reply before stands
	case !called:
		r.start(s)
		r.sent.recorded = true
		r.complete(content)
	}
}

// complete sends whatever of a whole reply has not been sent. If that can't make up the
// reply, it first withdraws the rest.
func (r *relay) complete(content model.Content) {
	if r.step == nil {
		return
	}
	text, answer := r.form.split(content)
	if strings.TrimSpace(text) == strings.TrimSpace(r.sent.text.String()) {
		text = r.sent.text.String() // white space is not worth a correction
	}
	if !strings.HasPrefix(text, r.sent.text.String()) || !strings.HasPrefix(answer, r.sent.answer.String()) {
		r.withdraw(model.WithdrawnCorrected)
	}
	deltas := content.Deltas()
	thinkingIsDue := !r.sent.begun
	callsAreDue := !r.sent.hasCalls
	for _, d := range deltas {
		if thinkingIsDue && d.Kind == DeltaThinking {
			r.send(d)
		}
	}
	r.send(Delta{Kind: DeltaText, Text: text[r.sent.text.Len():]})
	for _, d := range deltas {
		if callsAreDue && d.Kind == DeltaToolCall && !r.isAnswerCall(d) {
			r.send(d)
		}
	}
	r.send(Delta{Kind: DeltaAnswer, Text: answer[r.sent.answer.Len():]})
}

// split returns the text of a whole reply, and the JSON of its typed answer.
func (f answerForm) split(content model.Content) (text, answer string) {
	text = content.Text()
	if !f.due {
		return text, ""
	}
	calls := content.Calls()
	if len(calls) == 0 {
		answer = f.answerIn(text)
		if answer != "" {
			text = ""
		}
	}
	for _, call := range calls {
		if isResult(call) {
			answer = f.answerIn(call.Arguments)
			break
		}
	}
	return text, answer
}

// answerIn returns the JSON of the answer in a whole text, if it has one. Only now can a
// value that has come without its box be told from prose.
func (f answerForm) answerIn(text string) string {
	answer, _ := new(answerFinder).write(text, f.boxed)
	if answer != "" || !f.boxed {
		return answer
	}
	if bare := strings.TrimRight(cutFence(text), "` \t\r\n"); gjson.Valid(bare) {
		return bare
	}
	return ""
}

// withdraw takes back the latest reply, if any of it was sent.
func (r *relay) withdraw(reason model.Withdrawal) {
	if r.sent.begun {
		r.deliver(Delta{Kind: DeltaWithdrawn, Reason: reason})
	}
	r.sent = sentReply{}
}

func (r *relay) send(d Delta) {
	if d.Text == "" {
		return
	}
	if !r.sent.begun {
		r.sent.begun = true
		r.replies++
	}
	switch d.Kind {
	case DeltaText:
		r.sent.text.WriteString(d.Text)
	case DeltaAnswer:
		r.sent.answer.WriteString(d.Text)
	case DeltaToolCall:
		r.sent.hasCalls = true
	}
	r.deliver(d)
}

func (r *relay) deliver(d Delta) {
	d.StepID = r.step.id
	d.StepName = r.step.name
	d.Reply = r.replies
	d.Recorded = r.sent.recorded
	r.step.run.opts.OnDelta(d)
}

// An answerFinder picks the JSON of an answer out of what a model writes, as that arrives.
// It leaves out a code fence, and the object around a value that is boxed.
type answerFinder struct {
	// held is what has come while it is not known whether an answer begins.
	held           string
	found, isProse bool
	value          jsonx.Prefix
}

// maxLeadIn is the most text that is held back in wait for an answer.
const maxLeadIn = 256

// write returns the part of the answer that text brings, or else all that turns out to be prose.
func (f *answerFinder) write(text string, boxed bool) (answer, prose string) {
	switch {
	case f.found:
		return f.value.Write(text), ""
	case f.isProse:
		return "", text
	}
	f.held += text
	rest, ok := cutLeadIn(f.held, boxed)
	switch {
	case !ok || rest == "" && len(f.held) > maxLeadIn:
		f.isProse = true
		return "", f.held
	case rest == "":
		return "", ""
	}
	f.found = true
	return f.value.Write(rest), ""
}

// cutLeadIn returns text from the start of its answer on, which is nothing if that is yet
// to come. It reports false if the text does not begin as an answer does.
func cutLeadIn(text string, boxed bool) (rest string, ok bool) {
	text = cutFence(text)
	if !boxed {
		return text, text == "" || text[0] == '{'
	}
	for _, token := range []string{"{", `"value"`, ":"} {
		if strings.HasPrefix(token, text) {
			return "", true
		}
		text, ok = strings.CutPrefix(text, token)
		if !ok {
			return "", false
		}
		text = strings.TrimLeft(text, " \t\r\n")
	}
	return text, true
}

// cutFence returns text without the white space and the code fence that it begins with.
func cutFence(text string) string {
	text = strings.TrimLeft(text, " \t\r\n")
	if strings.HasPrefix(text, "`") {
		return strings.TrimLeft(text, "`jsonJSON \t\r\n")
	}
	return text
}
