package wire

import (
	"cmp"
	"slices"

	"github.com/astralis-go/astralis/model"
)

// MayThink reports whether a model may be made to think unasked. It may not if the
// request has a temperature or requires a tool call, which thinking can rule out.
func (s *Server) MayThink(req *model.Request) bool {
	return s.Temperature(req) == nil && !req.Options.RequireTool
}

// Reasoning returns the level asked for, or else the endpoint's default, or nothing.
func (s *Server) Reasoning(req *model.Request) model.Reasoning {
	if req.Options.Reasoning == "" && s.MayThink(req) {
		return s.Quirks.DefaultReasoning
	}
	return req.Options.Reasoning
}

// Effort returns the model's level that is nearest to [Server.Reasoning], or nothing
// if that is nothing or the model has no levels.
// Efforts are the levels to assume if the endpoint lists none.
func (s *Server) Effort(req *model.Request, efforts ...model.Reasoning) model.Reasoning {
	if len(s.Efforts) > 0 {
		efforts = s.Efforts
	}
	level := s.Reasoning(req)
	if level == "" || len(efforts) == 0 {
		return ""
	}
	levels := model.ReasoningLevels()
	wanted := slices.Index(levels, level)
	distance := func(level model.Reasoning) int {
		d := slices.Index(levels, level) - wanted
		return max(2*d-1, -2*d) // a tie goes to the higher level
	}
	return slices.MinFunc(efforts, func(a, b model.Reasoning) int { return cmp.Compare(distance(a), distance(b)) })
}

// HasEfforts reports whether the endpoint lists levels of reasoning to choose between.
func (s *Server) HasEfforts() bool { return len(s.Efforts) > 1 }

// ThinkingBudget returns the tokens that a level stands for: 1,024, doubled for each level.
func ThinkingBudget(level model.Reasoning) int {
	return 1024 << max(slices.Index(model.ReasoningLevels(), level), 0)
}

// Temperature returns the one asked for, unless the model refuses to be given one.
func (s *Server) Temperature(req *model.Request) *float64 {
	if s.Info.FixedTemperature {
		return nil
	}
	return req.Options.Temperature
}

// MaxTokens returns the output limit asked for, or else the model's, or zero.
func (s *Server) MaxTokens(req *model.Request) int {
	return cmp.Or(req.Options.MaxTokens, s.Info.MaxTokens)
}
