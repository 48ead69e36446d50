package astralis

import (
	"context"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// review puts an answer to the loop's Review. If that objects, it tells the model, and readies the agent to go on.
func (a *agent) review(ctx context.Context, answer any) (objected bool, _ error) {
	if a.Review == nil {
		return false, nil
	}
	text, err := toJSON("the answer", answer)
	if err != nil {
		return false, err
	}
	objection, err := a.Review(ctx, text)
	if err != nil || objection == "" {
		return false, err
	}
	if a.schema != nil { // a reply in words stays on show, as part of the work
		a.relay.withdraw(model.WithdrawnRejected)
	}
	a.repairs = 0
	if a.askedForFormat {
		a.askedForFormat = false
		a.frame(a.tools)
	}
	return true, a.notify(journal.NoticeObjection, objection)
}
