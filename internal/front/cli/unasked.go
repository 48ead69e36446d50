package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// maxUnasked is how many refused calls are listed.
const maxUnasked = 5

// unasked collects the calls of a task that were refused for want of a person.
type unasked struct {
	agent *coder.Coder
	feed  feed.Feed
	lines []string
}

func (u *unasked) event(e journal.Event) {
	answered, ok := u.feed.Add(&e).(feed.Answered)
	if !ok {
		return
	}
	approval := answered.Decode()
	if approval.Approver != coder.Nobody {
		return
	}
	q := approval.Question
	remedy := "--park waits for your answer"
	if flags := u.agent.Remedy(q); flags != nil {
		remedy = session.Quote(flags...) + " would allow it"
	}
	line := fmt.Sprintf("  %s %s (%s)", q.Tool, clip.Line(tool.Describe(q.Tool, q.Args).Target, 100), remedy)
	if !slices.Contains(u.lines, line) {
		u.lines = append(u.lines, line)
	}
}

// report lists them, if there are any.
func (u *unasked) report() {
	if len(u.lines) == 0 {
		return
	}
	note("refused, since there was no terminal to ask on:\n%s", strings.Join(u.lines[:min(len(u.lines), maxUnasked)], "\n"))
	if len(u.lines) > maxUnasked {
		note("  and %d more", len(u.lines)-maxUnasked)
	}
}
