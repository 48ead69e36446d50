package astralis

import (
	"cmp"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// ContextLimits bound an agent's requests. When one would be too large, the
// conversation is cut, deeply enough that the next cut is far off. The system
// prompt, the user's messages and the latest exchange stay. Zero fields take
// their defaults.
type ContextLimits struct {
	// Tokens defaults to the model's window, or 65,536 if that is unknown.
	Tokens int `json:"tokens,omitempty"`
	// Reserve is the part of Tokens that is kept for the reply. The default is
	// 4,096, or a quarter if that is less. A request also leaves room in the
	// window for the longest reply that it permits.
	Reserve int `json:"reserve,omitempty"`
	// Bytes defaults to 8 for each of Tokens.
	Bytes int `json:"bytes,omitempty"`
	// SummaryBytes defaults to 4,096, or 16,384 under [Summarize]. A summary never
	// has more than an eighth of the room.
	SummaryBytes int           `json:"summaryBytes,omitempty"`
	Policy       ContextPolicy `json:"policy,omitempty"`
}

// A ContextPolicy says what a cut leaves out.
type ContextPolicy string

const (
	// KeepFileReferences, the default, prefers exchanges about files that the
	// current prompt or the latest exchange names, and then the newest.
	KeepFileReferences ContextPolicy = "file-references"
	// KeepRecent keeps the newest exchanges.
	KeepRecent ContextPolicy = "recency"
	// Summarize replaces old tool results with stubs. If that is not enough, the
	// model writes a summary of the older exchanges, as a step of its own.
	Summarize ContextPolicy = "summarize"
)

const (
	// tokensPerByte is assumed until a provider reports usage. It is on the high
	// side for prose, and about right for code.
	tokensPerByte = 0.3
	// messageOverhead is what framing adds to a message, in bytes.
	messageOverhead = 32
)

// A window is the limits of one agent, worked out.
type window struct {
	tokens, bytes, summaryBytes int
	policy                      ContextPolicy
}

// window fills in the defaults, and checks the limits against the model.
func (l ContextLimits) window(info model.Info, maxTokens int) (window, error) {
	tokens := cmp.Or(l.Tokens, info.ContextWindow, 65536)
	w := window{
		tokens:       tokens - cmp.Or(l.Reserve, min(4096, tokens/4)),
		bytes:        cmp.Or(l.Bytes, 8*tokens),
		summaryBytes: cmp.Or(l.SummaryBytes, 4096),
		policy:       cmp.Or(l.Policy, KeepFileReferences),
	}
	if w.policy == Summarize {
		w.summaryBytes = cmp.Or(l.SummaryBytes, 16384)
	}
	if info.ContextWindow > 0 {
		w.tokens = min(w.tokens, info.ContextWindow-cmp.Or(maxTokens, min(4096, info.ContextWindow/4)))
	}
	switch {
	case w.policy != KeepFileReferences && w.policy != KeepRecent && w.policy != Summarize:
		return w, misconfigured("the context policy %q is not %q, %q or %q", w.policy, KeepFileReferences, KeepRecent, Summarize)
	case min(l.Tokens, l.Reserve, l.Bytes, l.SummaryBytes) < 0:
		return w, misconfigured("a context limit is negative")
	case w.tokens <= 0:
		return w, misconfigured("what is reserved for the reply leaves no room for a prompt in %d tokens: reserve less", min(tokens, cmp.Or(info.ContextWindow, tokens)))
	}
	return w, nil
}

// room returns the most bytes that a request of the conversation may have.
func (w window) room(c *Conversation) int {
	if w.tokens <= c.countedTokens {
		return min(w.bytes, c.countedBytes*w.tokens/c.countedTokens)
	}
	return min(w.bytes, c.countedBytes+int(float64(w.tokens-c.countedTokens)/c.rate()))
}

// resultBytes returns how long each result may be, of the calls in c's last message.
// Together they get a third of the room, or most of what a cut could free if that is less.
func (w window) resultBytes(c *Conversation, calls int) int {
	room := w.room(c) - c.size.System - c.size.Tools
	free := room - c.size.Prompts - c.slots[len(c.slots)-1].bytes
	share := min(room/3, free*3/4)/calls - messageOverhead
	// Rounding gives a repeated call the same result although the estimate drifts.
	return max(256, share/256*256)
}

// measure returns the size of the conversation's next request, with an estimate of its tokens.
func (w window) measure(c *Conversation) *journal.ContextSize {
	size := c.size
	size.TokenLimit = w.tokens
	size.ByteLimit = w.bytes
	if bytes := size.Bytes(); bytes < c.countedBytes {
		size.Tokens = bytes * c.countedTokens / c.countedBytes
	} else {
		size.Tokens = c.countedTokens + int(float64(bytes-c.countedBytes)*c.rate())
	}
	return &size
}

// rate is the tokens per byte to expect of text that has not been counted.
func (c *Conversation) rate() float64 {
	return min(1, max(tokensPerByte, float64(c.countedTokens)/float64(max(1, c.countedBytes))))
}

func (c *Conversation) bytes() int { return c.size.Bytes() }

func contentBytes(content model.Content) (n int) {
	for _, b := range content {
		n += len(b.Text) + len(b.Name) + len(b.Arguments)
		n += fileBytes(b)
	}
	return n
}
