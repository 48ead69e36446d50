package wire

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/astralis-go/astralis/model"
)

// A Draft is a reply that is still arriving. An adapter fills it in, and calls [Draft.End].
type Draft struct {
	Usage *model.Usage
	// Reason is the server's word for why the reply ended, and Detail any explanation of it.
	Reason string
	Detail string

	server  *Server
	request *model.Request
	source  model.Source
	parts   []*Part
	calls   int // how many of the parts are tool calls
	stream  func(model.Delta)
	sorter  sorter
	// shown is set once anything was shown, and unreported while bytes have come that led to no delta.
	shown      bool
	unreported bool
}

// A Part is a block that is still arriving.
type Part struct {
	// Block holds all but the text or arguments that Write adds.
	model.Block
	draft *Draft
	call  int // how many tool calls came before it
	text  strings.Builder
	// latest is the last piece of text, and inParts is set once one did not repeat the one before.
	latest  string
	inParts bool
}

// NewDraft starts the reply to req that resp holds. Stream is told of all that is written.
func (s *Server) NewDraft(req *model.Request, resp *http.Response, stream func(model.Delta)) *Draft {
	d := &Draft{server: s, request: req, stream: stream, source: model.Source{Server: resp.Request.URL.Host}}
	d.sorter.start(d)
	return d
}

// Identify takes the server's id for the reply and its name for the model. The first of each counts.
func (d *Draft) Identify(id, name string) {
	if d.source.ID == "" {
		d.source.ID = excerpt(id)
	}
	if d.source.Model == "" {
		d.source.Model = excerpt(name)
	}
}

// IsEmpty reports whether no part of a reply has come.
func (d *Draft) IsEmpty() bool { return len(d.parts) == 0 && !d.shown }

// Open starts a block after those so far.
func (d *Draft) Open(b model.Block) *Part {
	p := &Part{Block: b, draft: d, call: d.calls}
	if b.Type == model.ToolCall {
		d.calls++
	}
	d.parts = append(d.parts, p)
	return p
}

// Add adds text to the latest block if that is of the given type and has no
// opaque data, or else to a new one.
func (d *Draft) Add(kind model.BlockType, text string) {
	n := len(d.parts)
	switch {
	case text == "":
	case n > 0 && d.parts[n-1].Type == kind && d.parts[n-1].Opaque == nil:
		d.parts[n-1].Write(text)
	default:
		d.Open(model.Block{Type: kind}).Write(text)
	}
}

// Write adds to a block's text, or to a call's arguments, and shows the addition.
func (p *Part) Write(text string) {
	if text == "" {
		return
	}
	p.text.WriteString(text)
	p.inParts = p.inParts || !strings.HasPrefix(text, p.latest)
	p.latest = text
	if p.Type == model.ToolCall {
		p.draft.ShowCall(p.call, p.Block, text)
	} else {
		p.draft.Show(p.Type, text)
	}
}

// ShowCall is [Draft.Show] for a piece of the arguments of a call, which has the given index among the calls.
func (d *Draft) ShowCall(index int, call model.Block, text string) {
	if text == "" {
		return
	}
	d.shown = true
	d.unreported = false
	d.stream(model.Delta{Kind: model.DeltaToolCall, Text: text, Call: index, Tool: call.Name, CallID: call.ID})
}

// Show passes a piece of text or reasoning on to the caller, and adds nothing to the reply.
func (d *Draft) Show(kind model.BlockType, text string) {
	if text == "" {
		return
	}
	d.shown = true
	if kind == model.Text {
		d.sorter.write(text)
	} else {
		d.sorter.noteApart(kind)
		d.send(kind, text)
	}
}

func (d *Draft) send(kind model.BlockType, text string) {
	if text != "" {
		d.unreported = false
		d.stream(model.Delta{Kind: model.DeltaKind(kind), Text: text})
	}
}

// content returns the finished blocks, with reasoning that came as text moved
// out of it. Empty blocks are dropped, and each call has an id of its own.
func (d *Draft) content(cutOff bool) model.Content {
	blocks := make(model.Content, 0, len(d.parts))
	for _, p := range d.parts {
		b := p.Block
		if b.Type == model.ToolCall {
			b.Arguments = cmp.Or(p.arguments(), "{}")
		} else {
			b.Text += p.text.String()
		}
		blocks = append(blocks, b)
	}
	blocks = d.sorter.finish(distinctCalls(blocks), cutOff)
	content := blocks[:0]
	for _, b := range blocks {
		if b.Type == model.ToolCall || b.Text != "" || b.Opaque != nil {
			content = append(content, b)
		}
	}
	return content
}
