package compare

import (
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// prompts fingerprints the requests of a run. The hash on record won't do, since
// it covers call ids. A request costs only what it adds to the one before.
type prompts struct {
	run  *journal.Run
	seen map[int]prompt
	// fail is given each error, which may be nil. After one, a fingerprint means nothing.
	fail func(error)
}

// seed is that of every hash, so that those of two runs can be compared.
var seed = maphash.MakeSeed()

// A prompt is the hash of a request's system prompt and tools, that of its options, and its messages.
type prompt struct {
	head, settings uint64
	last           *link
}

func (p prompt) equal(other prompt) bool {
	return p.head == other.head && p.settings == other.settings && p.last.chain == other.last.chain
}

// A link is a message of a conversation. Requests share the links that they start with.
type link struct {
	previous *link
	count    int
	// own is the hash of this message, and chain that of all up to it.
	own, chain uint64
}

// at returns the request with the given seq, which must come before the event that refers to it.
func (p *prompts) at(seq, referrer int) prompt {
	if seq < 1 || seq >= referrer {
		p.fail(badReference(referrer, seq))
		return prompt{last: new(link)}
	}
	if found, ok := p.seen[seq]; ok {
		return found
	}
	request, err := journal.Decode[journal.InferenceRequest](p.run.Events[seq-1])
	p.fail(err)
	var sampling []byte
	if request.Info != nil {
		sampling = request.Info.SamplingParams
	}
	found := prompt{head: hash(request.Context.System, request.Context.Tools), settings: hash(request.API, request.Options, sampling), last: new(link)}
	if like := request.Context.Like; like != 0 {
		found.head = p.at(like, seq).head
	}
	for _, entry := range request.Context.Messages {
		found.last = p.extend(found.last, entry, seq)
	}
	p.seen[seq] = found
	return found
}

// extend returns the conversation that ends in last, with the messages of an entry after it.
func (p *prompts) extend(last *link, entry journal.Entry, seq int) *link {
	if entry.Message != nil {
		return last.then(maphash.String(seed, layOutMessage(*entry.Message)))
	}
	if entry.To == 0 && entry.Seq >= 1 && entry.Seq < seq {
		message, err := p.run.Events[entry.Seq-1].Message()
		p.fail(err)
		return last.then(maphash.String(seed, layOutMessage(message)))
	}
	end := p.at(entry.Seq, seq).last
	if entry.From < 0 || entry.From >= entry.To || entry.To > end.count {
		p.fail(badReference(seq, entry.Seq))
		return last
	}
	for end.count > entry.To {
		end = end.previous
	}
	if entry.From == 0 && last.count == 0 {
		return end
	}
	var taken []uint64
	for ; end.count > entry.From; end = end.previous {
		taken = append(taken, end.own)
	}
	for _, own := range slices.Backward(taken) {
		last = last.then(own)
	}
	return last
}

// then returns the link of the next message, given its hash.
func (l *link) then(own uint64) *link {
	return &link{l, l.count + 1, own, maphash.Comparable(seed, [2]uint64{l.chain, own})}
}

func hash(values ...any) uint64 {
	text, _ := jsonx.Marshal(values) // it was decoded from JSON
	return maphash.Bytes(seed, text)
}

func badReference(from, to int) error {
	return fmt.Errorf("event %d is damaged: it refers to messages that event %d does not have", from, to)
}
