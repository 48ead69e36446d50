package astralis

import (
	"context"
	"fmt"
	"slices"

	"github.com/astralis-go/astralis/internal/answers"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file reuses the replies of earlier runs, under Options.Cache. A reply is kept
// only once its step has a valid answer. One that is reused is journaled in full, so
// the run replays without the cache.

// A reuse is a gateway's state of that.
type reuse struct {
	// accepts, if set, reports whether the step can do with a reply from the cache.
	accepts func(modelReply) bool
	// off is true once the step has kept a reply to another request, so that none of its replies is cached.
	off bool
	// firstHash is that of the step's first request.
	firstHash string
	// unkept are the step's exchanges that are not in the cache yet.
	unkept []exchange
	// places are those that the step has taken in the cache, by the hash of the request.
	places map[string]int
}

// An exchange is a request's hash, and what came of it.
type exchange struct {
	hash string
	answers.Entry
}

// fromCache returns the reply that an earlier run had to the next request, if the step
// can do with it. If a fallback gave that, it moves the step there.
func (g *gateway) fromCache(ctx context.Context, size *journal.ContextSize) (reply modelReply, found bool, err error) {
	r := g.step.run
	if r.cache == nil || g.step.isRedone() {
		return reply, false, nil
	}
	hash := g.hash()
	entry, place, ok := r.cache.Take(hash)
	if !ok {
		return reply, false, nil
	}
	if g.reuse.places == nil {
		g.reuse.places = map[string]int{}
	}
	g.reuse.places[hash] = place
	if entry.RunID == r.id && g.step.past != nil { // the step is being retried, and has had that reply
		return reply, false, nil
	}
	if entry.Reply == nil {
		if !slices.Contains(g.fallback.left, entry.Fallback) {
			return reply, false, nil
		}
		info, err := r.describeUnlessDown(ctx, entry.Fallback)
		if err != nil {
			return reply, false, nil //nolint:nilerr // the step's own model is asked
		}
		if err := g.moveTo(entry.Fallback, info, journal.ModelFallback{From: g.info.Name, CachedFrom: entry.RunID}); err != nil {
			return reply, false, err
		}
		return g.fromCache(ctx, size)
	}
	reply.InferenceResponse = journal.InferenceResponse{Model: g.info.Name, RequestHash: hash, Reply: *entry.Reply, CachedFrom: entry.RunID}
	if g.reuse.accepts != nil && !g.reuse.accepts(reply) {
		return modelReply{}, false, nil
	}
	if _, err := g.writeRequest(size, 0); err != nil {
		return modelReply{}, false, err
	}
	reply.seq, err = g.step.write(&reply.InferenceResponse)
	r.budget.countCached()
	return reply, true, err
}

// isRedone reports whether the user has chosen to run the step afresh.
func (s *step) isRedone() bool {
	return slices.ContainsFunc(s.run.opts.Choices.Redo, func(id string) bool { return (&journal.Step{ID: id}).Holds(s.id) })
}

// noteExchange takes in the reply to the request that had the given hash before any move to a fallback.
func (g *gateway) noteExchange(hash string, reply modelReply) {
	if hash != reply.RequestHash && g.fallback.standIn != nil {
		g.reuse.unkept = append(g.reuse.unkept, exchange{hash, answers.Entry{Fallback: g.fallback.standIn.Named}})
	}
	g.reuse.unkept = append(g.reuse.unkept, exchange{reply.RequestHash, entryOf(reply)})
}

// entryOf returns a reply as it is kept: with no usage, since its reuse costs nothing.
func entryOf(reply modelReply) answers.Entry {
	return answers.Entry{RunID: reply.CachedFrom, Reply: &model.Reply{Content: reply.Content, Stop: reply.Stop, Vectors: reply.Vectors, Source: reply.Source}}
}

// cacheAnswer is cacheReplies for a step that has one prompt. It keeps the valid reply
// as the one to the first request, so a later run needs none of the repairs.
func (g *gateway) cacheAnswer(reply modelReply) error {
	if g.step.run.cache == nil {
		return nil
	}
	reply.RequestHash = g.reuse.firstHash
	if g.fallback.standIn != nil {
		c := g.conversation
		first := new(Conversation)
		first.setHead(c.system, c.tools)
		first.add(c.log[0], 0)
		reply.RequestHash = first.hash(g.info, g.options)
	}
	g.reuse.unkept = nil
	g.noteExchange(g.reuse.firstHash, reply)
	return g.cacheReplies()
}

// cacheReplies keeps the step's replies so far, which have led to a valid answer. If they
// can't be kept the user is told, and the step goes on.
func (g *gateway) cacheReplies() error {
	s, r := g.step, g.step.run
	unkept := g.reuse.unkept
	g.reuse.unkept = nil
	for _, e := range unkept {
		place, taken := g.reuse.places[e.hash]
		delete(g.reuse.places, e.hash)
		if !taken {
			place = r.cache.NextPlace(e.hash)
		}
		if s.replaying.Load() || e.RunID != "" || g.reuse.off { // it was kept then, or must not be
			continue
		}
		e.RunID = r.id
		text, err := jsonx.Marshal(e.Entry)
		if _, secret := r.redactor().JSON(text); secret {
			return s.tell("a reply that holds a secret is not cached")
		}
		if err == nil {
			err = r.cache.Put(e.hash, place, text)
		}
		if err != nil {
			return s.tell(fmt.Sprintf("replies can't be cached: %v", err))
		}
	}
	return nil
}
