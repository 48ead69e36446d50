package astralis

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A Conversation carries messages from one [Agent] step to the next. The zero
// Conversation is empty. Only one step may use it at a time.
type Conversation struct {
	inUse atomic.Bool
	history
	// key is the id of the first step that sent it, and names it to a provider.
	key string
	// user is the last run to use it, and found is what it held before that.
	user  *run
	found snapshot
}

type history struct {
	system string
	tools  []model.Tool
	head   digest // of system and tools

	messages []model.Message // as they are sent
	slots    []messageSlot   // one for each message
	unsigned int
	size     journal.ContextSize
	chain    digest // of the first few messages
	chained  int

	// The journal that holds the messages, its last request, and one that holds the head.
	runID      string
	last, like int
	// compacted is the cut of a Compact step, if one has come since the last request.
	compacted int

	// log has every message as it first was, whatever cuts have done since. For a
	// conversation that was loaded, earlier reads those from before that.
	log     []entry
	earlier func() []entry

	// Of the last reply's calls that have no outcome: callBegan is true if the first
	// was cut short, and accepted if it gave the answer that its step returned.
	callBegan, accepted bool

	// The last prompt that a provider counted.
	countedBytes, countedTokens int
}

// An entry is a message, and what a model is not shown of it.
type entry struct {
	model.Message
	messageInfo
}

// messageInfo is what a message's role does not tell.
type messageInfo struct {
	author author
	// status says how the call went that a tool message answers.
	status string
}

// An author is what wrote a message that has the user's role.
type author int

const (
	fromUser author = iota
	fromNotice
	// fromListing is a summary made without a model, and fromSummary one by a model.
	fromListing
	fromSummary
)

func (a author) isSummary() bool { return a == fromListing || a == fromSummary }

// A messageSlot is what a conversation knows about one of its messages.
type messageSlot struct {
	messageInfo
	seq   int // the event that holds it, or 0 if none does yet
	index int // its place in the last request, or -1
	bytes int
}

// Messages returns what the next request would start with.
func (c *Conversation) Messages() []model.Message { return slices.Clone(c.messages) }

// enter gives the conversation to a step, until leave is called. A step that made
// no request leaves it as it was, since the journal has no trace of its prompt.
func (c *Conversation) enter(r *run) (leave func(asked bool), err error) {
	if !c.inUse.CompareAndSwap(false, true) {
		return nil, misconfigured("another step is using the conversation: give each parallel agent its own")
	}
	if r.resumes(c.user) { // it was made outside the workflow, whose steps now run again
		c.history = c.found.restore()
	}
	if c.runID != r.id { // this journal does not hold the messages yet
		c.runID, c.last, c.like = r.id, 0, 0
		c.compacted = 0
		for i := range c.slots {
			c.slots[i].seq, c.slots[i].index = 0, -1
		}
	}
	before := c.snapshot()
	if c.user != r {
		c.user, c.found = r, before
	}
	return func(asked bool) {
		if !asked {
			c.history = before.restore()
		}
		c.inUse.Store(false)
	}, nil
}

func (c *Conversation) setHead(system string, tools []model.Tool) {
	head := hashHead(system, tools)
	if head != c.head {
		c.system, c.tools, c.head, c.like = system, tools, head, 0
		c.size.System, c.size.Tools = len(system), 0
		for _, t := range tools {
			c.size.Tools += messageOverhead + len(t.Name) + len(t.Description) + len(t.Parameters)
		}
		c.unsign(len(c.messages))
	}
}

// prompt adds a user's message, after closing any open calls as those [journal.Rules] do.
func (c *Conversation) prompt(text string, rules int) {
	began := c.callBegan
	c.closeCalls(func(call model.Block) journal.ToolResult {
		says := "Not run: the step stopped before this call."
		switch {
		case isResult(call) && (c.accepted || rules == 0):
			return journal.ToolResult{Content: model.TextContent("Received.")}
		case isResult(call):
			says = notAccepted
		case began || rules == 0:
			says = outcomeUnknown
		}
		began = false
		return journal.ToolResult{IsError: true, Content: model.TextContent(says)}
	})
	c.add(entry{Message: model.Message{Role: model.RoleUser, Content: model.TextContent(text)}}, 0)
}

