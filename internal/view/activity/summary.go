package activity

import (
	"cmp"
	"fmt"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// Summary returns a few words about an event, safe for a terminal. For one that it
// does not know, or can't read, those are the start of its data.
func Summary(e *journal.Event) string {
	var f feed.Feed
	text := summary(&f, e)
	if f.Err() != nil {
		text = string(e.Data)
	}
	return sanitize.Line(clip.Line(text, 100))
}

func summary(f *feed.Feed, e *journal.Event) string {
	switch item := f.Add(e).(type) {
	case feed.StepStarted:
		start := item.Step.Start()
		if start.Attempt > 1 {
			return fmt.Sprintf("%s %s (attempt %d)", start.Kind, start.Name, start.Attempt)
		}
		return fmt.Sprintf("%s %s", start.Kind, start.Name)
	case feed.StepEnded:
		end := item.Decode()
		if item.Failed {
			return end.Error
		}
		return fmt.Sprintf("%s %s", end.Kind, end.Name)
	case feed.Requested:
		request := item.Decode()
		return fmt.Sprintf("%s %.12s", request.Model, request.RequestHash)
	case feed.Replied:
		reply := f.Facts(e)
		return reply.Model + " stop=" + reply.Stop
	case feed.ToolStarted:
		return item.Call.Tool().String()
	case feed.ToolEnded:
		result := item.Call.Result()
		if result.IsError {
			return result.Tool + " failed: " + result.Content.Text()
		}
		return result.Tool + ": " + result.Content.Text()
	case feed.ToolRefused:
		refusal := item.Decode()
		return refusal.Tool + ": " + refusal.Reason
	case feed.Answered:
		answer := item.Decode()
		if answer.Approved {
			return "yes: " + answer.Question.Question
		}
		return "no: " + answer.Question.Question
	}
	return label(e)
}

// label returns the one member that tells most about an event of the engine's, or else all its data.
func label(e *journal.Event) string {
	var data struct {
		Workflow string `json:"workflow"`
		Error    string `json:"error"`
		Message  string `json:"message"`
		Reason   string `json:"reason"`
		Verdict  string `json:"verdict"`
		Key      string `json:"key"`
		Name     string `json:"name"`
	}
	switch e.Type {
	case journal.TypeRunStart, journal.TypeRunEnd, journal.TypeRunError, journal.TypeRunInterrupted,
		journal.TypeInferenceError, journal.TypeAgentNotice, journal.TypeVerification,
		journal.TypeMemoryRead, journal.TypeMemoryWrite, journal.TypeSkillAttached:
		if jsonx.Unmarshal(e.Data, &data) == nil {
			return cmp.Or(data.Error, data.Workflow, data.Message, data.Reason, data.Verdict, data.Key, data.Name)
		}
	}
	return string(e.Data)
}

// Target returns what a tool call is aimed at.
func Target(args []byte) string { return tool.Describe("", args).Target }
