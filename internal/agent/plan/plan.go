// Package plan names what plan mode leaves in a journal, for the agent that writes it and
// the views that show it.
package plan

import (
	"bytes"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

const (
	// Tool is the name of the tool with which the model proposes a plan.
	Tool = "propose_plan"
	// Pin is the name of the pin that holds the accepted plan.
	Pin = "plan"
	// Step is the name of the approve step that puts a plan to the user.
	Step = "plan"
	// Question is what that step asks. Its details are the plan.
	Question = "Go ahead with this plan?"
)

// IsQuestion reports whether a question is about a plan.
func IsQuestion(q journal.Question) bool { return q.Name == Step && q.Tool == "" }

// A Verdict is what the user made of a plan.
type Verdict string

// The verdicts. An edited plan is accepted as well.
const (
	Accepted Verdict = "accepted"
	Edited   Verdict = "edited"
	Refused  Verdict = "refused"
)

// A Proposal is the details of a result of [Tool].
type Proposal struct {
	// Plan is as the user left it.
	Plan    string  `json:"plan"`
	Verdict Verdict `json:"verdict"`
	Note    string  `json:"note,omitempty"`
}

// ProposalIn returns the proposal that an event holds, if that is a result of [Tool].
func ProposalIn(e *journal.Event) (p Proposal, found bool) {
	if e.Type != journal.TypeToolResult || !bytes.Contains(e.Data, []byte(Tool)) { // most need not be decoded
		return p, false
	}
	result, _ := journal.Decode[journal.ToolResult](e) // a damaged one has none
	found = result.Tool == Tool && jsonx.Unmarshal(result.Details, &p) == nil && p.Verdict != ""
	return p, found
}

// Outcome tells the user what became of the plan.
func (p Proposal) Outcome() string {
	outcome := "The plan is " + string(p.Verdict)
	if p.Verdict == Edited {
		outcome += ", and accepted"
	}
	if p.Note != "" {
		return outcome + ": " + p.Note
	}
	return outcome + "."
}
