package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/journal"
)

const (
	// replayedTurns is how much of a conversation is shown when it is opened.
	replayedTurns = 3
	// maxCountedBytes is how much of the newest journals a list reads, for their titles, turns and content.
	maxCountedBytes = 16 << 20
)

// restore opens the conversation that the chat begins in, and queues its first message, if it has one.
func (a *app) restore(ctx context.Context) {
	a.chat = a.Session.NewChat(a.agent, "")
	a.ui.SearchAlso(a.earlierMessages)
	var earlier []journal.Summary
	if a.Continue {
		earlier = a.Session.ChatsAndTasks(ctx)
	} else if a.First == "" {
		earlier = a.Session.Chats(ctx, false)
	}
	switch {
	case len(earlier) > 0 && earlier[0].Workflow == coder.TaskWorkflow:
		a.report(a.takeOver(earlier[0].Path))
	case len(earlier) > 0:
		a.reopen(earlier[0].Path)
	case a.Continue:
		a.ui.Note("There is no task or conversation here to continue, so this is a new one.")
	}
	if a.First != "" {
		a.ui.Submit(a.First)
	}
}

// takeOver starts a conversation that goes on from the task at path, and shows that task.
func (a *app) takeOver(path string) error {
	chat, task, err := a.Session.TakeOver(a.agent, path)
	if err != nil {
		return err
	}
	a.switchTo(chat)
	a.ui.Show(func(t *transcript.Transcript) {
		t.Note(fmt.Sprintf("Taking over task %s, in a new conversation. Its own changes are taken back with `astralis undo %[1]s`.", task.ID))
		for _, step := range task.Root.Children {
			t.Replay(coder.Typed(coder.TaskIn(task)), step)
		}
	})
	a.showUsage()
	return nil
}

// reopen continues the last conversation, which is at path, if it can.
func (a *app) reopen(path string) {
	switch chat, err := a.Session.OpenChat(a.agent, path); {
	case errors.Is(err, journal.ErrLocked):
		a.ui.Note("The last conversation is open in another terminal, so this is a new one.")
	case err != nil:
		a.ui.Warn(fmt.Errorf("the last conversation can't be continued, so this is a new one: %w", err))
	default:
		a.chat = chat
		a.show("Continuing")
		a.ui.Note("/new starts a new conversation.")
	}
}

// switchTo leaves the conversation for another.
func (a *app) switchTo(chat *coder.Chat) {
	a.noteStopped(a.agent.Jobs())
	a.report(a.chat.Close())
	a.chat = chat
	a.mods.Conversation()
}

// show prints the end of the conversation.
func (a *app) show(verb string) {
	run, thread := a.chat.Run(), a.chat.Thread()
	for _, turn := range thread {
		for _, message := range turn.Messages() {
			a.ui.Remember(message)
		}
	}
	a.ui.Show(func(t *transcript.Transcript) {
		if len(run.Torn) > 0 {
			t.Warning(fmt.Sprintf("The journal's last line was cut short. It is kept in %s.torn.", a.chat.Path()))
		}
		shown := thread[max(0, len(thread)-replayedTurns):]
		news := fmt.Sprintf("%s “%s”, %s", verb, a.chat.Title(), transcript.Count(len(thread), "turn"))
		if len(shown) < len(thread) {
			news += fmt.Sprintf("; these are the last %d", len(shown))
		}
		t.Note(news + ".")
		for _, turn := range shown {
			t.Replay(turn.Prompt, turn.Step)
		}
	})
	a.showUsage()
}

// usage is the spend of the whole conversation, and the context of its last request.
func (a *app) usage() (u console.Usage) {
	for _, turn := range slices.Backward(a.chat.Thread()) {
		for _, e := range turn.Step.Events {
			u.Add(e)
		}
		if u.Context.TokenLimit > 0 {
			break
		}
	}
	u.Spend = a.chat.Run().Spend()
	return u
}

func (a *app) showUsage() {
	usage := a.usage()
	a.ui.SetStatus(func(status *console.Status) { status.Usage = usage })
}

func (a *app) newChat(context.Context, string) error {
	a.switchTo(a.Session.NewChat(a.agent, ""))
	a.showUsage()
	a.ui.Done("New conversation")
	return nil
}

