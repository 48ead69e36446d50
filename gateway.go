package astralis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

const modelCall = "its next model call"

var errNoProvider = misconfigured("the run has no model to call: set Options.Provider")

// A gateway is a step's way to its model, and to its fallbacks. Nothing else calls a provider.
type gateway struct {
	step       *step
	namedModel string // as the step's code names it, or empty for the run's default
	// info is of the model that it calls, and opened of the one that it began with.
	info, opened model.Info
	// paceIsDue is true if info is as a journal has it, without the pace.
	paceIsDue bool
	// conversation and options make up the next request.
	conversation *Conversation
	options      model.Options
	// caveats are told before the next call, unless the run already has them.
	caveats  []string
	relay    relay
	fallback fallback
	reuse    reuse

	// infoRecorded is true once a request that had a reply holds namedModel and opened.
	infoRecorded bool
	// asked is true once the step has made a request, live or on record.
	asked bool
	// superseded, if set, reports whether the step would by now send another request
	// than the one that waits to be retried.
	superseded func() bool

	// firstSeq is that of the step's first request on record, or 0.
	firstSeq int
	// decoded is the request on record that was decoded last, and decodedSeq its seq.
	decoded    *journal.InferenceRequest
	decodedSeq int
}

// openGateway learns what the step needs to know of its model: from the record,
// if it has begun with one, so that its requests come out as they did.
func (s *step) openGateway(ctx context.Context, named string, fallbacks ...string) (*gateway, error) {
	g := &gateway{step: s, namedModel: named, fallback: fallback{left: fallbacks}}
	if first := g.firstOnRecord(); first != nil {
		if first.Named == named || s.keepsModel(named) {
			g.info = *first.Info
			g.opened = g.info
			g.paceIsDue = true
			g.firstSeq = g.decodedSeq
			return g, nil
		}
		if err := s.redoOrDiverge("it names the model %q in place of %q", named, first.Named); err != nil {
			return nil, err
		}
	}
	err := s.goLive(modelCall)
	if err == nil {
		g.info, err = g.describeFirst(ctx)
		g.opened = g.info
	}
	return g, err
}

// withoutPace returns a model's facts as they are journaled.
func withoutPace(info model.Info) model.Info {
	info.Pace = model.Pace{}
	return info
}

// describe returns what the provider says of a model, and keeps that for the rest of the run.
func (r *run) describe(ctx context.Context, name string) (model.Info, error) {
	if known, ok := r.models.Load(name); ok {
		return known.(model.Info), nil
	}
	if r.opts.Provider == nil {
		return model.Info{}, errNoProvider
	}
	info, err := r.opts.Provider.Describe(ctx, name)
	if err != nil {
		return info, blameContext(ctx, r.gatewayError(name, err))
	}
	r.listedSecrets() // the provider may have read a key
	r.models.Store(name, info)
	return info, nil
}

// A modelReply is a reply, and the event that holds it.
type modelReply struct {
	journal.InferenceResponse
	seq int
	// kept is true for a reply on record to another request than the code has made.
	kept bool
}

// generate adds the model's next reply to the conversation, and returns it. The reply
// is the one on record if there is one, and otherwise comes from the cache or a call. Size, which
// may be nil, is recorded with the request.
func (g *gateway) generate(ctx context.Context, size *journal.ContextSize) (modelReply, error) {
	c := g.conversation
	c.key = cmp.Or(c.key, g.step.id)
	var hash string // only for the cache
	if g.step.run.cache != nil {
		hash = g.hash()
		g.reuse.firstHash = cmp.Or(g.reuse.firstHash, hash)
	}
	reply, found, err := g.replayReply()
	if !found && err == nil {
		reply, err = g.obtain(ctx, size)
	}
	g.relay.end(g.step, reply.Content, err)
	if err != nil {
		return reply, err
	}
	if hash != "" {
		g.noteExchange(hash, reply)
	}
	g.infoRecorded = true
	c.addReply(reply)
	if reply.kept {
		g.reuse.off = true
		c.unsign(len(c.messages)) // its reasoning was on another prompt
	}
	return reply, nil
}

// obtain has the step go live, and gets a reply from the first of its models that has
// one in the cache or is available.
func (g *gateway) obtain(ctx context.Context, size *journal.ContextSize) (modelReply, error) {
	if err := g.step.goLive(modelCall); err != nil {
		return modelReply{}, err
	}
	if cause := g.fallback.undescribed; cause != nil {
		if err := g.fallBack(ctx, cause); err != nil {
			return modelReply{}, err
		}
	}
	for ctx.Err() == nil {
		reply, found, err := g.fromCache(ctx, size)
		if found || err != nil {
			return reply, err
		}
		reply, err = g.callWithRetries(ctx, size)
		if err == nil {
			return reply, nil
		}
		if err := g.fallBack(ctx, err); err != nil {
			return reply, err
		}
	}
	return modelReply{}, ctx.Err()
}

// request returns the next request.
func (g *gateway) request() *model.Request {
	s, c := g.step, g.conversation
	return &model.Request{
		Model: g.info.Name, System: c.system, Tools: c.tools, Messages: slices.Clip(c.messages), Options: g.options,
		Origin: model.Origin{RunID: s.run.id, StepID: s.id, StepName: s.name, Conversation: c.key, Summary: s.kind == journal.KindSummary},
	}
}

// hash returns that of the next request.
func (g *gateway) hash() string { return g.conversation.hash(g.info, g.options) }

