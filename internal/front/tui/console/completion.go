package console

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/astralis-go/astralis/internal/front/tui/lookup"
	"github.com/astralis-go/astralis/internal/front/tui/menu"
	"github.com/astralis-go/astralis/internal/settings/keys"
	"github.com/astralis-go/astralis/internal/text/mention"
)

const maxFilesOffered = 50

// completion is the menu of commands or files for the word at the cursor.
type completion struct {
	// aliases are offered only where no command is, or when one is typed in full.
	commands, aliases []menu.Item
	menu              *menu.Menu
	// word is what is being completed, and dismissed a word whose menu was closed.
	word, dismissed string
	// offered is the word that the menu was made for, which for files may lag.
	offered string
	// index is scanned afresh for each @, by the one search that runs at a time.
	index     *lookup.Index
	searching bool
}

type foundMsg struct {
	word  string
	index *lookup.Index
	paths []string
}

// complete follows a change in the composer.
func (c *Console) complete() tea.Cmd {
	m := &c.completion
	word, alone := c.composer.Word()
	if word != m.dismissed {
		m.dismissed = ""
	}
	isCommand := strings.HasPrefix(word, "/") && alone
	if m.dismissed != "" || !isCommand && !strings.HasPrefix(word, "@") {
		*m = completion{commands: m.commands, aliases: m.aliases, dismissed: m.dismissed, searching: m.searching}
		return nil
	}
	m.word = word
	if word == m.offered || !isCommand && m.searching {
		return nil
	}
	if isCommand {
		m.setMenu(word, m.commandsLike(strings.ToLower(word)))
		return nil
	}
	m.searching = true
	index, workspace := m.index, c.opts.Workspace
	return func() tea.Msg {
		if index == nil {
			index = lookup.Scan(context.Background(), workspace)
		}
		return foundMsg{word, index, index.Find(word[1:], maxFilesOffered)}
	}
}

// SetAliases gives the other names of commands, as [Console.SetCommands] gives their own.
func (c *Console) SetAliases(items []menu.Item) { c.change(func() { c.completion.aliases = items }) }

// commandsLike returns those that start with a word, an exact match first.
func (m *completion) commandsLike(word string) []menu.Item {
	commands, aliases := startingWith(word, m.commands), startingWith(word, m.aliases)
	if len(commands) == 0 || len(aliases) > 0 && aliases[0].Label == word {
		return append(aliases, commands...)
	}
	return commands
}

func startingWith(word string, all []menu.Item) (items []menu.Item) {
	for _, item := range all {
		if item.Label == word {
			items = append([]menu.Item{item}, items...)
		} else if strings.HasPrefix(item.Label, word) {
			items = append(items, item)
		}
	}
	return items
}

func (m *completion) setMenu(word string, items []menu.Item) {
	m.menu, m.offered = nil, word
	if len(items) > 0 {
		m.menu = menu.New(items)
	}
}

// found offers the files of a search, and starts another if the word has changed meanwhile.
func (c *Console) found(msg foundMsg) tea.Cmd {
	m := &c.completion
	m.searching = false
	if !strings.HasPrefix(m.word, "@") {
		return nil
	}
	items := make([]menu.Item, len(msg.paths))
	for i, path := range msg.paths {
		items[i] = menu.Item{Label: path, Value: mention.Of(path) + " "}
	}
	m.index = msg.index
	m.setMenu(msg.word, items)
	return c.complete()
}

// completionKey reports whether the menu has taken a key.
func (c *Console) completionKey(action keys.Action) bool {
	m := &c.completion
	if m.menu == nil {
		return false
	}
	switch action {
	case keys.Previous, keys.Next:
		m.menu.Move(direction[action])
	case keys.Cancel:
		m.dismissed = m.word
	case keys.Complete, keys.Send:
		item, _ := m.menu.Selected() // an empty menu is not kept
		if m.offered != m.word || action == keys.Send && m.word[0] == '@' && item.Value == m.word+" " {
			return false // the menu is for an earlier word, or has nothing to add
		}
		c.composer.Replace(m.word, item.Value)
		// A command that needs nothing more is sent at once.
		return action == keys.Complete || strings.HasSuffix(item.Value, " ")
	default:
		return false
	}
	return true
}
