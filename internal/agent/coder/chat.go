package coder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
)

// A Chat is a conversation, and its journal. It is not safe for concurrent use.
// Its journal is locked from its first event until it is closed.
type Chat struct {
	History
	// MaxTurns caps the model calls for one prompt. The default is [DefaultModelCalls].
	MaxTurns int

	coder   *Coder
	id      string          // empty until it is needed
	journal *journal.Writer // nil until there is something to write

	git      *changes.GitState // as the model is told of it
	askedGit bool

	// These follow head, and are nil until needed.
	conversation *astralis.Conversation
	shown        *shown
}

// NewChat starts a conversation. It leaves no trace until its first prompt.
func (c *Coder) NewChat() *Chat { return &Chat{coder: c, History: History{run: new(journal.Run)}} }

// NewChatAs is NewChat, for a conversation whose id was given out before it had a prompt.
func (c *Coder) NewChatAs(id string) *Chat {
	chat := c.NewChat()
	chat.id = id
	return chat
}

// OpenChat continues the conversation whose journal is at path. If another
// process has it open, the error is [journal.ErrLocked].
func (c *Coder) OpenChat(path string) (*Chat, error) {
	w, run, err := journal.Open(path)
	if err != nil {
		return nil, err
	}
	if run.Start.Workflow != ChatWorkflow {
		return nil, errors.Join(errors.New(path+" is not the journal of a chat"), w.Close())
	}
	c.noteReplies(run.Events...)
	return &Chat{History: historyOf(run), coder: c, id: run.ID, journal: w}, nil
}

// Chats lists the workspace's conversations, the one last used first.
func (c *Coder) Chats() []journal.Summary { return ListChats(c.opts.Shelf, false) }

// ListChats lists the conversations of the shelf's folder, or else of every folder.
func ListChats(shelf runs.Shelf, everywhere bool) []journal.Summary {
	list, _ := shelf.List(everywhere) // one that can't be read can't be continued
	list = slices.DeleteFunc(list, func(s journal.Summary) bool {
		return s.Workflow != ChatWorkflow || !everywhere && !realpath.Same(s.Cwd, shelf.Dir) || !runs.IsOwn(s.Path, "")
	})
	slices.SortStableFunc(list, func(a, b journal.Summary) int { return b.Updated.Compare(a.Updated) })
	return list
}

// Close releases the journal.
func (c *Chat) Close() error {
	if c.journal == nil {
		return nil
	}
	return c.journal.Close()
}

// ID returns that of the chat's run. Asking before the first prompt settles it.
func (c *Chat) ID() string {
	if c.id == "" {
		c.id = journal.NewID()
	}
	return c.id
}

// Path returns that of the journal, or nothing before the first prompt.
func (c *Chat) Path() string {
	if c.journal == nil {
		return ""
	}
	return c.journal.Path()
}

// Send takes one turn. Canceling ctx interrupts it, and the chat goes on from there.
func (c *Chat) Send(ctx context.Context, prompt string, opts astralis.Options) (Result, error) {
	if !c.askedGit { // only once, so that the system prompt stays the same
		c.git = c.coder.gitState()
		c.askedGit = true
	}
	opts = c.coder.prepare(opts)
	brief := c.coder.brief(prompt, inChat, c.git)
	return takeTurn(ctx, c, brief.Task, opts, func(ctx context.Context) (json.RawMessage, error) {
		loop := astralis.Loop{MaxTurns: cmp.Or(c.MaxTurns, DefaultModelCalls), Conversation: c.conversation}
		return c.coder.work(ctx, turnStep, brief, loop, baseline{}, c.shown)
	})
}

// Compact has the model summarise the conversation, dwelling on focus if that is
// not empty, and reports whether there was anything to leave out. It is a turn
// like any other, so it can be undone.
func (c *Chat) Compact(ctx context.Context, focus string, opts astralis.Options) (bool, error) {
	if c.head == nil {
		return false, nil
	}
	opts = c.coder.prepare(opts)
	focus = c.coder.secrets.Set().Text(focus)
	result, err := takeTurn(ctx, c, strings.TrimSpace("/compact "+focus), opts, func(ctx context.Context) (bool, error) {
		return astralis.Compact(ctx, compactStep, astralis.Compaction{Conversation: c.conversation, Focus: focus, Context: c.coder.opts.Context})
	})
	return result.Output, err
}

