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
	seed maphash.Seed
	seen map[int]prompt
}

// A prompt is the hash of a request's system prompt and tools, that of its options, and its messages.
type prompt struct {
	head, settings uint64
	last           *link
}

// A link is a message of a conversation. Requests share the links that they start with.
type link struct {
	previous *link
	count    int
	// own is the hash of this message, and chain that of all up to it.
	own, chain uint64
}

func newPrompts(a, b *journal.Run) (_, _ *prompts) {
	seed := maphash.MakeSeed()
	return &prompts{a, seed, map[int]prompt{}}, &prompts{b, seed, map[int]prompt{}}
}

func (p *prompts) fingerprint(seq int) ([3]uint64, error) {
	found, err := p.at(seq, seq+1)
	if err != nil {
		return [3]uint64{}, err
	}
	return [3]uint64{found.head, found.settings, found.last.chain}, nil
}

// at returns the request with the given seq, which must come before the event that refers to it.
func (p *prompts) at(seq, referrer int) (prompt, error) {
	if seq < 1 || seq >= referrer {
		return prompt{}, badReference(referrer, seq)
	}
	if found, ok := p.seen[seq]; ok {
		return found, nil
	}
	request, err := journal.Decode[journal.InferenceRequest](p.run.Events[seq-1])
	if err != nil {
		return prompt{}, err
	}
	var sampling []byte
	if request.Info != nil {
		sampling = request.Info.SamplingParams
	}
	found := prompt{head: p.hash(request.Context.System, request.Context.Tools), settings: p.hash(request.API, request.Options, sampling), last: new(link)}
	if like := request.Context.Like; like != 0 {
		earlier, err := p.at(like, seq)
		if err != nil {
			return prompt{}, err
		}
		found.head = earlier.head
	}
	for _, entry := range request.Context.Messages {
		if found.last, err = p.extend(found.last, entry, seq); err != nil {
			return prompt{}, err
		}
	}
	p.seen[seq] = found
	return found, nil
}

// extend returns the conversation that ends in last, with the messages of an entry after it.
func (p *prompts) extend(last *link, entry journal.Entry, seq int) (*link, error) {
	switch {
	case entry.Message != nil:
		return p.link(last, maphash.String(p.seed, layOutMessage(*entry.Message))), nil
	case entry.Seq < 1 || entry.Seq >= seq:
		return nil, badReference(seq, entry.Seq)
	case entry.To == 0:
		message, err := p.run.Events[entry.Seq-1].Message()
		return p.link(last, maphash.String(p.seed, layOutMessage(message))), err
	}
	earlier, err := p.at(entry.Seq, seq)
	if err != nil {
		return nil, err
	}
	end := earlier.last
	if entry.From < 0 || entry.From >= entry.To || entry.To > end.count {
		return nil, badReference(seq, entry.Seq)
	}
	for end.count > entry.To {
		end = end.previous
	}
	if entry.From == 0 && last.count == 0 {
		return end, nil
	}
	var taken []uint64
	for ; end.count > entry.From; end = end.previous {
		taken = append(taken, end.own)
	}
	for _, own := range slices.Backward(taken) {
		last = p.link(last, own)
	}
	return last, nil
}

func (p *prompts) link(last *link, own uint64) *link {
	return &link{last, last.count + 1, own, maphash.Comparable(p.seed, [2]uint64{last.chain, own})}
}

func (p *prompts) hash(values ...any) uint64 {
	text, _ := jsonx.Marshal(values) // it was decoded from JSON
	return maphash.Bytes(p.seed, text)
}

func badReference(from, to int) error {
	return fmt.Errorf("event %d is damaged: it refers to messages that event %d does not have", from, to)
}
