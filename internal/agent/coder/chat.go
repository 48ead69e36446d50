package coder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A Chat is a conversation, and its journal. It is not safe for concurrent use.
// Its journal is locked from its first event until it is closed.
type Chat struct {
	*History
	// MaxModelCalls caps the model calls for one prompt. The default is [DefaultModelCalls].
	MaxModelCalls int
	// Steering, if set, brings what the user says during a turn.
	Steering *astralis.Steering

	planning atomic.Bool
	outbox   outbox

	coder *Coder
	// journal is nil until there is something to write, when create makes it.
	journal *journal.Writer
	create  func(context.Context) (*journal.Writer, error)

	// gitState asks git only once, so that the system prompt stays the same.
	gitState func() *changes.GitState

	// newest is the step of the last turn that began since the chat was opened, if one has.
	// The agent's world and jobs are then this chat's.
	newest string

	// takenOver is the task that the chat has just taken over, or else an empty run.
	takenOver *journal.Run

	// These follow head, and are nil until needed.
	conversation *astralis.Conversation
	shown        *shown
}

// NewChat starts a conversation. It leaves no trace until its first prompt, when it
// calls create for its journal.
func (c *Coder) NewChat(create func(context.Context) (*journal.Writer, error)) *Chat {
	return &Chat{History: &History{run: new(journal.Run)}, coder: c, create: create, takenOver: new(journal.Run), gitState: sync.OnceValue(c.askGit)}
}

// ContinueChat continues the conversation in an open journal, which holds run.
// Closing the chat closes that.
func (c *Coder) ContinueChat(w *journal.Writer, run *journal.Run) *Chat {
	c.noteReplies(run.Events...)
	chat := &Chat{History: HistoryOf(run, run.Events), coder: c, journal: w, takenOver: new(journal.Run), gitState: sync.OnceValue(c.askGit)}
	chat.followPlanning(nil)
	return chat
}

// Close ends the conversation's jobs, and releases the journal.
func (c *Chat) Close() error {
	if c.journal == nil {
		return nil
	}
	return errors.Join(c.leaveWorld(context.Background()), c.journal.Close())
}

// leaveWorld ends the conversation's jobs and its world, and journals what the jobs wrote last.
func (c *Chat) leaveWorld(ctx context.Context) error {
	if c.newest == "" {
		return nil
	}
	c.newest = ""
	defer c.coder.renewWorld()
	c.coder.jobs.Close()
	return c.record(ctx, c.coder.jobs.hold.drop())
}

// Path returns the path of the journal, or nothing before the first prompt.
func (c *Chat) Path() string {
	if c.journal == nil {
		return ""
	}
	return c.journal.Path()
}

// Send takes one turn, for a prompt and any files that come with it. Canceling ctx
// interrupts it, and the chat goes on from there.
func (c *Chat) Send(ctx context.Context, prompt string, opts astralis.Options, files ...model.File) (Result, error) {
	if c.coder.callsReadOnly(prompt) {
		release := c.coder.holdReadOnly()
		defer release()
	}
	opts = c.coder.prepare(opts)
	brief := c.coder.brief(ctx, prompt, inChat, c.gitState(), opts)
	if err := c.coder.attach(ctx, &brief, prompt, files, true, &opts); err != nil {
		return Result{}, err
	}
	if err := c.coder.addCheck(ctx, &brief, c.asked()+"\n"+Typed(prompt), opts); err != nil {
		return Result{}, err
	}
	if err := c.carryTouched(ctx, brief.Check); err != nil {
		return Result{}, err
	}
	brief.Task = c.sinceLastReply(ctx, opts) + brief.Task
	opening := Prompt{Text: c.coder.secrets.Set().Text(prompt)}
	if brief.Check != nil {
		opening.Check = brief.Check.Command
	}
	if brief.Task != opening.Text {
		opening.Sent = brief.Task
	}
	return takeTurn(ctx, c, opening, opts, func(ctx context.Context) (json.RawMessage, error) {
		c.coder.addServers(ctx, &brief, opts, c.conversation)
		if c.Planning() {
			var end func()
			ctx, end = c.beginPlanning(ctx, &brief)
			defer end()
		}
		loop := astralis.Loop{MaxTurns: cmp.Or(c.MaxModelCalls, DefaultModelCalls), Conversation: c.conversation, Steering: c.Steering}
		reply, err := c.coder.work(ctx, turnStep, brief, loop, baseline{}, c.shown, c.keepJobs)
		if failsCheck(err) { // the turn is whole, and its report has said so
			err = nil
		}
		return reply, err
	})
}

