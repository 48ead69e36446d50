package astralis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file writes the listing: a summary that is made without a model, with a
// line for each message and call that has been left out.

const listingHeading = "[Older turns were left out to fit the context. This record of them is incomplete. Do not redo finished work.]"

// withListing returns the plan's cut, with a listing of all that is left out by then.
// A model's earlier summary stays beside it.
func (p *cutPlan) withListing(secrets redact.Set) journal.ContextCut {
	kept := map[string]int{} // two items may be alike
	for i, it := range p.items {
		if it.first().author == fromSummary && p.fits(i, p.share(extrasShare)) {
			p.keep(i, "the last summary")
		}
		if p.items[i].Kept {
			kept[it.first().id()]++
		}
	}
	var newestFirst []string
	room := p.summaryRoom() - len(listingHeading)
	for it := range newestItems(p.conversation.wholeLog()) {
		if room < 0 {
			break
		}
		if id := it.first().id(); kept[id] > 0 {
			kept[id]--
			continue
		}
		for _, line := range slices.Backward(it.listing(secrets)) {
			if slices.Contains(newestFirst, line) {
				continue
			}
			room -= len(line) + 1
			if room >= 0 {
				newestFirst = append(newestFirst, line)
			}
		}
	}
	if len(newestFirst) == 0 {
		return p.cut("")
	}
	slices.Reverse(newestFirst)
	return p.cut(listingHeading + "\n" + strings.Join(newestFirst, "\n"))
}

// listing returns the lines that stand for an item.
func (it item) listing(secrets redact.Set) []string {
	start := func(m model.Message, n int) string { return clip.Line(secrets.Text(m.Content.Text()), n) }
	var lines []string
	if first := it.first(); first.author != fromNotice && first.Content.Text() != "" {
		lines = append(lines, fmt.Sprintf("%s: %s", first.Role, start(first.Message, 200)))
	}
	for _, call := range it.calls() {
		lines = append(lines, call.describe(secrets)+": "+start(call.result.Message, 60))
	}
	return lines
}
