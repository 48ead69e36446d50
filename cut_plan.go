package astralis

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/journal"
)

// A cutPlan chooses what a cut keeps.
type cutPlan struct {
	window
	conversation *Conversation
	items        []item
	room         int
	used         int // by the head and the items that are kept
	// prompt and latest are the items of the current prompt and the latest reply, or -1.
	prompt, latest int
	// focus is what the user wants a summary to dwell on.
	focus string
}

// The shares of the room, in eighths, that the parts of a conversation may fill.
const (
	// promptsShare is for the head and the user's messages. It leaves room to work in.
	promptsShare = 7
	// answersShare is for the model's answers to the user, and summaryShare for a summary.
	answersShare = 1
	summaryShare = 1
	// extrasShare is how full the room may get with what is only good to have.
	extrasShare = 6
	// recentShare is how full older exchanges make it, under the policies that call no model.
	recentShare = 4
)

func (p *cutPlan) share(eighths int) int { return p.room * eighths / 8 }

// newPlan keeps what every policy does, and in this order: the user's messages, the
// list of tools to load, the latest exchange, and the model's latest answers to the user.
func (w window) newPlan(c *Conversation, room int) *cutPlan {
	p := &cutPlan{window: w, conversation: c, items: c.items(), room: room, used: c.size.System + c.size.Tools}
	p.prompt = lastIndex(p.items, func(it item) bool { return it.isPrompt() && !it.first().steers })
	p.latest = lastIndex(p.items, item.isReply)
	p.keep(p.prompt, "the current prompt")
	p.keep(0, "the first prompt")
	p.keepPrompts()
	p.keep(lastIndex(p.items, func(it item) bool { return it.first().listsTools }), "the list of tools to load")
	p.keepLatest()
	limit := min(p.used+p.share(answersShare), p.share(extrasShare))
	for i, it := range slices.Backward(p.items) {
		if it.isAnswer() && p.fits(i, limit) {
			p.keep(i, "an answer to the user")
		}
	}
	return p
}

// keepPrompts keeps the user's messages. If they leave no room to work in, the
// longest go, since those are what was pasted.
func (p *cutPlan) keepPrompts() {
	var prompts []int
	for i, it := range p.items {
		if it.isPrompt() {
			prompts = append(prompts, i)
		}
	}
	slices.SortStableFunc(prompts, func(a, b int) int { return cmp.Compare(p.items[a].Bytes, p.items[b].Bytes) })
	for _, i := range prompts {
		if p.fits(i, p.share(promptsShare)) {
			p.keep(i, "the user's words")
		}
	}
}

// keepLatest keeps the current prompt's latest exchange, and the notices and steering after it.
// One that is too large goes. But where the prompts leave no room for any, it stays
// and so fails the step, since the model would otherwise never see a result.
func (p *cutPlan) keepLatest() {
	roomToWork := p.used <= p.share(promptsShare)
	for i := max(p.prompt, p.latest) + 1; i < len(p.items); i++ {
		if p.items[i].first().author == fromNotice {
			p.keep(i, "a notice about the latest exchange")
		} else if p.items[i].first().steers {
			p.keep(i, "the user's words, which the model has yet to see")
		}
	}
	if p.latest > p.prompt && (!roomToWork || p.fits(p.latest, p.room-p.conversation.size.Summary)) {
		p.keep(p.latest, "the latest exchange")
	}
}

func (p *cutPlan) keep(i int, why string) {
	if i < 0 || p.items[i].Kept {
		return
	}
	p.items[i].Kept = true
	p.items[i].Why = why
	p.used += p.items[i].Bytes
}

func (p *cutPlan) fits(i, limit int) bool { return p.used+p.items[i].Bytes <= limit }

// leavesOut reports whether the plan leaves out anything but an earlier summary.
func (p *cutPlan) leavesOut() bool {
	return slices.ContainsFunc(p.items, func(it item) bool { return !it.Kept && !it.first().author.isSummary() })
}

// shortensSummary reports whether the summary is longer than it may now be.
func (p *cutPlan) shortensSummary() bool {
	return p.conversation.size.Summary > max(0, p.summaryRoom())+messageOverhead
}

// summaryRoom returns the most bytes that the summary may have.
func (p *cutPlan) summaryRoom() int {
	return min(p.summaryBytes, p.share(summaryShare), p.room-p.used-messageOverhead)
}

// keepOlderExchanges fills about half of the room, for the policies that call no
// model. Cutting that deep, and so rarely, lets prompt caches work.
func (p *cutPlan) keepOlderExchanges() {
	if p.latest >= 0 && p.fits(p.latest, p.share(extrasShare)) {
		p.keep(p.latest, "the latest exchange")
	}
	limit := p.share(recentShare) - p.summaryRoom()
	if p.policy == KeepFileReferences {
		inUse := fileNames(p.items[p.prompt].text() + " " + p.items[max(0, p.latest)].text())
		isInUse := func(file string) bool { return slices.Contains(inUse, file) }
		for i, it := range slices.Backward(p.items) {
			if it.isReply() && p.fits(i, limit) && slices.ContainsFunc(fileNames(it.text()), isInUse) {
				p.keep(i, "about a file that is in use")
			}
		}
	}
	for i, it := range slices.Backward(p.items) {
		if it.Kept || !it.isReply() {
			continue
		}
		if !p.fits(i, limit) {
			break
		}
		p.keep(i, "recent")
	}
}

// cut returns the plan as an event, with a summary where the last item is left out.
func (p *cutPlan) cut(summary string) journal.ContextCut {
	cut := journal.ContextCut{Policy: string(p.policy), Summary: summary}
	for i, it := range p.items {
		if !it.Kept {
			it.Why = "older, and summarised"
			cut.SummaryAfter = i
		}
		cut.Items = append(cut.Items, it.ContextItem)
	}
	return cut
}

// lastIndex returns the index of the last element that matches, or -1.
func lastIndex[E any](list []E, match func(E) bool) int {
	for i, element := range slices.Backward(list) {
		if match(element) {
			return i
		}
	}
	return -1
}

// text returns what the user or the model wrote, without the results of tools.
func (it item) text() string {
	text := it.first().Content.Text()
	for _, call := range it.first().Content.Calls() {
		text += " " + call.Arguments
	}
	return text
}

// fileNames returns the words of text that look like the names of files.
func fileNames(text string) (names []string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`,:;()[]{}<>@\\", r) }) {
		if name := path.Base(strings.TrimRight(word, ".?!")); len(path.Ext(name)) > 1 && len(name) > 3 {
			names = append(names, name)
		}
	}
	return names
}
