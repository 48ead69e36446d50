package service

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

var seeds = flag.Int("seeds", 2*len(services), "how many seeded conversations to run")

const turnsPerSeed = 10

// The fakes fail the test if they refuse a request.
func TestSeededConversations(t *testing.T) {
	events := map[journal.Type]int{}
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := newChat(t, seed)
			c.options.OnEvent = func(e journal.Event) { events[e.Type]++ }
			for range turnsPerSeed {
				if c.takeTurn(t); t.Failed() {
					return
				}
			}
			c.wantAnswers(t)
		})
	}
	t.Log("the conversations had these events:", events)
}

// A seededChat is a conversation in which the user, the model and the tools act at random.
type seededChat struct {
	options      astralis.Options
	conversation *astralis.Conversation
	tools        *tool.Set
	// model is the one in use. In half of the chats it changes.
	model   string
	changes bool

	mu        sync.Mutex // for the rest, which the fakes use too
	random    *rand.Rand
	interrupt context.CancelFunc
	// calm has the model answer at once.
	calm bool
}

func newChat(t *testing.T, seed int) *seededChat {
	c := &seededChat{
		conversation: new(astralis.Conversation),
		random:       rand.New(rand.NewPCG(uint64(seed), 17)),
		model:        services[seed%len(services)].name(),
		changes:      seed/len(services)%2 == 1,
	}
	models := router{}
	for _, s := range services {
		models[s.name()] = s.serve(t, c.answer)
	}
	c.options = astralis.Options{Provider: models, RunsDir: t.TempDir()}
	c.tools = newSet(t, tool.Tool{Name: "work", Parameters: []byte(`{"type":"object","properties":{"$top":{"type":"array"}}}`), Run: c.work})
	return c
}

// A router has an adapter for each model's name.
type router map[string]model.Provider

func (r router) Describe(ctx context.Context, name string) (model.Info, error) {
	return r[name].Describe(ctx, name)
}

func (r router) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	return r[req.Model].Generate(ctx, req, stream)
}

func (router) Secrets() []string { return nil }

func pick[T any](c *seededChat, choices ...T) T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return choices[c.random.IntN(len(choices))]
}

// oneIn is true once in n times.
func (c *seededChat) oneIn(n int) bool { return pick(c, append(make([]bool, n-1), true)...) }

func (c *seededChat) words() string {
	return pick(c, "Some words.", "Other words.", "", " \n", "\xff\xed\xa0\xbd\x00", strings.Repeat("Many words. ", 300))
}

func (c *seededChat) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.interrupt()
}

