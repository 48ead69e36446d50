package astralis

import (
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// caveatsOf returns what the user would not expect of an Ask that is put to this model.
func caveatsOf(info model.Info, ask Ask) (caveats []string) {
	if info.GuessedFrom != "" {
		guessed := "its limits are"
		if info.GuessedPrice {
			guessed = "its limits and price are"
		}
		caveats = append(caveats, fmt.Sprintf("%s is not in the catalog, so %s a guess, from %s; run `astralis models --refresh`, or correct them in the config",
			info.Name, guessed, info.GuessedFrom))
	}
	switch {
	case ask.Reasoning == "":
	case info.FixedReasoning:
		caveats = append(caveats, fmt.Sprintf("%s is not known to take a level of reasoning, so %q is not sent", info.Name, ask.Reasoning))
	case len(info.ReasoningLevels) > 0 && !slices.Contains(info.ReasoningLevels, ask.Reasoning):
		caveats = append(caveats, fmt.Sprintf("%s has no level of reasoning %q, so the nearest of %q is sent", info.Name, ask.Reasoning, info.ReasoningLevels))
	}
	switch {
	case ask.Temperature == nil || ask.NoTemperature:
	case info.FixedTemperature:
		caveats = append(caveats, fmt.Sprintf("%s is not known to take a temperature, so %g is not sent", info.Name, *ask.Temperature))
	case info.ReasoningFixesTemperature && ask.Reasoning != "":
		caveats = append(caveats, fmt.Sprintf("%s takes no temperature while it reasons, so %g is not sent", info.Name, *ask.Temperature))
	}
	return caveats
}

// tellCaveats records those of the step's caveats that the run does not have yet.
func (g *gateway) tellCaveats() error {
	for _, message := range g.caveats {
		if err := g.step.tell(message); err != nil {
			return err
		}
	}
	g.caveats = nil
	return nil
}

// tell records a caveat, unless the run has it.
func (s *step) tell(message string) error {
	_, told := s.run.caveats.LoadOrStore(message, true)
	if told || s.run.hadCaveat(message) {
		return nil
	}
	_, err := s.write(journal.ModelCaveat{Message: message})
	return err
}

// hadCaveat reports whether the run was told a caveat in an earlier turn, or before it was resumed.
func (r *run) hadCaveat(message string) bool {
	past := r.opts.Past
	return past != nil && slices.ContainsFunc(past.Events, func(e *journal.Event) bool {
		if e.Type != journal.TypeModelCaveat {
			return false
		}
		caveat, _ := journal.Decode[journal.ModelCaveat](e) // a damaged one is told again
		return caveat.Message == message
	})
}
