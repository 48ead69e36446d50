package coder

import (
	"context"
	"slices"
	"sync"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/hook"
	"github.com/astralis-go/astralis/journal"
)

// A hookLog follows the events of a run, so that a resume runs no hook a second time. The hooks
// after an edit need no entry, since an edit that has begun is never made again.
type hookLog struct {
	mu sync.Mutex
	// calls has, by step, the tool call that has no result yet.
	calls map[string]hookedCall
	// atEnd has, by command, the hooks that have begun since the agent's step last ended.
	atEnd map[string]hookState
}

// A hookedCall is a tool call, and the commands of the hooks that have let it through.
type hookedCall struct {
	event  string
	passed []string
}

type hookState int

const (
	hookBegun hookState = iota + 1
	hookEnded
)

// follow has the log take in the events of the run that opts are for, with those that it has on record.
func (l *hookLog) follow(opts *astralis.Options) {
	l.mu.Lock()
	l.calls = map[string]hookedCall{}
	l.atEnd = map[string]hookState{}
	l.mu.Unlock()
	if opts.Past != nil {
		for _, e := range opts.Past.Events {
			l.note(*e)
		}
	}
	if opts.Choices.AskAgain { // a journal that is not trusted lets no call through
		clear(l.calls)
	}
	opts.Observe(l.note)
}

func (l *hookLog) note(e journal.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch e.Type {
	case journal.TypeToolCall: // a call that is entered again writes the same event again
		if event := string(e.Data); event != l.calls[e.StepID].event {
			l.calls[e.StepID] = hookedCall{event: event}
		}
	case journal.TypeToolResult, journal.TypeToolBlocked:
		delete(l.calls, e.StepID)
	case journal.TypeStepEnd:
		delete(l.calls, e.StepID)
		clear(l.atEnd)
	case hook.TypeStart:
		start, _ := journal.Decode[hook.Start](&e) // a damaged one names no hook
		l.atEnd[start.Command] = hookBegun
	case hook.Type:
		run, _ := hook.In(&e)
		if run.Point == hook.EndOfTurn {
			l.atEnd[run.Command] = hookEnded
		} else if run.Point == hook.BeforeTool && run.Failure == "" {
			call := l.calls[e.StepID]
			call.passed = append(call.passed, run.Command)
			l.calls[e.StepID] = call
		}
	}
}

// hasPassed reports whether the hook with that command has already let the call of ctx through.
func (l *hookLog) hasPassed(ctx context.Context, command string) bool {
	step := astralis.CurrentStep(ctx).ID
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Contains(l.calls[step].passed, command)
}

// stateAtEnd says how far the hook with that command has got since the last reply. It is zero if it has not begun.
func (l *hookLog) stateAtEnd(command string) hookState {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.atEnd[command]
}