// takeTurn has the user ask for something, in a run of its own, which may fail.
func (c *seededChat) takeTurn(t *testing.T) {
	if c.changes && c.oneIn(2) {
		c.model = pick(c, services...).name()
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c.mu.Lock()
	c.interrupt = cancel
	c.mu.Unlock()

	ask := astralis.Ask{
		Model:     c.model,
		Prompt:    c.words() + "Go on.",
		System:    pick(c, "The rules.", "The rules.", "The rules.", "New rules.", " "),
		Reasoning: pick(c, "", model.ReasoningLow),
		Repairs:   pick(c, 0, 3, 3),
	}
	loop := astralis.Loop{
		Conversation: c.conversation,
		Tools:        pick(c, c.tools, c.tools, c.tools, c.tools, nil),
		MaxTurns:     pick(c, 2, 8, 8),
		MaxRepeats:   pick(c, 0, 2),
		OnToolError:  pick(c, astralis.FailOnError, astralis.ReportRefusals, astralis.ReportRefusals),
		Inbox:        c.inbox,
		Context: astralis.ContextLimits{
			Bytes:  pick(c, 0, 0, 24_000, 60_000),
			Policy: pick(c, astralis.KeepFileReferences, astralis.KeepRecent, astralis.Summarize),
		},
	}
	c.options.RunID = journal.NewID()
	_, err := inRun(ctx, c.options, func(ctx context.Context) (_ bool, err error) {
		switch {
		case c.oneIn(10):
			return astralis.Compact(ctx, "compact", astralis.Compaction{Conversation: c.conversation, Model: c.model})
		case c.oneIn(5):
			_, err = astralis.Agent[verdict](ctx, "typed", ask, loop)
		default:
			loop.WrapUp = c.oneIn(2)
			_, err = astralis.Agent[string](ctx, "chat", ask, loop)
		}
		return false, err
	})
	if _, panicked := errors.AsType[*astralis.PanicError](err); panicked {
		t.Error(err)
	}
	t.Logf("%s: %v", c.model, err)
	if c.oneIn(4) {
		c.reload(t)
	}
}

// reload goes on from what the last turn's journal holds, as a later process would.
func (c *seededChat) reload(t *testing.T) {
	run, err := journal.Load(journal.PathOf(c.options.RunsDir, c.options.RunID))
	if err != nil {
		t.Fatal(err)
	}
	if c.conversation, err = astralis.LoadConversation(run, "1"); err != nil {
		t.Fatal(err)
	}
}

type verdict struct {
	Good bool `json:"is good"`
}

func (c *seededChat) inbox() []astralis.Incoming {
	return slices.Repeat([]astralis.Incoming{{Text: "The build has ended."}}, pick(c, 0, 0, 0, 0, 1, 2))
}

// wantAnswers checks that every model can go on from whatever has happened.
func (c *seededChat) wantAnswers(t *testing.T) {
	c.mu.Lock()
	c.calm = true
	c.mu.Unlock()
	c.options.RunID = ""
	_, err := inRun(t.Context(), c.options, func(ctx context.Context) (bool, error) {
		for _, s := range services {
			loop := astralis.Loop{Conversation: c.conversation.Clone(), Tools: c.tools, MaxTurns: 1}
			if _, err := astralis.Agent[string](ctx, s.name(), astralis.Ask{Model: s.name(), System: "The rules.", Prompt: "Well?"}, loop); err != nil {
				return false, err
			}
		}
		return true, nil
	})
	if err != nil {
		t.Error(err)
	}
}

// answer plays the model.
func (c *seededChat) answer(r *request) (reply, int) {
	c.mu.Lock()
	calm := c.calm
	c.mu.Unlock()
	if calm {
		return justSaying("All is well.")(r)
	}
	var said reply
	add := func(b model.Block) { said.content = append(said.content, b) }
	if !c.oneIn(4) {
		add(model.Block{Type: model.Thinking, Text: pick(c, "A thought.", "")})
	}
	if c.oneIn(2) {
		add(model.Block{Type: model.Text, Text: c.words()})
	}
	for range pick(c, 0, 1, 1, 1, 2, 4) {
		add(c.call(r))
	}
	if c.oneIn(6) {
		add(model.Block{Type: pick(c, model.Text, model.Thinking), Text: c.words()})
	}
	if c.oneIn(8) {
		said.ending = pick(c, cutOff, cutOff, declined)
	}
	status := http.StatusOK
	if c.oneIn(15) {
		status = pick(c, http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusRequestEntityTooLarge)
	}
	if c.oneIn(30) {
		c.stop()
	}
	return said, status
}

func (c *seededChat) call(r *request) model.Block {
	b := model.Block{Type: model.ToolCall, Name: "work", Arguments: pick(c, `{}`, `{"top":[1]}`)}
	b.ID = pick(c, fmt.Sprint("call_", len(r.turns)), "0", "", "functions.work:0", strings.Repeat("long|", 30))
	switch {
	case c.oneIn(8):
		b.Name = pick(c, "functions.work", "multi_tool_use.parallel", `work path="a b"`, strings.Repeat("x", 300), "")
	case c.oneIn(8):
		b.Arguments = pick(c, `{"top":`, ``, `[]`, `null`, `{"a":1,"a":2}`, `{"a":"\ud83d"}`, `"{}"`)
	case len(r.tools) > 1 && c.oneIn(3):
		b.Name = r.tools[1].name
		b.Arguments = pick(c, `{"is_good":true}`, `{"is_good":"perhaps"}`)
	}
	return b
}

var images = []tool.Image{
	{MediaType: "image/png", Data: blankPNG(16, 16)},
	{MediaType: "image/jpeg", Data: blankPNG(16, 16)},
	{MediaType: "image/png", Data: blankPNG(8001, 1)},
	{MediaType: "image/png", Data: blankPNG(16, 16)[:50]},
	{MediaType: "image/png"},
	{MediaType: "image/svg+xml", Data: []byte("<svg/>")},
	{MediaType: "image/gif", Data: blankGIF(1)},
	{MediaType: "image/gif", Data: blankGIF(2)},
}

// work plays the tool.
func (c *seededChat) work(ctx context.Context, _ tool.Call) (result tool.Result, err error) {
	result.Text = c.words()
	for range pick(c, 0, 0, 0, 1, 1, 6) {
		result.Images = append(result.Images, pick(c, images...))
	}
	switch {
	case c.oneIn(20):
		c.stop()
		<-ctx.Done()
		err = ctx.Err()
	case c.oneIn(6):
		err = errors.New(c.words())
	}
	return result, err
}
