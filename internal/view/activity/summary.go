// Package activity describes a run's events as lines of plain text, for
// commands whose output may be a file or a pipe.
package activity

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// gist has the fields, of every type of event, that a summary uses.
type gist struct {
	Workflow    string        `json:"workflow"`
	Kind        string        `json:"kind"`
	Name        string        `json:"name"`
	Attempt     int           `json:"attempt"`
	Error       string        `json:"error"`
	Message     string        `json:"message"`
	Model       string        `json:"model"`
	RequestHash string        `json:"requestHash"`
	StopReason  string        `json:"stopReason"`
	Tool        string        `json:"tool"`
	Reason      string        `json:"reason"`
	Question    string        `json:"question"`
	Approved    bool          `json:"approved"`
	Verdict     string        `json:"verdict"`
	Key         string        `json:"key"`
	IsError     bool          `json:"isError"`
	Content     model.Content `json:"content"`

	Args json.RawMessage `json:"args"`
}

// Summary returns a few words about an event, safe for a terminal.
func Summary(e *journal.Event) string { return sanitize.Line(clip.Line(summary(e), 100)) }

func summary(e *journal.Event) string {
	var g gist
	if jsonx.Unmarshal(e.Data, &g) != nil {
		return string(e.Data)
	}
	switch e.Type {
	case journal.TypeRunStart, journal.TypeRunEnd:
		return g.Workflow
	case journal.TypeRunError, journal.TypeStepError, journal.TypeInferenceError:
		return g.Error
	case journal.TypeRunInterrupted:
		return g.Message
	case journal.TypeStepStart, journal.TypeStepEnd:
		if g.Attempt > 1 {
			return fmt.Sprintf("%s %s (attempt %d)", g.Kind, g.Name, g.Attempt)
		}
		return g.Kind + " " + g.Name
	case journal.TypeInferenceRequest:
		return fmt.Sprintf("%s %.12s", g.Model, g.RequestHash)
	case journal.TypeInferenceResponse:
		return g.Model + " stop=" + g.StopReason
	case journal.TypeAgentNotice:
		return g.Reason
	case journal.TypeToolCall:
		return g.Tool + " " + Target(g.Args)
	case journal.TypeToolResult:
		if g.IsError {
			return g.Tool + " failed: " + g.Content.Text()
		}
		return g.Tool + ": " + g.Content.Text()
	case journal.TypeToolBlocked:
		return g.Tool + ": " + g.Reason
	case journal.TypeApproval:
		if g.Approved {
			return "yes: " + g.Question
		}
		return "no: " + g.Question
	case journal.TypeVerification:
		return g.Verdict
	case journal.TypeMemoryRead, journal.TypeMemoryWrite, journal.TypeSkillAttached:
		return cmp.Or(g.Key, g.Name)
	}
	return string(e.Data)
}

// Target returns what a tool call is aimed at: its command, or its pattern and
// path, or else all its arguments. It is not yet safe for a terminal.
func Target(args json.RawMessage) string {
	var known struct {
		Command string `json:"command"`
		Pattern string `json:"pattern"`
		Path    string `json:"path"`
	}
	_ = jsonx.Unmarshal(args, &known) // those of another tool are shown whole
	return cmp.Or(known.Command, strings.TrimSpace(known.Pattern+" "+known.Path), string(args))
}
