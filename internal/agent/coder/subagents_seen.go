package coder

import "strings"

// subAgent returns what the sub-agent under a call's step has been shown. None of that has its parent seen.
func (s *shown) subAgent(callStep string) *shown {
	sub, _ := s.subAgents.LoadOrStore(callStep, new(shown))
	return sub.(*shown)
}

// toStep returns what has been shown to the model that a step works for. The agent's own
// step is at the top, its calls are under that, and whatever is deeper is a sub-agent's.
func (s *shown) toStep(stepID string) *shown {
	if parts := strings.SplitN(stepID, ".", 3); len(parts) == 3 {
		return s.subAgent(parts[0] + "." + parts[1])
	}
	return s
}
