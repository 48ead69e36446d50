package astralis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/astralis-go/astralis/model"
)

// This file follows a reply as it arrives.

const defaultStallTimeout = 5 * time.Minute

// pingPatience is for how many stall timeouts pings alone keep a call alive. A gateway may send them for ever.
const pingPatience = 10

var (
	errStalled   = errors.New("stalled")
	errOnlyPings = errors.New("only pings")
)

// stream calls the provider, passes on its deltas, and prices the reply. It gives up on
// a call that stalls.
func (g *gateway) stream(ctx context.Context, request *model.Request) (reply *model.Reply, firstDelta time.Duration, err error) {
	opts := &g.step.run.opts
	callers := ctx
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	began := time.Now()
	grew := began
	patience := cmp.Or(opts.StallTimeout, defaultStallTimeout)
	timer := time.AfterFunc(patience, func() { cancel(errStalled) })
	defer timer.Stop()

	g.relay.begin(g.step)
	defer func() { g.relay.endCall(callers, reply, err) }()
	err = guard(func() (err error) {
		reply, err = opts.Provider.Generate(ctx, request, func(d model.Delta) {
			defer timer.Reset(patience)
			if d.Text == "" { // only a sign of life
				if time.Since(grew)/pingPatience >= patience {
					cancel(errOnlyPings)
				}
				return
			}
			grew = time.Now()
			firstDelta = cmp.Or(firstDelta, grew.Sub(began))
			g.relay.pass(d)
		})
		return err
	})
	switch {
	case err != nil && errors.Is(context.Cause(ctx), errStalled):
		return nil, 0, &model.Error{Kind: model.Stalled, Message: fmt.Sprintf("nothing came for %s; if the model is just slow, raise the stall timeout", patience)}
	case err != nil && errors.Is(context.Cause(ctx), errOnlyPings):
		return nil, 0, &model.Error{Kind: model.Stalled, Message: fmt.Sprintf("only pings came for %s; if the model is just slow, raise the stall timeout", pingPatience*patience)}
	case err != nil:
		return nil, 0, err
	case reply == nil:
		return nil, 0, errors.New("the provider returned neither a reply nor an error")
	}
	return g.priced(reply), firstDelta, nil
}
