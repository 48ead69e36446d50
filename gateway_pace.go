package astralis

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/pace"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file has a call wait for its turn. Package pace decides when that is.

func (r *run) keeper() pace.Keeper {
	if r.opts.keeper != nil {
		return r.opts.keeper
	}
	return pace.Process
}

// awaitTurn returns when a call that has room in the budget may begin, and records any wait.
func (g *gateway) awaitTurn(ctx context.Context, room reservation) (pace.Turn, error) {
	s, r := g.step, g.step.run
	call := pace.Call{Model: g.info.Name, Pace: g.pace(ctx), PromptTokens: int(float64(room.bytes) * tokensPerByte), MaxTokens: g.options.MaxTokens}
	if reflect.TypeOf(r.opts.Provider).Kind() == reflect.Pointer {
		call.Account = r.opts.Provider
	}
	began := time.Now()
	turn, err := r.keeper().Wait(ctx, call, func() {
		_ = s.tell(whyCallsWait(call)) // a journal that fails cancels ctx
	})
	if err != nil || turn.Reason == "" {
		return turn, err
	}
	if _, err := s.write(journal.ModelWait{Model: call.Model, Reason: turn.Reason, Ms: int(time.Since(began).Milliseconds())}); err != nil {
		return turn, err
	}
	return turn, s.goLive(modelCall) // the run may have stopped meanwhile
}

// pace returns today's limits for the step's model, whose other facts may be from the record.
func (g *gateway) pace(ctx context.Context) model.Pace {
	if g.paceIsDue {
		today, _ := g.step.run.describe(ctx, g.info.Name) // if that fails, so will the call
		g.info.Pace = today.Pace
		g.paceIsDue = false
	}
	return g.info.Pace
}

func whyCallsWait(call pace.Call) string {
	var limits []string
	if n := call.Pace.RequestsPerMinute; n == 1 {
		limits = append(limits, "1 request")
	} else if n > 1 {
		limits = append(limits, fmt.Sprintf("%d requests", n))
	}
	if n := call.Pace.TokensPerMinute; n > 0 {
		limits = append(limits, fmt.Sprintf("%d tokens", n))
	}
	provider := pace.Provider(call.Model)
	if limits == nil {
		return fmt.Sprintf(`%s has met a rate limit, so all calls to it slow down; to stay under the limit, give %s a "requestsPerMinute" or a "tokensPerMinute" in the config`, call.Model, provider)
	}
	return fmt.Sprintf("calls to %s wait their turn, to keep to %s a minute", provider, strings.Join(limits, " and "))
}

// endTurn tells the keeper how a call has ended.
func (g *gateway) endTurn(turn pace.Turn, reply *model.Reply, err error) {
	outcome := pace.Outcome{Turn: turn, Answered: err == nil}
	if err == nil && reply.Usage != nil {
		outcome.Tokens = reply.Usage.Total
	}
	if cause, ok := errors.AsType[*model.Error](err); ok && cause.Kind == model.RateLimit && cause.RetryAfter <= maxRetryAfter {
		outcome.Refused = true
		outcome.RetryAfter = cause.RetryAfter
	}
	g.step.run.keeper().Done(outcome)
}
