package feed

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// Facts are what an event says of a step or a call, without any of the content. They
// have the names that they have in the journal, and cost less to decode than all of it.
// Traces store them as they are, so no field may hold a prompt, a reply or a tool's text.
type Facts struct {
	Kind         string               `json:"kind,omitzero"`
	Attempt      int                  `json:"attempt,omitzero"`
	Model        string               `json:"model,omitzero"`
	Size         *journal.ContextSize `json:"size,omitzero"`
	Stop         string               `json:"stopReason,omitzero"`
	Usage        *model.Usage         `json:"usage,omitzero"`
	FirstDeltaMs int                  `json:"firstDeltaMs,omitzero"`
	RetryInMs    int                  `json:"retryInMs,omitzero"`
	Tool         string               `json:"tool,omitzero"`
	IsError      bool                 `json:"isError,omitzero"`
	By           string               `json:"by,omitzero"`
	Approved     *bool                `json:"approved,omitzero"`
	CachedFrom   string               `json:"cachedFrom,omitzero"`
	Forked       bool                 `json:"forked,omitzero"`
}

// Facts decodes those of an event. It leaves the feed's steps as they are.
func (f *Feed) Facts(e *journal.Event) (facts Facts) {
	switch e.Type { // in any other event, the same names may hold anything
	case journal.TypeRunResumed, journal.TypeStepStart, journal.TypeApproval,
		journal.TypeInferenceRequest, journal.TypeInferenceResponse, journal.TypeInferenceError,
		journal.TypeToolCall, journal.TypeToolResult, journal.TypeToolBlocked:
		f.decode(e, &facts)
	}
	return facts
}

// gist has the members, of every type of event, that [Gist] uses. To decode all of
// the [Facts] in place of some would make a listing a tenth slower.
type gist struct {
	Kind        string          `json:"kind"`
	Attempt     int             `json:"attempt"`
	Model       string          `json:"model"`
	Stop        string          `json:"stopReason"`
	Tool        string          `json:"tool"`
	IsError     bool            `json:"isError"`
	Approved    bool            `json:"approved"`
	Workflow    string          `json:"workflow"`
	Name        string          `json:"name"`
	Error       string          `json:"error"`
	Message     string          `json:"message"`
	RequestHash string          `json:"requestHash"`
	Reason      string          `json:"reason"`
	Question    string          `json:"question"`
	Verdict     string          `json:"verdict"`
	Key         string          `json:"key"`
	CachedFrom  string          `json:"cachedFrom"`
	From        string          `json:"from"`
	To          string          `json:"to"`
	Ms          int             `json:"ms"`
	Content     model.Content   `json:"content"`
	Args        json.RawMessage `json:"args"`
}

// Gist says in a few words what one event holds, for a list of events. For one that it
// does not know, or can't read, it returns the data.
func Gist(e *journal.Event) string {
	if text := gistOfWait(e); text != "" {
		return text
	}
	var g gist
	if jsonx.Unmarshal(e.Data, &g) != nil {
		return string(e.Data)
	}
	switch e.Type {
	case journal.TypeRunStart, journal.TypeRunEnd:
		return g.Workflow
	case journal.TypeRunError, journal.TypeStepError, journal.TypeInferenceError:
		return g.Error
	case journal.TypeStepStart, journal.TypeStepEnd:
		if g.Attempt > 1 {
			return fmt.Sprintf("%s %s (attempt %d)", g.Kind, g.Name, g.Attempt)
		}
		return g.Kind + " " + g.Name
	case journal.TypeInferenceRequest:
		return fmt.Sprintf("%s %.12s", g.Model, g.RequestHash)
	case journal.TypeInferenceResponse:
		if g.CachedFrom != "" {
			return g.Model + " from the cache, of run " + g.CachedFrom
		}
		return g.Model + " stop=" + g.Stop
	case journal.TypeModelWait:
		return fmt.Sprintf("%s waited %d ms (%s)", g.Model, g.Ms, g.Reason)
	case journal.TypeModelFallback:
		return g.From + " to " + g.To
	case journal.TypeToolCall:
		return ToolOf(g.Tool, g.Args).String()
	case journal.TypeToolResult:
		if g.IsError {
			return g.Tool + " failed: " + g.Content.Text()
		}
		return g.Tool + ": " + g.Content.Text()
	case journal.TypeToolBlocked:
		return g.Tool + ": " + g.Reason
	case journal.TypeReplyKept:
		return "what is on record stands, although the request has changed"
	case journal.TypeApproval:
		if g.Approved {
			return "yes: " + g.Question
		}
		return "no: " + g.Question
	case journal.TypeRunInterrupted, journal.TypeModelCaveat, journal.TypeAgentNotice, journal.TypeVerification,
		journal.TypeMemoryRead, journal.TypeMemoryWrite, journal.TypeSkillAttached:
		return cmp.Or(g.Message, g.Reason, g.Verdict, g.Key, g.Name)
	}
	return string(e.Data)
}

// gistOfWait is [Gist] for the events of a step that waits, and is empty for any other.
func gistOfWait(e *journal.Event) string {
	switch e.Type {
	case journal.TypeStepWaiting:
		waiting, _ := journal.Decode[journal.StepWaiting](e) // a damaged one has no time
		if waiting.Question != nil {
			return waiting.Question.Question
		}
		return "until " + waiting.Until.Format(time.RFC3339)
	case journal.TypeAnswerRefused:
		refusal, _ := journal.Decode[journal.AnswerRefused](e)
		return strings.Join(refusal.Violations, "; ")
	case journal.TypeApproval:
		if answer, _ := journal.Decode[journal.Approval](e); answer.Value != "" {
			return string(answer.Value) + ": " + answer.Question.Question
		}
	}
	return ""
}
