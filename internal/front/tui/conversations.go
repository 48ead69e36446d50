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
	// maxCountedBytes is how much of the newest journals a list reads, for their titles and turns.
	maxCountedBytes = 16 << 20
)

// restore continues the workspace's last conversation, if it can.
func (s *session) restore() {
	s.chat = s.agent.NewChat()
	chats := s.agent.Chats()
	if len(chats) == 0 {
		return
	}
	switch chat, err := s.agent.OpenChat(chats[0].Path); {
	case errors.Is(err, journal.ErrLocked):
		s.ui.Note("The last conversation is open in another terminal, so this is a new one.")
	case err != nil:
		s.ui.Warn(fmt.Errorf("the last conversation can't be continued, so this is a new one: %w", err))
	default:
		s.chat = chat
		s.show("Continuing")
		s.ui.Note("/new starts a new conversation.")
	}
}

// turnTo leaves the conversation for another.
func (s *session) turnTo(chat *coder.Chat) {
	s.report(s.chat.Close())
	s.chat = chat
	s.mods.Conversation()
}

// show prints the end of the conversation.
func (s *session) show(verb string) {
	run, thread := s.chat.Run(), s.chat.Thread()
	var prompts []string
	for _, turn := range thread {
		prompts = append(prompts, turn.Prompt)
	}
	s.ui.Remember(prompts...)
	s.ui.Show(func(t *transcript.Transcript) {
		if len(run.Torn) > 0 {
			t.Warning(fmt.Sprintf("The journal's last line was cut short. It is kept in %s.torn.", s.chat.Path()))
		}
		shown := thread[max(0, len(thread)-replayedTurns):]
		news := fmt.Sprintf("%s “%s”, %s", verb, s.chat.Title(), transcript.Count(len(thread), "turn"))
		if len(shown) < len(thread) {
			news += fmt.Sprintf("; these are the last %d", len(shown))
		}
		t.Note(news + ".")
		for _, turn := range shown {
			t.Replay(turn)
		}
	})
	s.showUsage()
}

// usage is the spend of the whole conversation, and the context of its last request.
func (s *session) usage() (u console.Usage) {
	for _, turn := range slices.Backward(s.chat.Thread()) {
		for _, e := range turn.Step.Events {
			u.Add(e)
		}
		if u.Context.TokenLimit > 0 {
			break
		}
	}
	u.Spend = s.chat.Run().Spend()
	return u
}

func (s *session) showUsage() {
	usage := s.usage()
	s.ui.SetStatus(func(status *console.Status) { status.Usage = usage })
}

func (s *session) newChat(context.Context, string) error {
	s.turnTo(s.agent.NewChat())
	s.showUsage()
	s.ui.Done("New conversation")
	return nil
}

func (s *session) switchChat(ctx context.Context, id string) (err error) {
	var items []menu.Item
	var counted int64
	for _, c := range s.agent.Chats() {
		if !strings.HasPrefix(c.ID, id) {
			continue
		}
		detail := ago(c.Updated)
		if counted += c.Bytes; counted <= maxCountedBytes {
			if history, err := coder.ReadHistory(c.Path); err == nil { // choosing it says what is wrong
				c.Title = history.Title()
				detail += " · " + transcript.Count(len(history.Thread()), "turn")
			}
		}
		detail += fmt.Sprintf(" · %s · %s", c.Status, c.ID)
		items = append(items, menu.Item{Label: cmp.Or(c.Title, "(no title)"), Detail: detail, Value: c.Path, Current: c.ID == s.chat.Run().ID})
	}
	if len(items) == 0 && id != "" {
		return fmt.Errorf("no conversation here has the id %s; /sessions lists them", id)
	} else if len(items) == 0 {
		return errNoTurn
	}
	path := items[0].Value
	if id == "" || len(items) > 1 {
		if path, err = s.ui.Pick(ctx, "Choose a conversation", items); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(items, func(item menu.Item) bool { return item.Current && item.Value == path }) {
		return nil
	}
	chat, err := s.agent.OpenChat(path)
	if errors.Is(err, journal.ErrLocked) {
		return errors.New("that conversation is open in another terminal")
	} else if err != nil {
		return err
	}
	s.turnTo(chat)
	s.show("Continuing")
	return chat.MoveTo(ctx, s.head()) // which makes it the one to restore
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

// head returns the turn that the next one follows, or nil.
func (s *session) head() *coder.Turn {
	if thread := s.chat.Thread(); len(thread) > 0 {
		return thread[len(thread)-1]
	}
	return nil
}

// pickTurn offers turns as a tree, in which only a branch is indented. It returns nil for the start.
func (s *session) pickTurn(ctx context.Context, title string, turns []*coder.Turn) (*coder.Turn, error) {
	if len(turns) == 0 {
		return nil, errNoTurn
	}
	children, byID, head := map[*coder.Turn][]*coder.Turn{}, map[string]*coder.Turn{}, s.head()
	for _, turn := range turns {
		children[turn.Parent], byID[turn.Step.ID] = append(children[turn.Parent], turn), turn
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
	id, err := s.ui.Pick(ctx, title, items)
	return byID[id], err
}

func (s *session) fork(ctx context.Context, _ string) error {
	turn, err := s.pickTurn(ctx, "Copy the conversation up to which turn?", s.chat.Thread())
	if err != nil {
		return err
	}
	if turn == nil {
		return s.newChat(ctx, "")
	}
	fork, err := s.chat.Fork(ctx, turn)
	if err != nil {
		return err
	}
	s.turnTo(fork)
	s.show("Now in")
	s.ui.Done("Forked. No file has changed.")
	return nil
}

func (s *session) tree(ctx context.Context, _ string) error {
	turn, err := s.pickTurn(ctx, "Go on from which turn?", s.chat.Turns())
	if err != nil || turn == s.head() {
		return err
	}
	if err := s.chat.MoveTo(ctx, turn); err != nil {
		return err
	}
	s.show("On another branch of")
	s.ui.Done("Moved. No file has changed.")
	return nil
}
