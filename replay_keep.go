package astralis

import (
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file lets a reply on record stand for a request that has changed, under
// Options.KeepReplies. Each is journaled with both hashes, so the code that kept it
// replays without the option, and a further change is found like any other.

// mayKeep reports whether the step may keep replies that it has not kept before. A stale
// step may not, since what has changed is likely its data. Nor may an Embed, whose
// vectors say nothing of another text.
func (s *step) mayKeep() bool {
	return s.run.opts.KeepReplies && !s.past.Stale && s.kind != journal.KindEmbed
}

// keptOnRecord returns the replies that earlier processes have let stand in the step.
func (s *step) keptOnRecord() (all []journal.ReplyKept) {
	for _, e := range s.past.Events {
		if e.Type == journal.TypeReplyKept {
			kept, _ := journal.Decode[journal.ReplyKept](e) // a damaged one matches nothing
			all = append(all, kept)
		}
	}
	return all
}

// keep reports whether what the step has on record stands despite a change, and journals that once.
func (s *step) keep(change journal.ReplyKept) bool {
	if slices.Contains(s.keptOnRecord(), change) {
		return true
	}
	if !s.mayKeep() {
		return false
	}
	_, lost := s.write(change)
	return lost == nil
}

// keepsModel reports whether the step goes on with the model on record, although its code names another.
func (s *step) keepsModel(named string) bool {
	return s.mayKeep() || slices.ContainsFunc(s.keptOnRecord(), func(kept journal.ReplyKept) bool { return kept.Named == named })
}

// standsFor reports whether the request on record with the given seq is the next one, or is kept in its place.
func (g *gateway) standsFor(was *journal.InferenceRequest, seq int) bool {
	hash := g.hash()
	if was.RequestHash == hash && (was.Info == nil || was.Named == g.namedModel) {
		return true
	}
	return g.judgesTheSame(seq) && g.step.keep(journal.ReplyKept{Was: was.RequestHash, Now: hash, Named: g.namedModel})
}

// judgesTheSame reports whether a Verify step puts the claim and the evidence of its request
// on record. Its verdict is a yes or a no to those, and to nothing else. It is true of any other step.
func (g *gateway) judgesTheSame(seq int) bool {
	if g.step.kind != journal.KindVerify {
		return true
	}
	before, err := g.step.run.past.Request(seq)
	return err == nil && len(before.Messages) > 0 && redact.Matches(claimIn(before), claimIn(g.request()))
}

// claimIn returns the request of a Verify step, less its instructions.
func claimIn(request *model.Request) string {
	prompt := request.Messages[0].Content.Text()
	return prompt[max(0, strings.Index(prompt, claimTag)):]
}
