// Package claude is what Anthropic's models require, whichever protocol reaches them.
package claude

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// A Version is a model's number times ten, such as 45 for Sonnet 4.5. It is
// zero for a model that is not Claude.
type Version int

// The versions from which models changed.
const (
	thinking      Version = 37
	fineGrained   Version = 40
	adaptive      Version = 46 // they take a level of effort, not a budget of tokens
	noTemperature Version = 47
	alwaysThinks  Version = 51 // they always think, can't be forced to call a tool, and check what preceded a thought
)

var versionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`claude-(?:[a-z]+-)?(\d)(?:[-.](\d)\b)?`)
})

// VersionOf reads the version from any host's id of a model. A Claude with no
// number is taken to be among the newest.
func VersionOf(id string) Version {
	id = strings.ToLower(id)
	if !strings.Contains(id, "claude-") {
		return 0
	}
	match := versionPattern().FindStringSubmatch(id)
	if match == nil {
		return alwaysThinks
	}
	n, _ := strconv.Atoi(match[1] + cmp.Or(match[2], "0")) // two digits
	return Version(n)
}

// Describe adds to info what the version implies.
func (v Version) Describe(info *model.Info) {
	info.FixedTemperature = info.FixedTemperature || v >= noTemperature
	if v >= alwaysThinks && info.StructuredOutput != model.ViaJSONSchema {
		info.StructuredOutput = model.ViaToolAuto
	}
}

// DescribeThinking adds to the server's Info what [Version.Settings] does with a level of reasoning.
func (v Version) DescribeThinking(s *wire.Server) {
	s.Info.FixedReasoning = !v.thinks(s)
	if !v.takesLevels(s) {
		s.Info.ReasoningLevels = nil // each level has its own budget
	}
	s.Info.ReasoningFixesTemperature = v.thinks(s) && !s.Info.FixedTemperature
}

// thinks reports whether the model can be told how hard to think.
func (v Version) thinks(s *wire.Server) bool { return s.Reasons || v >= thinking }

// takesLevels reports whether the model is given an effort, and not a budget of tokens.
func (v Version) takesLevels(s *wire.Server) bool { return v >= adaptive || s.Quirks.ThinkingLevels }

// Settings are a request's options, in a combination that the model accepts.
type Settings struct {
	MaxTokens   int
	Temperature *float64
	RequireTool bool
	Thinking    Thinking
	Effort      model.Reasoning
}

// Thinking is the request's field of that name.
type Thinking struct {
	Type         string `json:"type"`
	BudgetTokens int    `json:"budget_tokens,omitempty"`
	Display      string `json:"display,omitempty"`
}

const minBudget = 1024

// Settings fits a request's options to the model. One that thinks can't also be
// given a temperature or be forced to call a tool, so those two give way.
func (v Version) Settings(s *wire.Server, req *model.Request) Settings {
	fallback := 4096 // a limit must be sent, even if the model's is unknown
	if v >= thinking {
		fallback = 32_000
	}
	settings := Settings{MaxTokens: cmp.Or(s.MaxTokens(req), fallback)}
	level := s.Reasoning(req)
	switch {
	case v >= alwaysThinks, v.takesLevels(s) && (level != "" || s.MayThink(req)):
		settings.Thinking = Thinking{Type: "adaptive"}
		if !s.Quirks.NoReasoningSummary {
			// Without a summary, the stream is silent for as long as the model thinks.
			settings.Thinking.Display = "summarized"
		}
		settings.Effort = s.Effort(req, model.ReasoningLow, model.ReasoningMedium, model.ReasoningHigh, model.ReasoningMax)
	case level != "" && v.thinks(s) && settings.MaxTokens >= 2*minBudget && (v == 0 || opensWithThought(s, req)):
		// Half of the output is left for the answer.
		settings.Thinking = Thinking{Type: "enabled", BudgetTokens: min(wire.ThinkingBudget(level), settings.MaxTokens/2)}
	default:
		settings.Temperature = s.Temperature(req)
		settings.RequireTool = req.Options.RequireTool && len(req.Tools) > 0
	}
	return settings
}

// opensWithThought reports whether the turn under way, if any, began with this model's own
// thinking. With a budget for thinking, Claude refuses one that did not, as after a context cut
// (anthropics/claude-code#20705).
func opensWithThought(s *wire.Server, req *model.Request) bool {
	opens := true
	for _, m := range slices.Backward(req.Messages) {
		switch m.Role {
		case model.RoleUser:
			return opens
		case model.RoleAssistant:
			opens = m.Model == s.Info.Name && len(m.Content) > 0 && m.Content[0].Type == model.Thinking
		}
	}
	return opens
}

// FineGrainedStreaming is the beta under which a call's arguments come as they are written.
// It serves the hosts that refuse a tool's own field for that.
const FineGrainedStreaming = "fine-grained-tool-streaming-2025-05-14"

// StreamsArguments reports whether the model has [FineGrainedStreaming].
func (v Version) StreamsArguments() bool { return v >= fineGrained }

// Caches reports whether every host takes cache marks for the model.
func (v Version) Caches() bool { return v >= thinking }

// CacheEnds returns the messages to mark for the cache: the end of this request, and
// the end of the last. The server looks back only 20 blocks from a mark, and one
// reply's calls can exceed that.
func CacheEnds[B any](messages []wire.Message[B]) (ends []*wire.Message[B]) {
	for i := max(len(messages)-3, 0); i < len(messages); i++ {
		if messages[i].Role == model.RoleUser {
			ends = append(ends, &messages[i])
		}
	}
	return ends
}
