package astralis

import (
	"errors"
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/textdiff"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file finds replies that can't be used, and tells the model.

// checkUsable fails a reply that must not be acted on.
func (q *asker) checkUsable(reply modelReply) error {
	text := reply.Content.Text()
	switch {
	case reply.Stop == model.StopLength:
		limit := "the server's output limit"
		if q.options.MaxTokens > 0 {
			limit = fmt.Sprintf("its output limit of %d tokens", q.options.MaxTokens)
		}
		return &GatewayError{Model: reply.Model, Kind: model.CutOff, Raw: textdiff.Content(reply.Content),
			Message: "the reply was cut off at " + limit + ", or by a full context; raise maxTokens, or ask for less"}
	case len(reply.Content.Calls()) > 0, q.step.replyStood():
		return nil
	case hasTextCall(text, q.conversation.tools):
		return &GatewayError{Model: reply.Model, Kind: model.Malformed, Raw: text, Message: "the reply is a tool call written as text, so the server is not parsing tool calls; " +
			"switch that on (llama-server: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser), or use a model that supports tools"}
	case isEmpty(reply) && q.schema == nil:
		return &GatewayError{Model: reply.Model, Kind: model.Malformed, Raw: textdiff.Content(reply.Content),
			Message: "the reply is empty, or has only reasoning; ask again, or use another model"}
	}
	return nil
}

// isEmpty reports whether a reply has nothing but reasoning, which some servers leave in the text.
func isEmpty(reply modelReply) bool {
	text := strings.TrimSpace(reply.Content.Text())
	if strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	return strings.TrimSpace(text) == "" && len(reply.Content.Calls()) == 0
}

// replyStood reports whether the record has the step accept the reply that was just
// replayed. It then stands, even if this release would not have taken it.
func (s *step) replyStood() bool {
	if s.nextRecorded() != nil {
		return !s.nextIs(journal.TypeAgentNotice)
	}
	return s.replaying.Load() && s.past.Status() == journal.StatusDone
}

// repair tells the model of the problem with its reply, which is the zero one if
// the call failed. It returns nil if the model is to be asked again, and
// otherwise the error that the step fails with.
func (q *asker) repair(reply modelReply, problem error) error {
	s := q.step
	if reply.seq != 0 {
		q.relay.withdraw(model.WithdrawnRejected)
	}
	reason, text := noticeFor(reply, problem)
	if reason != "" && (q.repairs < q.maxRepairs || s.nextIs(journal.TypeAgentNotice)) {
		return q.notify(reason, text)
	}
	s.cause = reply.seq
	return problem
}

// noticeFor returns what to tell a model of a problem, or nothing if it could not mend that.
func noticeFor(reply modelReply, problem error) (journal.NoticeReason, string) {
	if invalid, ok := errors.AsType[*SchemaValidationError](problem); ok {
		return journal.NoticeInvalid, "Your answer was not accepted:\n" + listViolations(invalid.Violations) + "\nGive the whole answer again, corrected."
	}
	callFailed := reply.seq == 0
	failed, ok := errors.AsType[*GatewayError](problem)
	switch {
	case !ok:
		return "", ""
	case failed.Kind == model.CutOff && !callFailed:
		return journal.NoticeCutOff, "Your reply was cut off at the output limit, so none of it was used and none of its calls ran. " +
			"Send less at once: think briefly, keep an answer shorter, and spread long content, such as a large file, over several calls."
	case failed.Kind != model.Malformed:
		return "", ""
	case callFailed:
		return journal.NoticeMalformed, "Your last reply could not be parsed, so nothing ran. Send it again, with each tool call's arguments as one valid JSON object. " +
			"The server said: " + clip.Line(failed.Message, 400)
	case isEmpty(reply):
		return journal.NoticeEmpty, "Your reply was empty. Go on with the work or, if it is finished, give your answer as text."
	}
	return journal.NoticeMalformed, "Your reply has a tool call written as text, so nothing ran. Make it as a real tool call. " +
		"If it was only an example, give your answer again, with the example in a code fence and words after it."
}

// maxViolations is how many a notice lists. One mistake in each item of a long list would fill the context.
const maxViolations = 50

func listViolations(all []string) string {
	list := "- " + strings.Join(all[:min(len(all), maxViolations)], "\n- ")
	if len(all) > maxViolations {
		list += fmt.Sprintf("\n- and %d more", len(all)-maxViolations)
	}
	return list
}

// notify sends the model a notice. It does nothing while the record lasts, since
// that has the notice if one was sent.
func (q *asker) notify(reason journal.NoticeReason, text string) error {
	s := q.step
	if s.nextRecorded() != nil {
		return nil
	}
	if err := s.goLive("its notice to the model"); err != nil {
		return err
	}
	notice := journal.AgentNotice{Reason: reason, Text: q.noticeText(text)}
	seq, err := s.write(notice)
	if err == nil {
		q.addNotice(notice, seq)
	}
	return err
}

func (q *asker) noticeText(text string) string { return "[" + q.step.run.redactor().Text(text) + "]" }

// addNotice adds the notice that event seq holds, and takes account of what it says.
func (q *asker) addNotice(notice journal.AgentNotice, seq int) {
	q.conversation.addNotice(notice, seq)
	switch notice.Reason {
	case journal.NoticeLastReply, journal.NoticeGoOn:
		q.wrappingUp = notice.Reason == journal.NoticeLastReply
	case journal.NoticeRepeating, journal.NoticeInbox, journal.NoticeTools, journal.NoticePins, journal.NoticeSteering, journal.NoticeObjection:
	default:
		q.repairs++
	}
}

// replayNotices adds the notices that are next on record.
func (q *asker) replayNotices() error {
	s := q.step
	for s.nextIs(journal.TypeAgentNotice) {
		seq := s.nextRecorded().End.Seq
		notice, err := takeRecorded[journal.AgentNotice](s)
		if err != nil {
			return err
		}
		q.addNotice(notice, seq)
		if s.past.Again {
			q.repairs = 0 // a step that is tried again has all its repairs again
		}
	}
	return nil
}
