package transcript

import (
	"cmp"
	"fmt"

	"github.com/astralis-go/astralis/internal/agent/plan"
	"github.com/astralis-go/astralis/internal/settings/theme"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/tool"
)

const (
	// maxDraftHead is how much of a call's arguments is read for the path that they name.
	maxDraftHead = 4 << 10
	// minDraftSize is the least size that is worth showing.
	minDraftSize = 1000
)

// A draft is a tool call that the model is still writing.
type draft struct {
	stepID string
	call   int
	tool   string

	head jsonx.Prefix
	path string
	// bytes and lines count all of the arguments. escaped says that the last byte began an escape.
	bytes, lines int
	escaped      bool
}

// add takes a part of a call, and begins anew if it belongs to another.
func (d *draft) add(part feed.Text) {
	if part.StepID != d.stepID || part.Call != d.call {
		*d = draft{stepID: part.StepID, call: part.Call}
	}
	d.tool = cmp.Or(part.Tool, d.tool)
	if d.path == "" && d.bytes < maxDraftHead {
		d.head.Write(part.Text)
		d.path = tool.Describe(d.tool, d.head.Closed()).Path
	}
	d.bytes += len(part.Text)
	for _, b := range []byte(part.Text) {
		if d.escaped && b == 'n' {
			d.lines++
		}
		d.escaped = !d.escaped && b == '\\'
	}
}

// progress says what is being written, and how much of it has come. It is safe for a terminal.
func (d *draft) progress() string {
	doing := "Preparing a tool call"
	switch {
	case tool.KindOf(d.tool) == tool.KindEdit:
		doing = "Writing " + cmp.Or(d.path, "a file")
	case d.tool == plan.Tool:
		doing = "Writing a plan"
	case d.tool != "":
		doing = "Preparing a call of " + d.tool
	}
	doing = theme.OneLine(clip.Line(doing, 200))
	switch {
	case d.lines > 0:
		return doing + " · " + Count(d.lines, "line")
	case d.bytes >= minDraftSize:
		return fmt.Sprintf("%s · %.1f kB", doing, float64(d.bytes)/1000)
	}
	return doing
}
