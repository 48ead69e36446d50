package eval

import (
	"cmp"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// Costs keep what the model under test has spent apart from what any model would have cost.
type Costs struct {
	// Spend is that of the steps that use the model under test.
	Spend journal.Spend `json:"spend"`
	// OtherSpend is that of the steps that name a model of their own.
	OtherSpend journal.Spend `json:"otherSpend,omitzero"`
	JudgeSpend journal.Spend `json:"judgeSpend,omitzero"`
}

// ofRun is all that the subject's run has spent.
func (c Costs) ofRun() journal.Spend { return sum(c.Spend, c.OtherSpend) }

func (c Costs) total() journal.Spend { return sum(c.ofRun(), c.JudgeSpend) }

func (c *Costs) add(other Costs) {
	c.Spend = sum(c.Spend, other.Spend)
	c.OtherSpend = sum(c.OtherSpend, other.OtherSpend)
	c.JudgeSpend = sum(c.JudgeSpend, other.JudgeSpend)
}

func sum(a, b journal.Spend) journal.Spend {
	total := a
	total.AddUsage(&b.Usage)
	total.Calls = a.Calls + b.Calls
	total.Reported = a.Reported + b.Reported
	total.Priced = a.Priced + b.Priced
	return total
}

// costsOf divides what a run has spent.
func costsOf(run *journal.Run) (costs Costs) {
	named := map[string]bool{} // by step id
	parentOf := map[string]string{}
	for _, e := range run.Events {
		switch e.Type {
		case journal.TypeStepStart:
			// An agent's summary is by the agent's model, which the engine names for it.
			if start, _ := journal.Decode[journal.StepStart](e); start.Kind == journal.KindSummary {
				parentOf[e.StepID] = e.StepID[:max(strings.LastIndex(e.StepID, "."), 0)]
			}
		case journal.TypeInferenceRequest:
			var request struct {
				Named string `json:"named"`
			}
			_ = jsonx.Unmarshal(e.Data, &request) // a damaged one counts with the model
			named[e.StepID] = named[e.StepID] || request.Named != ""
		}
		if named[cmp.Or(parentOf[e.StepID], e.StepID)] {
			costs.OtherSpend.Add(e)
		} else {
			costs.Spend.Add(e)
		}
	}
	return costs
}

// isUnmetered reports whether a model of the run has not said how many tokens it used.
func isUnmetered(run *journal.Run) bool {
	spend := run.Spend()
	return spend.Reported < spend.Calls && slices.ContainsFunc(run.Events, func(e *journal.Event) bool {
		reply, err := journal.Decode[journal.InferenceResponse](e)
		return err == nil && reply.Usage == nil
	})
}
