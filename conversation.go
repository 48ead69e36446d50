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
//
// A *Conversation can be saved as JSON, and so can be part of an input, a result or a
// value in memory. [NewConversation] starts one from example turns.
type Conversation struct {
	inUse atomic.Bool
	history
	// key is the id of the first step that sent it, and names it to a provider.
	key string
	// lastRun is the last run to use it, and beforeRun what it held before that.
	lastRun   *run
	beforeRun *snapshot
}

// A history is the content of a conversation, which a snapshot can keep.
type history struct {
	system string
	tools  []model.Tool
	head   digest // of system and tools

	messages []model.Message // as they are sent
	slots    []messageSlot   // one for each message
	unsigned int             // how many leading messages are sent without their reasoning
	size     journal.ContextSize
	chain    digest // the hash of the leading messages
	chained  int    // how many those are

	runID string // of the journal that holds the messages
	// last is the seq of its last request in that journal, and like that of one that holds
	// the system prompt and tools.
	last, like int
	// since is the seq of what has come since the last request, if anything, that the conversation
	// can be loaded from: the cut of a Compact step, or another request whose reply was kept.
	since int

	pins pinBoard

	// log has every message as it first was, whatever cuts have done since. For a
	// conversation that was loaded, earlier reads those from before that.
	log     []entry
	earlier func() []entry

	// Of the last reply's calls that have no outcome: callBegan is true if the first
	// was cut short, and accepted if it gave the answer that its step returned.
	callBegan, accepted bool

	// The size of the last request whose tokens a provider counted.
	countedBytes, countedTokens int
	// counted is that request, if its server may cut a prompt.
	counted countedPrompt
}

// An entry is a message, and what a model is not shown of it.
type entry struct {
	model.Message
	messageInfo
}