// takeTurn runs body, whose one step continues the conversation, for what the user typed.
func takeTurn[T any](ctx context.Context, c *Chat, typed string, opts astralis.Options, body func(context.Context) (T, error)) (result astralis.Result[T], err error) {
	if c.conversation == nil {
		if c.conversation, err = c.conversationAfter(c.head); err != nil {
			return result, err
		}
		c.shown = new(shown)
		for _, turn := range c.Thread() {
			c.shown.noteStep(turn.Step)
		}
	}
	opts.Observe(c.shown.note)
	opening := Prompt{Text: typed, After: c.head.id()}
	opts.Title = title(typed)
	opts.Hooks = append(slices.Clip(opts.Hooks), astralis.Hook{BeforeStep: func(ctx context.Context, step astralis.StepInfo) error {
		if strings.Contains(step.ID, ".") {
			return nil
		}
		return astralis.Record(ctx, opening)
	}})
	result, err = extend(ctx, c, opts, body)
	if err != nil {
		c.conversation = nil // the next turn goes on from what the journal holds of this one, as a replay will
	}
	return result, err
}

// extend adds to the chat's journal whatever steps body takes.
func extend[T any](ctx context.Context, c *Chat, opts astralis.Options, body func(context.Context) (T, error)) (_ astralis.Result[T], err error) {
	if c.journal != nil {
		opts.Past = c.run
	} else if c.journal, err = journal.Create(c.coder.givenRunsDir, c.ID()); err != nil {
		return astralis.Result[T]{}, err
	} else {
		runs.MarkOwn(c.journal.Path(), "")
	}
	var events []journal.Event
	onEvent := opts.OnEvent
	opts.Journal, opts.Cwd, opts.OnEvent = c.journal, c.coder.workspace, func(e journal.Event) {
		if events = append(events, e); onEvent != nil {
			onEvent(e)
		}
	}
	result, err := astralis.Define(ChatWorkflow, func(ctx context.Context, _ struct{}) (T, error) { return body(ctx) }).Run(ctx, struct{}{}, opts)
	for i := range events {
		err = cmp.Or(err, c.run.Add(&events[i]))
		if c.follow(&events[i]); events[i].Type == TypeChatMoved {
			c.conversation = nil
		}
	}
	return result, err
}

// MoveTo has the next prompt follow the given turn, or begin afresh if that is
// nil. No file changes.
func (c *Chat) MoveTo(ctx context.Context, turn *Turn) error {
	_, err := extend(ctx, c, astralis.Options{}, func(ctx context.Context) (done struct{}, _ error) {
		return done, astralis.Record(ctx, ChatMoved{To: turn.id()})
	})
	return err
}

// Fork returns a copy of the chat, in a journal of its own, that goes on from
// the given turn, or from nothing if that is nil.
func (c *Chat) Fork(ctx context.Context, turn *Turn) (*Chat, error) {
	if turn == nil {
		return c.coder.NewChat(), nil
	}
	w, err := journal.Create(c.coder.givenRunsDir, runs.NewOwn(c.coder.givenRunsDir, ""))
	if err != nil {
		return nil, err
	}
	last, _ := strconv.Atoi(turn.Step.ID) // turns are at the top of the tree
	original := *c.run
	original.Start.Title = forkTitle(turn)
	if err := errors.Join(original.ForkTo(w, strconv.Itoa(last+1)), w.Close()); err != nil {
		return nil, err
	}
	fork, err := c.coder.OpenChat(w.Path())
	if err != nil {
		return nil, err
	}
	if err := fork.MoveTo(ctx, fork.turn(turn.Step.ID)); err != nil {
		return nil, errors.Join(err, fork.Close())
	}
	fork.MaxTurns = c.MaxTurns
	return fork, nil
}