// call makes one model call within the budget, and records it: an inference_request,
// and then the response or the error. If it fails and is to be made again, wait says when.
func (g *gateway) call(ctx context.Context, size *journal.ContextSize, try int) (_ modelReply, wait time.Duration, _ error) {
	s, r := g.step, g.step.run
	room, err := g.reserve(ctx)
	if err != nil {
		return modelReply{}, 0, err
	}
	turn, err := g.awaitTurn(ctx, room)
	if err != nil {
		r.budget.cancel(room)
		return modelReply{}, 0, err
	}
	var usage, estimate *model.Usage
	defer func() { r.budget.charge(room, usage, estimate) }()

	event, err := g.writeRequest(size, room.maxTokens)
	if err != nil {
		return modelReply{}, 0, err
	}
	request := g.request()
	request.Options.MaxTokens = cmp.Or(room.maxTokens, g.options.MaxTokens)
	reply, firstDelta, err := g.stream(ctx, request)
	g.endTurn(turn, reply, err)
	r.listedSecrets() // the provider may have read a key
	if err == nil {
		usage = reply.Usage
		estimate = r.budget.estimate(room, reply)
		err = g.checkWhole(reply)
	}
	if err == nil && (!room.short || reply.Stop != model.StopLength) {
		response := journal.InferenceResponse{
			Model: event.Model, RequestHash: event.RequestHash, Reply: *reply, Estimate: estimate,
			TokensPerByte: r.budget.learnRate(room, reply.Usage), FirstDeltaMs: int(firstDelta.Milliseconds()),
		}
		g.caveats = reply.Caveats
		if err := g.tellCaveats(); err != nil {
			return modelReply{}, 0, err
		}
		seq, err := s.write(&response)
		return modelReply{InferenceResponse: response, seq: seq}, 0, err
	}

	failure := journal.InferenceError{Model: event.Model, RequestHash: event.RequestHash, Usage: usage, Estimate: estimate}
	switch {
	case err == nil:
		failure.Kind = model.CutOff
		message := fmt.Sprintf("a reply was cut off at the %d tokens that the budget allowed it", room.maxTokens)
		err = s.interrupt(overBudget(room.limit, message, r.budget.total()))
	case ctx.Err() != nil:
		err = ctx.Err()
	default:
		wait = backoff(err, try, r.opts.Retries)
		failed := r.gatewayError(event.Model, err)
		failure.Kind = failed.Kind
		failure.RetryInMs = int(wait.Milliseconds())
		err = failed
	}
	failure.Error = err.Error()
	if _, lost := s.write(failure); lost != nil {
		return modelReply{}, 0, lost
	}
	return modelReply{}, wait, err
}

// writeRequest records the next request, after any caveats. BudgetMaxTokens is as in the event.
func (g *gateway) writeRequest(size *journal.ContextSize, budgetMaxTokens int) (*journal.InferenceRequest, error) {
	if err := g.tellCaveats(); err != nil {
		return nil, err
	}
	event := &journal.InferenceRequest{
		Model: g.info.Name, API: g.info.API, RequestHash: g.hash(), HashVersion: journal.HashVersion,
		Context: g.conversation.context(), Options: g.options, Size: size, BudgetMaxTokens: budgetMaxTokens,
		Fallback: g.fallback.standIn,
	}
	if !g.infoRecorded {
		event.Named = g.namedModel
		event.Info = new(withoutPace(g.opened))
	}
	seq, err := g.step.write(event)
	if err != nil {
		return nil, err
	}
	g.asked = true
	g.conversation.sent(seq)
	return event, nil
}

// reserve has the step go live, and makes room in the budget for a call. If there is
// none, it interrupts the run.
func (g *gateway) reserve(ctx context.Context) (reservation, error) {
	s, r := g.step, g.step.run
	if err := s.goLive(modelCall); err != nil {
		return reservation{}, err
	}
	switch {
	case ctx.Err() != nil:
		return reservation{}, ctx.Err()
	case r.opts.Provider == nil:
		return reservation{}, errNoProvider
	case r.opts.Budget.USD > 0 && g.info.CheckPriced() != nil && g.infoRecorded:
		return reservation{}, misconfigured("%v; this step keeps the price that it began with, so a new one needs a new run", g.info.CheckPriced())
	case r.opts.Budget.USD > 0 && g.info.CheckPriced() != nil:
		return reservation{}, misconfigured("%v", g.info.CheckPriced())
	}
	room, err := r.budget.reserve(ctx, g.info, g.conversation.bytes(), g.options.MaxTokens)
	if stop, ok := errors.AsType[*InterruptedError](err); ok {
		err = s.interrupt(stop)
	}
	return room, err
}

// priced returns the reply with its total of tokens and its cost.
func (g *gateway) priced(reply *model.Reply) *model.Reply {
	if reply.Usage == nil {
		return reply
	}
	usage := *reply.Usage
	if cached := usage.CacheRead + usage.CacheWrite; cached > usage.Input {
		usage.Input += cached // they are no part of it, so the server has counted them apart
	}
	usage.Total = usage.Input + usage.Output
	if usage.Cost == nil && g.info.Price != nil {
		usage.Cost = new(g.info.Price.Of(usage))
	}
	priced := *reply
	priced.Usage = &usage
	return &priced
}

// gatewayError returns a provider's error as a step reports it: with the model's
// name, without secrets, and wrapping nothing.
func (r *run) gatewayError(name string, err error) *GatewayError {
	failed := &GatewayError{Model: name, Message: err.Error()}
	if cause, ok := errors.AsType[*model.Error](err); ok {
		failed.Kind = cause.Kind
		failed.Status = cause.Status
		failed.RetryAfter = cause.RetryAfter
		if name == "" && failed.Message == cause.Error() { // or Error would give the status twice
			failed.Message = cause.Message
			failed.Fix = r.redactor().Text(cause.Fix)
		}
	}
	failed.Message = r.redactor().Text(failed.Message)
	return failed
}
