package wire

import (
	"cmp"
	"slices"

	"github.com/astralis-go/astralis/model"
)

// Effort returns the model's level of reasoning nearest to the one asked for,
// or nothing if none was asked for or the model has none.
// Efforts are the levels to assume if the endpoint lists none.
func (s *Server) Effort(req *model.Request, efforts ...model.Reasoning) model.Reasoning {
	if len(s.Efforts) > 0 {
		efforts = s.Efforts
	}
	if req.Options.Reasoning == "" || len(efforts) == 0 {
		return ""
	}
	levels := model.ReasoningLevels()
	wanted := slices.Index(levels, req.Options.Reasoning)
	distance := func(level model.Reasoning) int {
		d := slices.Index(levels, level) - wanted
		return max(2*d-1, -2*d) // a tie goes to the higher level
	}
	return slices.MinFunc(efforts, func(a, b model.Reasoning) int { return cmp.Compare(distance(a), distance(b)) })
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