// switchChat opens the conversation whose id starts as given. Otherwise it offers those
// in which the given words were said, or all.
func (a *app) switchChat(ctx context.Context, wanted string) (err error) {
	all := a.Session.ChatsAndTasks(ctx)
	named := slices.DeleteFunc(slices.Clone(all), func(c journal.Summary) bool { return !strings.HasPrefix(c.ID, wanted) })
	var items []menu.Item
	var query string
	if len(named) > 0 {
		items = a.listChats(named)
	} else {
		query = wanted
		if items, err = a.searchChats(ctx, all, query); err != nil {
			return err
		}
	}
	switch {
	case len(items) == 0 && wanted != "":
		return fmt.Errorf("no conversation here has the id or the words %q; /sessions lists them", wanted)
	case len(items) == 0:
		return errNoTurn
	}
	path := items[0].Value
	if wanted == "" || len(named) != 1 {
		if path, err = a.ui.PickLike(ctx, "Choose a conversation", items, query); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(items, func(item menu.Item) bool { return item.Current && item.Value == path }) {
		return nil
	}
	if run, _ := journal.Peek(path); run.Workflow == coder.TaskWorkflow { // opening it says what is wrong
		return a.takeOver(path)
	}
	chat, err := a.Session.OpenChat(a.agent, path)
	if errors.Is(err, journal.ErrLocked) {
		return errors.New("that conversation is open in another terminal")
	}
	if err != nil {
		return err
	}
	a.switchTo(chat)
	a.show("Continuing")
	return chat.MoveTo(ctx, chat.Head()) // which makes it the one to restore
}

// listChats returns an item for each conversation and task. Only the newest are read.
func (a *app) listChats(chats []journal.Summary) (items []menu.Item) {
	var counted int64
	for _, c := range chats {
		read := counted+c.Bytes <= maxCountedBytes
		if read {
			counted += c.Bytes
		}
		items = append(items, a.chatItem(c, read))
	}
	return items
}

// searchChats reads every conversation and task, and returns an item for each that has the words.
func (a *app) searchChats(ctx context.Context, chats []journal.Summary, words string) (items []menu.Item, _ error) {
	ctx, done := a.ui.Busy(ctx, "Searching the conversations")
	defer done()
	for _, c := range chats {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if item := a.chatItem(c, true); item.Content.Has(words) {
			items = append(items, item)
		}
	}
	return items, nil
}

// chatItem returns an item whose value is the journal's path. Unless that is read, its content is only its title.
func (a *app) chatItem(c journal.Summary, read bool) menu.Item {
	item := menu.Item{Detail: ago(c.Updated), Value: c.Path, Current: c.ID == a.chat.Run().ID, Content: menu.NewContent(c.Title)}
	var history *coder.History
	if read {
		history, _ = coder.ReadHistory(c.Path) // choosing it says what is wrong
	}
	if history != nil {
		item.Content = contentOf(history)
	}
	if c.Workflow == coder.TaskWorkflow {
		item.Detail += " · a task to take over"
	} else if history != nil {
		c.Title = history.Title()
		item.Detail += " · " + transcript.Count(len(history.Thread()), "turn")
	}
	item.Label = cmp.Or(c.Title, "(no title)")
	item.Detail += fmt.Sprintf(" · %s · %s", c.Status, c.ID)
	return item
}

func ago(t time.Time) string {
	switch d := time.Since(t); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return transcript.Count(int(d.Minutes()), "minute") + " ago"
	case d < 48*time.Hour:
		return transcript.Count(int(d.Hours()), "hour") + " ago"
	}
	return t.Local().Format(time.DateOnly)
}

var errNoTurn = errors.New("there is nothing here yet: send a message first")

// pickTurn offers turns as a tree, in which only a branch is indented. It returns nil for the start.
func (a *app) pickTurn(ctx context.Context, title string, turns []*coder.Turn) (*coder.Turn, error) {
	if len(turns) == 0 {
		return nil, errNoTurn
	}
	head := a.chat.Head()
	children := map[*coder.Turn][]*coder.Turn{}
	for _, turn := range turns {
		children[turn.Parent] = append(children[turn.Parent], turn)
	}
	items := []menu.Item{{Label: "(the start)", Current: head == nil}}
	var list func(parent *coder.Turn, indent string)
	list = func(parent *coder.Turn, indent string) {
		for i, turn := range children[parent] {
			mark, below := "├ ", "│ "
			if len(children[parent]) == 1 {
				mark, below = "", ""
			} else if i == len(children[parent])-1 {
				mark, below = "└ ", "  "
			}
			items = append(items, menu.Item{Label: indent + mark + clip.Line(turn.Prompt, 200), Value: turn.Step.ID, Current: turn == head})
			list(turn, indent+below)
		}
	}
	list(nil, "")
	id, err := a.ui.Pick(ctx, title, items)
	return a.chat.Turn(id), err
}

func (a *app) fork(ctx context.Context, _ string) error {
	turn, err := a.pickTurn(ctx, "Copy the conversation up to which turn?", a.chat.Thread())
	if err != nil {
		return err
	}
	if turn == nil {
		return a.newChat(ctx, "")
	}
	a.noteStopped(a.agent.Jobs())
	fork, err := a.Session.ForkChat(ctx, a.agent, a.chat, turn)
	if err != nil {
		return err
	}
	a.switchTo(fork)
	a.show("Now in")
	a.ui.Done("Forked. No file has changed.")
	return nil
}

func (a *app) tree(ctx context.Context, _ string) error {
	turn, err := a.pickTurn(ctx, "Go on from which turn?", a.chat.Turns())
	if err != nil || turn == a.chat.Head() {
		return err
	}
	if err := a.chat.MoveTo(ctx, turn); err != nil {
		return err
	}
	a.show("On another branch of")
	a.ui.Done("Moved. No file has changed.")
	return nil
}
