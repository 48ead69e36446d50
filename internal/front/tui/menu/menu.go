// Package menu is a list to choose from, narrowed by what the user types.
package menu

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/sahilm/fuzzy"

	"github.com/astralis-go/astralis/internal/settings/theme"
)

// An Item is one choice. Its text need not be clean.
type Item struct {
	Label, Detail string
	// Value is for the menu's owner.
	Value string
	// Current marks the choice that is in effect.
	Current bool
	// Content, if there is any, is searched in place of the label.
	Content *Content
}

// A Menu shows the items that match a query, and has one of them selected.
type Menu struct {
	all, shown []Item
	query      string
	selected   int
}

// New returns a menu with the current item selected, or else the first.
func New(items []Item) *Menu {
	current := slices.IndexFunc(items, func(item Item) bool { return item.Current })
	return &Menu{all: items, shown: items, selected: max(0, current)}
}

// Append adds items after the others, and leaves the selection in its place.
func (m *Menu) Append(items []Item) {
	m.all = slices.Concat(m.all, items)
	m.shown = matching(m.all, m.query)
}

// Filter shows only the items that match a query, and selects the first.
func (m *Menu) Filter(query string) {
	if query == m.query {
		return
	}
	m.query = query
	m.selected = 0
	m.shown = matching(m.all, query)
}

// matching returns the items whose label is like the query, best first, and then those
// whose content or detail has it, as every detail does an empty one.
func matching(items []Item, query string) (found []Item) {
	matched := map[int]bool{}
	for _, match := range fuzzy.FindFrom(query, labels(items)) {
		found = append(found, items[match.Index])
		matched[match.Index] = true
	}
	for i, item := range items {
		inContent := item.Content != nil && item.Content.Has(query)
		if !matched[i] && (inContent || strings.Contains(strings.ToLower(item.Detail), strings.ToLower(query))) {
			found = append(found, item)
		}
	}
	return found
}

// labels are items as a [fuzzy.Source].
type labels []Item

func (l labels) Len() int { return len(l) }

func (l labels) String(i int) string {
	if l[i].Content != nil {
		return "" // a sentence is like almost any query
	}
	return l[i].Label
}

// Move moves the selection, round the ends.
func (m *Menu) Move(by int) {
	if n := len(m.shown); n > 0 {
		m.selected = (m.selected + by + n) % n
	}
}

// Selected returns the selected item, if any is shown.
func (m *Menu) Selected() (Item, bool) {
	if len(m.shown) == 0 {
		return Item{}, false
	}
	return m.shown[m.selected], true
}

// View returns the items around the selection, in at most height rows.
func (m *Menu) View(p *theme.Page, height int) (rows []string) {
	if len(m.shown) == 0 {
		return []string{p.Muted.Render("  nothing matches")}
	}
	excerpt := m.excerpt(p)
	height -= len(excerpt)
	size := len(m.shown)
	if size > height {
		size = max(1, height-1)
	}
	top := max(0, min(m.selected-size/2, len(m.shown)-size))
	window := m.shown[top : top+size]
	column := 0
	for _, item := range window {
		column = max(column, ansi.StringWidth(item.label()))
	}
	for i, item := range window {
		label, detail := item.label(), theme.OneLine(item.Detail)
		if detail != "" {
			width := min(column, p.Width/2)
			label = theme.Pad(ansi.Truncate(label, width, "…"), width+2)
		}
		if top+i == m.selected {
			rows = append(rows, p.Cut((p.Accent+p.Bold).Render("❯ "+label)+detail))
			rows = append(rows, excerpt...)
		} else {
			rows = append(rows, p.Cut("  "+label+p.Muted.Render(detail)))
		}
	}
	if size < len(m.shown) {
		rows = append(rows, p.Muted.Render(fmt.Sprintf("  %d of %d", m.selected+1, len(m.shown))))
	}
	return rows
}

// excerpt returns a row that shows where the selected item has the query, unless its label does.
func (m *Menu) excerpt(p *theme.Page) []string {
	item := m.shown[m.selected]
	if item.Content == nil || NewContent(ansi.Truncate(item.Label, p.Width/2, "")).Has(m.query) {
		return nil
	}
	text := item.Content.Excerpt(m.query)
	if text == "" {
		return nil
	}
	return []string{p.Cut(p.Muted.Render("  │ ") + theme.OneLine(text))}
}

func (item Item) label() string {
	label := strings.ReplaceAll(theme.CleanLine(item.Label), "\n", " ")
	if item.Current {
		label += " ✓"
	}
	return label
}
