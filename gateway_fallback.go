package astralis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/pace"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file moves a step on to the next model of Ask.Fallback. The step then keeps that
// model. Each request to it says so, which is all that a replay goes by.

// A fallback is a gateway's state of that.
type fallback struct {
	// left are the models that the step has yet to try, as its code names them.
	left []string
	// first is the step's own model, and standIn the one in its place, or nil.
	first   string
	standIn *journal.StandIn
	// undescribed is why the step's own model could not even be described, until it has moved on.
	undescribed error
	// refit shapes the step's requests for the model that it has moved to.
	refit func() error
}

// unavailability returns err if it shows that a model can't be had for now, and otherwise nil.
func unavailability(err error) *GatewayError {
	if failed, ok := errors.AsType[*GatewayError](err); ok && failed.Unavailable() {
		return failed
	}
	return nil
}

// describeFirst learns of the step's own model. If that is unavailable, the step opens
// with the facts of a fallback, to which its first call moves it.
func (g *gateway) describeFirst(ctx context.Context) (model.Info, error) {
	r := g.step.run
	g.fallback.first = cmp.Or(g.namedModel, r.opts.Model)
	if len(g.fallback.left) == 0 {
		return r.describe(ctx, g.fallback.first)
	}
	info, err := r.describeUnlessDown(ctx, g.fallback.first)
	if unavailability(err) == nil {
		return info, err
	}
	for _, name := range g.fallback.left {
		if info, cannot := r.describeUnlessDown(ctx, name); cannot == nil {
			g.fallback.undescribed = err
			return info, nil
		}
	}
	return info, err
}

// describeUnlessDown is describe, but does not keep asking a server that is unavailable.
func (r *run) describeUnlessDown(ctx context.Context, name string) (model.Info, error) {
	if known, ok := r.models.Load(name); ok {
		return known.(model.Info), nil
	}
	if failed := r.undescribed.check(name); failed != nil {
		return model.Info{}, failed
	}
	info, err := r.describe(ctx, name)
	r.undescribed.note(name, err)
	return info, err
}

// checkFallbacks fails a step for a fallback that could never serve it, before the day on which it is needed.
func (g *gateway) checkFallbacks(ctx context.Context, files model.Content) error {
	if !g.step.isLive() || g.firstSeq > 0 {
		return nil
	}
	for i, name := range g.fallback.left {
		if name == "" {
			return misconfigured("Fallback[%d] is empty: name a model, as provider/model-id", i)
		}
		info, err := g.step.run.describeUnlessDown(ctx, name)
		if err == nil {
			err = checkReads(info, files)
		}
		switch {
		case unavailability(err) != nil:
			g.caveats = append(g.caveats, fmt.Sprintf("the fallback %s is unavailable: %v", name, err))
		case err != nil:
			return blameContext(ctx, misconfigured("the fallback %s can't be used: %v", name, err))
		}
	}
	return nil
}

// knownOutage returns why the step should move on without a call, or nil. Its last model is always tried.
func (g *gateway) knownOutage() error {
	if len(g.fallback.left) == 0 {
		return nil
	}
	if failed := g.step.run.outages.check(g.info.Name); failed != nil {
		return failed
	}
	return nil
}

// fallBack moves the step to its next model that can be described. It returns cause if
// there is none, or if that is no failure which another model could mend.
func (g *gateway) fallBack(ctx context.Context, cause error) error {
	failed := unavailability(cause)
	if failed == nil {
		return cause
	}
	for _, name := range g.fallback.left {
		info, err := g.step.run.describeUnlessDown(ctx, name)
		if err != nil {
			continue
		}
		from := cmp.Or(failed.Model, "the default model")
		message := fmt.Sprintf("%s is unavailable (%s), so %s answers in its place", from, cmp.Or(string(failed.Kind), "not found"), info.Name)
		if err := g.step.tell(message); err != nil {
			return err
		}
		return g.moveTo(name, info, journal.ModelFallback{From: failed.Model, Error: failed.Error(), Kind: failed.Kind})
	}
	return blameContext(ctx, cause)
}

// moveTo records that the step goes on with one of its fallbacks, and has it do so.
func (g *gateway) moveTo(name string, info model.Info, event journal.ModelFallback) error {
	event.To = info.Name
	if _, err := g.step.write(event); err != nil {
		return err
	}
	standIn := &journal.StandIn{Named: name, For: g.opened.Name, Info: withoutPace(info)}
	switch {
	case g.fallback.standIn != nil:
		standIn.For = g.fallback.standIn.For
	case g.fallback.undescribed != nil:
		standIn.For = g.fallback.first
	}
	g.fallback.undescribed = nil
	return g.adopt(standIn)
}

// followFallback moves the step to the model that a request on record went to.
func (g *gateway) followFallback(was *journal.InferenceRequest) error {
	now := g.fallback.standIn
	if was.Fallback == nil || now != nil && now.Named == was.Fallback.Named {
		return nil
	}
	return g.adopt(was.Fallback)
}

func (g *gateway) adopt(standIn *journal.StandIn) error {
	f := &g.fallback
	f.standIn = standIn
	f.left = f.left[slices.Index(f.left, standIn.Named)+1:]
	g.info = standIn.Info
	g.paceIsDue = true
	// No model takes another's reasoning. To drop it all makes the request the same, whichever models were tried between.
	g.conversation.unsign(len(g.conversation.messages))
	if f.refit == nil {
		return nil
	}
	return f.refit()
}

// atOtherProvider reports whether the step has moved to another provider than that of its own model.
func (g *gateway) atOtherProvider() bool {
	standIn := g.fallback.standIn
	return standIn != nil && pace.Provider(standIn.For) != pace.Provider(standIn.Info.Name)
}

// outageRest is how long a model that is unavailable is left alone, unless its server has said.
const outageRest = time.Minute

// An outageList holds the models that a run has found unavailable. The zero one is empty.
type outageList struct {
	mu     sync.Mutex
	byName map[string]outage
}

type outage struct {
	cause *GatewayError
	until time.Time
}

// check returns why a model is not to be tried now, or nil. After each rest it lets one caller try.
func (l *outageList) check(name string) *GatewayError {
	l.mu.Lock()
	defer l.mu.Unlock()
	down, ok := l.byName[name]
	if !ok || time.Now().Before(down.until) {
		return down.cause
	}
	down.until = time.Now().Add(outageRest)
	l.byName[name] = down
	return nil
}

// note takes in how a try at a model has ended.
func (l *outageList) note(name string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch failed := unavailability(err); {
	case err == nil:
		delete(l.byName, name)
	case failed != nil:
		if l.byName == nil {
			l.byName = map[string]outage{}
		}
		l.byName[name] = outage{failed, time.Now().Add(cmp.Or(failed.RetryAfter, outageRest))}
	}
}
