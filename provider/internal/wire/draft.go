package wire

import (
	"cmp"
	"crypto/rand"
	"strings"

	"github.com/astralis-go/astralis/model"
)

// A Draft is a reply that is still arriving.
type Draft struct {
	// Stream is told of all that is written.
	Stream func(model.Delta)
	Usage  *model.Usage
	parts  []*Part
}

// A Part is a block that is still arriving.
type Part struct {
	// Block holds all but the text or arguments that Write adds.
	model.Block
	draft *Draft
	text  strings.Builder
}

// Open starts a block after those so far.
func (d *Draft) Open(b model.Block) *Part {
	p := &Part{Block: b, draft: d}
	d.parts = append(d.parts, p)
	return p
}

// Last returns the latest block if it is of the given type and has no opaque data, or else opens one.
func (d *Draft) Last(kind model.BlockType) *Part {
	if n := len(d.parts); n > 0 && d.parts[n-1].Type == kind && d.parts[n-1].Opaque == nil {
		return d.parts[n-1]
	}
	return d.Open(model.Block{Type: kind})
}

// Write adds to a block's text, or to a call's arguments.
func (p *Part) Write(text string) {
	if text != "" {
		p.text.WriteString(text)
		p.draft.Stream(model.Delta{Kind: model.DeltaKind(p.Type), Text: text})
	}
}

// Reply ends the draft. Unless it was cut off by a token limit, its content
// decides why it stopped, since many servers end a tool call with "stop". Empty
// blocks are dropped, and a call with no id gets one.
func (d *Draft) Reply(cutOff bool) *model.Reply {
	reply := &model.Reply{Content: make(model.Content, 0, len(d.parts)), Stop: model.StopEnd, Usage: d.Usage}
	for _, p := range d.parts {
		b := p.Block
		if b.Type == model.ToolCall {
			reply.Stop = model.StopToolUse
			b.Arguments = cmp.Or(p.text.String(), b.Arguments, "{}")
			if b.ID == "" {
				b.ID = "call_" + rand.Text()
			}
		} else {
			b.Text += p.text.String()
		}
		if b.Type == model.ToolCall || b.Text != "" || b.Opaque != nil {
			reply.Content = append(reply.Content, b)
		}
	}
	if cutOff {
		reply.Stop = model.StopLength
	}
	return reply
}