// keepJobs lets jobs run on after a turn.
func (c *Chat) keepJobs(ctx context.Context, recorder *changeRecorder) error {
	return recorder.followJobs(ctx, c.newest)
}

// Compact has the model summarise the conversation, dwelling on focus if that is
// not empty, and reports whether there was anything to leave out. It is a turn
// like any other, so it can be undone.
func (c *Chat) Compact(ctx context.Context, focus string, opts astralis.Options) (bool, error) {
	if c.head == nil && c.earlier == nil {
		return false, nil
	}
	opts = c.coder.prepare(opts)
	focus = c.coder.secrets.Set().Text(focus)
	result, err := takeTurn(ctx, c, Prompt{Text: strings.TrimSpace("/compact " + focus)}, opts, func(ctx context.Context) (bool, error) {
		return astralis.Compact(ctx, compactStep, astralis.Compaction{Conversation: c.conversation, Focus: focus, Context: c.coder.opts.Context})
	})
	return result.Output, err
}

// takeTurn runs body, whose one step continues the conversation, for what the user typed.
func takeTurn[T any](ctx context.Context, c *Chat, opening Prompt, opts astralis.Options, body func(context.Context) (T, error)) (result astralis.Result[T], err error) {
	if c.conversation == nil {
		if c.conversation, err = c.conversationAfter(c.head); err != nil {
			return result, err
		}
		c.shown = shownIn(c.takenOver)
		for _, turn := range c.Thread() {
			c.shown.noteStep(turn.Step)
		}
	}
	if c.newest == "" {
		c.coder.reopen(slices.Concat(c.takenOver.Events, c.run.Events))
		c.coder.network.recall(c.run)
	}
	opts.Observe(c.shown.note)
	c.coder.git.follow(c.run, &opts)
	opening.After = c.head.ID()
	opening.Plan = c.Planning()
	if len(c.turns) == 0 {
		opening.Earlier = c.earlier
	}
	opts.Title = Title(opening.Text)
	var first sync.Once // that is the turn's own step, and any other is nested in it
	opts.Hooks = append(slices.Clip(opts.Hooks), astralis.Hook{BeforeStep: func(ctx context.Context, step astralis.StepInfo) (err error) {
		first.Do(func() {
			c.newest = step.ID
			err = astralis.Record(ctx, opening)
			c.recordUnsent(ctx)
		})
		return err
	}})
	result, err = Extend(ctx, c, opts, body)
	if err != nil {
		c.conversation = nil // the next turn goes on from what the journal holds of this one, as a replay will
	}
	return result, err
}

// Extend adds to a chat's journal whatever steps body takes, and follows any move
// that body records.
func Extend[T any](ctx context.Context, c *Chat, opts astralis.Options, body func(context.Context) (T, error)) (result astralis.Result[T], err error) {
	if c.journal != nil {
		opts.Past = c.run
	} else if c.journal, err = c.create(ctx); err != nil {
		return result, err
	}
	opts.Journal = c.journal
	opts.Cwd = c.coder.workspace
	var events []*journal.Event
	opts.Observe(func(e journal.Event) { events = append(events, &e) })
	result, err = chatWorkflow(body).Run(ctx, struct{}{}, opts)
	for _, e := range events {
		if addErr := c.run.Add(e); addErr != nil && err == nil {
			err = addErr
		}
		from := c.head
		c.follow(e)
		if e.Type == TypeChatMoved {
			c.conversation = nil
			c.followPlanning(from)
		}
	}
	return result, err
}

// chatWorkflow returns the workflow of one addition to a chat's journal.
func chatWorkflow[T any](body func(context.Context) (T, error)) *astralis.Workflow[struct{}, T] {
	return astralis.Define(ChatWorkflow, func(ctx context.Context, _ struct{}) (T, error) { return body(ctx) })
}

// MoveTo has the next prompt follow the given turn, or begin afresh if that is
// nil. No file changes.
func (c *Chat) MoveTo(ctx context.Context, turn *Turn) error {
	_, err := Extend(ctx, c, astralis.Options{}, func(ctx context.Context) (done struct{}, _ error) {
		return done, astralis.Record(ctx, ChatMoved{To: turn.ID()})
	})
	return err
}

// CopyTo writes to a new journal a fork of the chat, that ends with the given turn. The
// chat's jobs end first, so that the copy has all that they wrote.
func (c *Chat) CopyTo(ctx context.Context, w *journal.Writer, turn *Turn) error {
	if err := c.leaveWorld(ctx); err != nil {
		return err
	}
	last, _ := strconv.Atoi(turn.Step.ID) // turns are at the top of the tree
	original := *c.run
	original.Start.Title = forkTitle(turn)
	return original.ForkTo(w, strconv.Itoa(last+1))
}
