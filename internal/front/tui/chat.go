// Package tui is the terminal chat. It joins a console to the coding agent, and
// has the slash commands. What the agent does is up to package coder.
package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/mods"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/settings/keys"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// fixedViewportVariable, set to 1, has the chat take the whole window.
const fixedViewportVariable = "ASTRALIS_FIXED_VIEWPORT"

// Options set up a chat.
type Options struct {
	Env *setup.Env
	// Agent gives the agent's options, and Turn and Workflow the engine's for each of
	// those. They are called after the user has had the chance to trust the project,
	// which changes Env.
	Agent          func() coder.Options
	Turn, Workflow func() astralis.Options
	// Fenced applies the config's tui.tools, tui.maxTurns and tui.loadContextFiles.
	Fenced  bool
	NoMods  bool
	Version string
}

// A session is the chat from launch to exit. One goroutine owns it, apart from
// the commands that can run during a turn.
type session struct {
	Options
	ui    *console.Console
	keys  keys.Map
	agent *coder.Coder
	chat  *coder.Chat
	mods  *mods.Host
	// model is the name of the one in use, or empty if there is none yet.
	model string
	// lastRun is the journal of the last /run.
	lastRun string

	// running is set, to the context for commands, while a turn or a workflow runs.
	running atomic.Pointer[context.Context]
	aside   sync.WaitGroup

	mu        sync.Mutex
	reasoning model.Reasoning
	// only names the tools that a fenced chat offers.
	only  []string
	offer mods.Offer
}

// Chat runs the chat on standard input and output, until the user exits. It
// returns the path of the conversation's journal, if that has one.
func Chat(ctx context.Context, opts Options) (journalPath string, err error) {
	s := &session{Options: opts}
	if _, err := s.findMods(); err != nil {
		return "", err
	}
	if opts.Fenced && slices.Contains(opts.Env.Project.Trusted.TUI.Tools, "bash") {
		return "", errors.New("tui.tools can't have bash: for commands, run `astralis` with no tui, or a workflow")
	}
	look, err := consoleOptions(opts.Env)
	if err != nil {
		return "", err
	}
	look.Out, look.Workspace, look.Now = os.Stdout, opts.Env.Project.Dir, s.runAside
	look.Fixed, s.keys = os.Getenv(fixedViewportVariable) == "1", look.Keys
	if s.ui, err = console.New(look); err != nil {
		return "", err
	}
	s.ui.SetStatus(func(status *console.Status) { status.Permissions = opts.Agent().Permissions })
	s.ui.SetCommands(commandItems(builtinCommands()))
	// The console has its own use for an interrupt.
	err = s.ui.Run(context.WithoutCancel(ctx), func(ctx context.Context) error {
		defer s.close()
		if err := s.open(ctx); ctx.Err() == nil && err != nil {
			return err
		}
		for {
			message, err := s.ui.Next(ctx)
			if err != nil {
				return nil // the user has left
			}
			s.handle(ctx, message)
		}
	})
	if s.chat == nil {
		return "", err
	}
	return s.chat.Path(), err
}

func consoleOptions(env *setup.Env) (console.Options, error) {
	bindings, err := keys.New(env.Settings.KeyBindings)
	if err != nil {
		return console.Options{}, fmt.Errorf("%w; `astralis settings remove keys ...` or `unset keys` mends that", err)
	}
	return console.Options{In: os.Stdin, Theme: cmp.Or(env.Settings.Theme, env.Config.TUI.Theme), Keys: bindings, Expanded: env.Settings.ExpandedToolCalls}, nil
}

func (s *session) close() {
	s.ui.Exit()
	s.aside.Wait()
	if s.mods != nil {
		s.mods.Close()
	}
	if s.chat != nil {
		s.report(s.chat.Close())
	}
	if s.agent != nil {
		s.agent.Close()
	}
}

func (s *session) handle(ctx context.Context, message string) {
	if name, args, ok := parseCommand(message); ok {
		s.report(s.runCommand(ctx, name, args))
	} else if s.model == "" && !s.findModel(ctx) {
		s.ui.GiveBack(message)
	} else {
		s.report(s.send(ctx, message))
	}
}

// send takes one turn.
func (s *session) send(ctx context.Context, message string) error {
	s.ui.Show(func(t *transcript.Transcript) { t.Prompt(message) })
	ctx, done := s.busy(ctx, "Working")
	defer done()
	s.mu.Lock()
	s.agent.Equip(s.offer.Tools, s.only, s.reasoning)
	s.mu.Unlock()
	if s.Fenced {
		s.chat.MaxTurns = cmp.Or(s.Env.Config.TUI.MaxTurns, config.DefaultMaxTurns)
	}
	_, err := s.chat.Send(ctx, message, s.turnOptions())
	if err != nil && ctx.Err() == nil {
		s.ui.GiveBack("") // what was queued may count on this turn
	}
	if stop, ok := errors.AsType[*astralis.AgentError](err); ok && stop.Limit == astralis.TurnLimit {
		return fmt.Errorf("%w; send \"go on\" to continue", stop)
	}
	return withoutStep(err)
}

// compact has the model summarise the conversation.
func (s *session) compact(ctx context.Context, focus string) error {
	s.ui.Show(func(t *transcript.Transcript) { t.Prompt("/compact " + focus) })
	ctx, done := s.busy(ctx, "Summarizing")
	defer done()
	cut, err := s.chat.Compact(ctx, focus, s.turnOptions())
	if err == nil && !cut {
		s.ui.Note("There is nothing to leave out yet.")
	}
	return withoutStep(err)
}

func (s *session) turnOptions() astralis.Options {
	opts := s.Turn()
	opts.Model, opts.Approver, opts.OnDelta = s.model, approver(s.ui, s.agent), s.ui.Delta
	opts.Observe(s.ui.Event)
	opts.Observe(s.mods.Event)
	return opts
}

// withoutStep returns the cause of a turn's failure, since a turn has but the one step.
func withoutStep(err error) error {
	if step, ok := errors.AsType[*astralis.StepError](err); ok {
		return step.Err
	}
	return err
}

// busy is [console.Console.Busy] for long work, during which some commands run at once.
func (s *session) busy(ctx context.Context, label string) (_ context.Context, done func()) {
	s.running.Store(&ctx)
	job, end := s.ui.Busy(ctx, label)
	return job, func() {
		s.running.Store(nil)
		end()
	}
}

// report shows how a message or a command went wrong, if it did.
func (s *session) report(err error) {
	stop, stopped := errors.AsType[*astralis.InterruptedError](err)
	switch {
	case err == nil, errors.Is(err, console.ErrDismissed):
	case errors.Is(err, context.Canceled), stopped && stop.Reason == journal.Canceled:
		s.ui.Show((*transcript.Transcript).Interrupted)
	default:
		s.ui.Show(func(t *transcript.Transcript) { t.Error(err.Error()) })
	}
}

// tidyPath shortens a path under the user's home.
func tidyPath(path string) string {
	if home, err := os.UserHomeDir(); err == nil && home != "/" && strings.HasPrefix(path+"/", home+"/") {
		return "~" + path[len(home):]
	}
	return path
}
