package astralis

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/journal"
)

// This file keeps the texts that tools pin to a conversation, and gives them to the model
// again after each cut. So no cut needs to know which messages held them.

// A pinBoard has the pins of a conversation.
type pinBoard struct {
	// texts is replaced and never changed, since snapshots share it.
	texts map[string]string
	// due is true from a cut until the model has been given the pins again.
	due bool
}

// update sets the given pins, and takes away those that are empty.
func (b *pinBoard) update(changes map[string]string) {
	if len(changes) == 0 {
		return
	}
	texts := map[string]string{}
	maps.Copy(texts, b.texts)
	maps.Copy(texts, changes)
	maps.DeleteFunc(texts, func(_, text string) bool { return text == "" })
	b.texts = texts
}

// pinsAfter returns the pins as an agent step left them.
func pinsAfter(step *journal.Step) (board pinBoard) {
	for _, e := range step.Events {
		if e.Type == journal.TypePinsCarried {
			carried, _ := journal.Decode[journal.PinsCarried](e) // a damaged one has none
			board.texts = carried.Pins
		}
	}
	for _, action := range step.Actions {
		if action.End != nil && action.End.Type == journal.TypeToolResult {
			result, _ := journal.Decode[journal.ToolResult](action.End) // likewise
			board.update(result.Pins)
		}
	}
	return board
}

// reminder returns the pins as a notice of about maxBytes at most, or nothing if there are none.
// The longest are shortened to fit.
func (b *pinBoard) reminder(maxBytes int) string {
	if len(b.texts) == 0 {
		return ""
	}
	names := slices.Sorted(maps.Keys(b.texts))
	slices.SortStableFunc(names, func(x, y string) int { return len(b.texts[x]) - len(b.texts[y]) })
	var text strings.Builder
	text.WriteString("The context has been cut. These still stand, in place of any earlier version.")
	for i, name := range names {
		share := max(0, maxBytes-text.Len()) / (len(names) - i)
		fmt.Fprintf(&text, "\n\n## %s\n%s", name, clip.Middle(b.texts[name], share, "the context has no room for them"))
	}
	return text.String()
}
