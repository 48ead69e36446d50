package console

import (
	"context"

	"github.com/astralis-go/astralis/journal"
)

// AskAboutPlan is [Console.Ask] for a question whose details are a plan, in Markdown.
func (c *Console) AskAboutPlan(ctx context.Context, q journal.Question, refusal string, choices ...Choice) (Answer, error) {
	d := &dialog{choices: append(append([]Choice{}, choices...), Choice{"no", refusal})}
	return c.showDialog(ctx, d, func() {
		c.transcript.Propose(q)
		q.Details = ""
		c.pose(d, q)
	})
}
