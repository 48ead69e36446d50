package transcript

import (
	"github.com/astralis-go/astralis/internal/front/tui/markdown"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/model"
)

// A reply is the text, or the reasoning, that is arriving from one step.
type reply struct {
	*markdown.Stream
	stepID string
	kind   model.DeltaKind
	style  theme.Style
	begun  bool // whether a row of it has been printed
}

// say prints the rows that a part of a reply completes. A part of another kind, or
// from another step, begins a block of its own.
func (t *Transcript) say(part feed.Text) {
	var style theme.Style
	switch part.Kind {
	case model.DeltaToolCall:
		t.draft.add(part)
		t.activity = t.draft.progress()
		t.endReply()
		return
	case model.DeltaThinking:
		t.activity = "Thinking"
		t.thoughts += part.Text
		if !t.Thinking {
			return
		}
		style = t.Muted + t.Italic
	default:
		t.activity = "Writing"
	}
	if t.reply == nil || t.reply.kind != part.Kind || t.reply.stepID != part.StepID {
		t.endReply()
		t.reply = &reply{Stream: markdown.New(t.Page, Margin), stepID: part.StepID, kind: part.Kind, style: style}
	}
	t.printReply(t.reply.Write(part.Text))
}

// replied ends a reply, and prints all of it if none was streamed.
func (t *Transcript) replied(item feed.Replied) {
	if item.Streamed == (feed.Streamed{}) {
		for _, block := range item.Decode().Content {
			if block.Type == model.Text || block.Type == model.Thinking {
				t.say(feed.Text{StepID: item.StepID, Kind: model.DeltaKind(block.Type), Text: block.Text})
			}
		}
	}
	t.endReply()
	t.activity = ""
	if t.thoughts != "" {
		t.thoughts += "\n\n"
	}
}

func (t *Transcript) printReply(rows []string) {
	if r := t.reply; r.begun {
		t.print(r.style.Each(rows)...)
	} else {
		r.begun = len(rows) > 0
		t.Block(r.style.Each(rows)...)
	}
}

func (t *Transcript) endReply() {
	if t.reply != nil {
		t.printReply(t.reply.Close())
		t.reply = nil
	}
}

// ToggleThinking shows or hides reasoning from now on. Rows that are printed
// can't change, so that of the latest turn is printed anew. It returns a remark that
// says which it has done.
func (t *Transcript) ToggleThinking() string {
	t.Thinking = !t.Thinking
	if !t.Thinking {
		return "Thinking is hidden"
	}
	t.Block((t.Muted + t.Italic).Each(markdown.Render(t.Page, Margin, t.thoughts))...)
	return "Thinking is shown"
}