const notAccepted = "Not accepted."

// addNotice adds the notice that event seq holds.
func (c *Conversation) addNotice(notice model.Message, seq int) {
	c.closeCalls(func(model.Block) journal.ToolResult {
		return journal.ToolResult{IsError: true, Content: model.TextContent(notAccepted)}
	})
	c.add(entry{notice, messageInfo{author: fromNotice}}, seq)
}

// closeCalls gives an outcome to each call of the last reply that has none.
func (c *Conversation) closeCalls(outcomeOf func(call model.Block) journal.ToolResult) {
	answered := 0
	for _, m := range slices.Backward(c.messages) {
		if m.Role == model.RoleTool {
			answered++
			continue
		}
		calls := m.Content.Calls()
		for _, call := range calls[min(answered, len(calls)):] {
			outcome := outcomeOf(call)
			outcome.Tool = call.Name
			outcome.CallID = call.ID
			c.add(entry{Message: outcome.Message()}, 0)
		}
		return
	}
}

func (c *Conversation) addReply(reply modelReply) {
	// What a server counts for an image says nothing of the text, if it is over a token a byte.
	if u := reply.Usage; u != nil && u.Input > 0 && (u.Input <= c.bytes() || !c.hasImages()) {
		c.countedBytes, c.countedTokens = c.bytes(), reply.Usage.Input
	}
	c.callBegan = false
	c.accepted = false
	c.add(entry{Message: reply.Message()}, reply.seq)
}

func (c *Conversation) add(e entry, seq int) {
	c.log = append(c.log, e)
	c.put(e.Message, messageSlot{messageInfo: e.messageInfo, seq: seq, index: -1})
}

func (c *Conversation) put(m model.Message, n messageSlot) {
	n.bytes = messageOverhead + contentBytes(m.Content)
	c.messages, c.slots = append(c.messages, m), append(c.slots, n)
	switch {
	case n.author.isSummary():
		c.size.Summary += n.bytes
	case m.Role == model.RoleUser && n.author == fromUser:
		c.size.Prompts += n.bytes
	case m.Role == model.RoleAssistant:
		c.size.Replies += n.bytes
	default:
		c.size.Results += n.bytes
	}
}

// unsign has the first n messages sent as if another model had written them,
// and so without their reasoning. Providers refuse that once what came before
// it has changed.
func (c *Conversation) unsign(n int) {
	c.unsigned, c.chain, c.chained = n, digest{}, 0
	c.messages = slices.Clone(c.messages) // a snapshot may share them
	for i := range n {
		c.messages[i].Model = ""
	}
}

func (c *Conversation) request(name string, options model.Options) *model.Request {
	return &model.Request{Model: name, System: c.system, Tools: c.tools, Messages: slices.Clip(c.messages), Options: options}
}

// context returns the prompt as the journal stores it.
func (c *Conversation) context() journal.Context {
	stored := journal.Context{Like: c.like, Unsigned: c.unsigned}
	if c.like == 0 {
		stored.System, stored.Tools = c.system, c.tools
	}
	for i, n := range c.slots {
		switch last := len(stored.Messages) - 1; {
		case n.index > 0 && last >= 0 && stored.Messages[last].To == n.index:
			stored.Messages[last].To++
		case n.index >= 0:
			stored.Messages = append(stored.Messages, journal.Entry{Seq: c.last, From: n.index, To: n.index + 1})
		case n.seq > 0:
			stored.Messages = append(stored.Messages, journal.Entry{Seq: n.seq})
		default:
			stored.Messages = append(stored.Messages, journal.Entry{Message: &c.messages[i]})
		}
	}
	return stored
}

// sent notes that the request with the given seq holds the whole conversation.
func (c *Conversation) sent(seq int) {
	c.last, c.like = seq, cmp.Or(c.like, seq)
	c.compacted = 0
	for i := range c.slots {
		c.slots[i].seq, c.slots[i].index = cmp.Or(c.slots[i].seq, seq), i
	}
}