// A messageInfo is what a message's role does not tell.
type messageInfo struct {
	author author
	// listsTools is true for a notice of the tools that can be loaded.
	listsTools bool
	// steers is true for what the user said while the agent worked.
	steers bool
	// For a tool's message, status says in a few words how the call went, and wentWell
	// is true if it neither failed nor was a command that exited with another status than 0.
	status   string
	wentWell bool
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

// forgetEvent has the next request store the message in full.
func (m *messageSlot) forgetEvent() {
	m.seq = 0
	m.index = -1
}

// Messages returns what the next request would start with.
func (c *Conversation) Messages() []model.Message { return slices.Clone(c.messages) }

// Tools returns those of the last request. A step that offers the same, after the same
// system prompt, keeps a provider's cache of the conversation valid.
func (c *Conversation) Tools() []model.Tool { return slices.Clone(c.tools) }

// enter gives the conversation to a step, until leave is called. A step that made
// no request leaves it as it was, since the journal has no trace of its prompt.
func (c *Conversation) enter(r *run) (leave func(asked bool), err error) {
	if !c.inUse.CompareAndSwap(false, true) {
		return nil, misconfigured("another step is using the conversation: give each parallel agent its own")
	}
	if r.resumes(c.lastRun) { // it was made outside the workflow, whose steps now run again
		c.history = c.beforeRun.restore()
	}
	if c.runID != r.id { // this journal does not hold the messages yet
		c.runID = r.id
		c.last = 0
		c.like = 0
		c.since = 0
		for i := range c.slots {
			c.slots[i].forgetEvent()
		}
	}
	before := c.snapshot()
	if c.lastRun != r {
		c.lastRun = r
		c.beforeRun = &before
	}
	return func(asked bool) {
		if !asked {
			c.history = before.restore()
		}
		c.inUse.Store(false)
	}, nil
}

// setHead sets the system prompt and the tools, which come before all the messages.
func (c *Conversation) setHead(system string, tools []model.Tool) {
	head := hashHead(system, tools)
	if head == c.head {
		return
	}
	c.system = system
	c.tools = tools
	c.head = head
	c.like = 0
	c.size.System = len(system)
	c.size.Tools = 0
	for _, t := range tools {
		c.size.Tools += messageOverhead + len(t.Name) + len(t.Description) + len(t.Parameters)
	}
	c.unsign(len(c.messages))
}

// prompt adds a user's message, which has the files before the text. It first closes
// the last reply's calls that have no outcome, in the way that the given rules do.
func (c *Conversation) prompt(text string, rules int, files ...model.Block) {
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
	content := slices.Concat(files, model.TextContent(text))
	c.add(entry{Message: model.Message{Role: model.RoleUser, Content: content}}, 0)
}

const notAccepted = "Not accepted."

// addNotice adds the notice that event seq holds.
func (c *Conversation) addNotice(notice journal.AgentNotice, seq int) {
	c.closeCalls(func(model.Block) journal.ToolResult {
		return journal.ToolResult{IsError: true, Content: model.TextContent(notAccepted)}
	})
	c.add(entry{notice.Message(), infoOfNotice(notice)}, seq)
	if notice.Reason == journal.NoticePins {
		c.pins.due = false
	}
}

func infoOfNotice(notice journal.AgentNotice) messageInfo {
	if notice.Reason == journal.NoticeSteering {
		return messageInfo{author: fromUser, steers: true}
	}
	return messageInfo{author: fromNotice, listsTools: notice.Reason == journal.NoticeTools}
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

// addReply adds a model's reply, and learns from its usage how many tokens the request had.
func (c *Conversation) addReply(reply modelReply) {
	// A count of over a token a byte is due to a file, and says nothing of the text.
	if u := reply.Usage; u != nil && u.Input > 0 && (u.Input <= c.bytes() || !c.hasFiles()) {
		c.countedBytes = c.bytes()
		c.countedTokens = u.Input
	}
	c.callBegan = false
	c.accepted = false
	c.add(entry{Message: reply.Message()}, reply.seq)
}

// add adds a new message, which event seq holds unless that is 0.
func (c *Conversation) add(e entry, seq int) {
	c.log = append(c.log, e)
	c.put(e.Message, messageSlot{messageInfo: e.messageInfo, seq: seq, index: -1})
}

// put appends a message to those that are sent, and counts its size. It is not logged.
func (c *Conversation) put(m model.Message, n messageSlot) {
	n.bytes = messageOverhead + contentBytes(m.Content)
	c.messages = append(c.messages, m)
	c.slots = append(c.slots, n)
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
	c.unsigned = n
	c.chain = digest{}
	c.chained = 0
	c.messages = slices.Clone(c.messages) // a snapshot may share them
	for i := range n {
		c.messages[i].Model = ""
	}
}

// context returns the prompt as the journal stores it: with a reference for each message
// that an earlier event holds.
func (c *Conversation) context() journal.Context {
	stored := journal.Context{Like: c.like, Unsigned: c.unsigned}
	if c.like == 0 {
		stored.System = c.system
		stored.Tools = c.tools
	}
	for i, n := range c.slots {
		last := len(stored.Messages) - 1
		switch {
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
	c.last = seq
	c.like = cmp.Or(c.like, seq)
	c.since = 0
	for i := range c.slots {
		c.slots[i].seq = cmp.Or(c.slots[i].seq, seq)
		c.slots[i].index = i
	}
}

// Clone returns a conversation that goes on from the same messages, and leaves c as
// it is. No step may be using c.
func (c *Conversation) Clone() *Conversation { return &Conversation{history: c.snapshot().restore()} }

// A snapshot is a history as it once was. Each step takes one, so it shares what it
// can with the conversation: to copy that would make a long chat quadratic.
type snapshot struct {
	history
	// unsent are copies of the last slots, which the next request changes in place.
	unsent []messageSlot
}

func (h *history) snapshot() snapshot {
	sent := 0
	for sent < len(h.slots) && h.slots[sent].index == sent && h.slots[sent].seq != 0 {
		sent++
	}
	return snapshot{history: *h, unsent: slices.Clone(h.slots[sent:])}
}

// restore returns the history, which can be added to without changing any other.
func (s snapshot) restore() history {
	h := s.history
	h.messages = slices.Clone(h.messages)
	h.slots = slices.Concat(h.slots[:len(h.slots)-len(s.unsent)], s.unsent)
	h.log = slices.Clip(h.log)
	return h
}
