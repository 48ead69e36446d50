package console

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/astralis-go/astralis/internal/front/tui/composer"
	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/internal/settings/keys"
	"github.com/astralis-go/astralis/internal/text/clip"
)

// A search takes the composer's place, to find a message that was sent before.
type search struct {
	field *composer.Composer
	menu  *menu.Menu
	// listed has the messages that are in the menu, so that each is there once.
	listed map[string]bool
	// stop ends the reading of other conversations.
	stop func()
}

// An earlierMsg brings a search the messages of other conversations.
type earlierMsg struct {
	search *search
	items  []menu.Item
}

// SearchAlso has each search for a message also offer those that earlier returns,
// newest first. It is called in a goroutine of its own, and may be slow.
func (c *Console) SearchAlso(earlier func(context.Context) []string) {
	c.locked(func() { c.earlier = earlier })
}

// openSearch offers the history at once, and returns the command that reads the rest.
func (c *Console) openSearch() tea.Cmd {
	ctx, stop := context.WithCancel(context.Background())
	s := &search{field: composer.New(c.page), menu: menu.New(nil), listed: map[string]bool{}, stop: stop}
	s.add(messageItems(c.history.Newest()))
	c.search = s
	earlier := c.earlier
	if earlier == nil {
		return nil
	}
	return func() tea.Msg { return earlierMsg{s, messageItems(earlier(ctx))} }
}

func messageItems(messages []string) (items []menu.Item) {
	for _, message := range messages {
		items = append(items, menu.Item{Label: clip.Line(message, 400), Value: message, Content: menu.NewContent(message)})
	}
	return items
}

func (s *search) add(items []menu.Item) {
	s.menu.Append(slices.DeleteFunc(items, func(item menu.Item) bool {
		listed := s.listed[item.Value]
		s.listed[item.Value] = true
		return listed
	}))
}

func (s *search) filter() { s.menu.Filter(s.field.Text()) }

// searchKey handles a key during a search. A message that is chosen is not sent, but
// takes the place of the draft, which joins the history.
func (c *Console) searchKey(s *search, key tea.KeyPressMsg, action keys.Action) {
	switch action {
	case keys.Send, keys.Complete:
		if item, ok := s.menu.Selected(); ok {
			c.clearDraft()
			c.composer.Set(item.Value)
			c.closeSearch()
		}
	case keys.Cancel, keys.Interrupt:
		c.closeSearch()
	case keys.Search, keys.Next:
		s.menu.Move(1)
	case keys.Previous:
		s.menu.Move(-1)
	case "":
		s.field.Key(key)
		s.filter()
	}
}

func (c *Console) closeSearch() {
	c.search.stop()
	c.search = nil
}
