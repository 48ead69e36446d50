// Package tui is the terminal chat. It joins a console to the coding agent, and
// has the slash commands. Runs start through package session, and what the agent
// does is up to package coder.
package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/mods"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/settings/keys"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// fixedViewportVariable, set to 1, has the chat take the whole window.
const fixedViewportVariable = "ASTRALIS_FIXED_VIEWPORT"

// Options set up a chat.
type Options struct {
	Session session.Session
	// Fenced applies the config's tui.tools, tui.maxTurns and tui.loadContextFiles.
	Fenced  bool
	NoMods  bool
	Version string
	// First, unless it is empty, is sent as the user's first message, in a new conversation unless Continue is set.
	First string
	// Continue goes on from the newest task or conversation of the workspace.
	Continue bool
}

// An app is the chat from launch to exit. One goroutine owns it, apart from the
// commands that can run during a turn.
type app struct {
	Options
	// env changes when the user trusts the project, so no option is made from it earlier.
	env   *setup.Env
	ui    *console.Console
	agent *coder.Coder
	chat  *coder.Chat
	mods  *mods.Host
	// followed is the chat whose unsent messages have been shown.
	followed *coder.Chat
	// model is the name of the one in use, or empty if there is none yet.
	model string
	// lastRun is the journal of the last /run.
	lastRun string

	// running is set, to the context for commands, while a turn or a workflow runs.
	running atomic.Pointer[context.Context]
	// background has the commands that run meanwhile.
	background sync.WaitGroup

	// Those commands, and the mods, change these at any time, for the next turn to use.
	reasoning atomic.Pointer[model.Reasoning]
	offer     atomic.Pointer[mods.Offer]
	// only names the tools that a fenced chat offers.
	only atomic.Pointer[[]string]
}

// Chat runs the chat on standard input and output, until the user exits. It
// returns the path of the conversation's journal, if that has one.
func Chat(ctx context.Context, opts Options) (journalPath string, err error) {
	a := &app{Options: opts}
	quiet := opts.Session
	quiet.Note = nil // the chat asks for trust, in place of a note
	if a.env, err = quiet.Setup(); err != nil {
		return "", err
	}
	if _, err := a.findMods(); err != nil {
		return "", err
	}
	if opts.Fenced && slices.Contains(a.env.Project.Trusted.TUI.Tools, "bash") {
		return "", errors.New("tui.tools can't have bash: for commands, run `astralis` with no tui, or a workflow")
	}
	a.ui, err = newConsole(a.env, console.Options{
		Out: os.Stdout, Workspace: a.env.Project.Dir, AtOnce: a.runAtOnce, Fixed: os.Getenv(fixedViewportVariable) == "1",
	})
	if err != nil {
		return "", err
	}
	a.ui.SetStatus(func(status *console.Status) { status.Permissions = a.agentOptions().Permissions })
	a.setOffer(mods.Offer{}) // which lists the built-in commands
	// The console has its own use for an interrupt.
	err = a.ui.Run(context.WithoutCancel(ctx), func(ctx context.Context) error {
		defer a.close()
		if err := a.open(ctx); ctx.Err() == nil && err != nil {
			return err
		}
		if a.chat != nil {
			a.followChat()
		}
		a.ui.EachMessage(ctx, a.handle)
		return nil
	})
	if a.chat == nil {
		return "", err
	}
	return a.chat.Path(), err
}

// newConsole returns a console with the given options, and the user's keys and look.
func newConsole(env *setup.Env, opts console.Options) (_ *console.Console, err error) {
	if opts.Keys, err = keys.New(env.Settings.KeyBindings); err != nil {
		return nil, fmt.Errorf("%w; `astralis settings remove keys ...` or `unset keys` mends that", err)
	}
	opts.Theme = cmp.Or(env.Settings.Theme, env.Config.TUI.Theme)
	opts.Quiet = env.Settings.Quiet
	opts.Expanded = env.Settings.ExpandedToolCalls
	return console.New(opts)
}

func (a *app) close() {
	a.ui.Exit()
	a.background.Wait()
	if a.mods != nil {
		a.mods.Close()
	}
	if a.chat != nil {
		a.report(a.chat.Close())
	}
	if a.agent != nil {
		a.agent.Close()
	}
}

// handle runs a command, or sends a message to the model. With no model, the message
// is not sent.
func (a *app) handle(ctx context.Context, message string) {
	defer a.followChat()
	if name, args, ok := parseCommand(message); ok {
		a.report(a.runCommand(ctx, name, args))
	} else if coder.IsCommand(message) {
		a.report(a.runShell(ctx, message))
	} else {
		a.sendIfModel(ctx, message)
	}
}

func (a *app) sendIfModel(ctx context.Context, message string) {
	if a.model == "" && !a.findModel(ctx) {
		a.ui.Unsent(message)
		return
	}
	a.report(a.send(ctx, message))
}

// send takes one turn.
func (a *app) send(ctx context.Context, message string, files ...model.File) error {
	a.ui.Show(func(t *transcript.Transcript) { t.Prompt(message) })
	a.chat.Steering = new(astralis.Steering)
	stopSteering := a.ui.Steer(a.chat.Steering, a.steers, a.keepUnsent)
	defer stopSteering()
	ctx, done := a.busy(ctx, "Working")
	defer done()
	a.agent.Equip(a.offer.Load().Tools, *a.only.Load(), *a.reasoning.Load())
	if a.Fenced {
		a.chat.MaxModelCalls = cmp.Or(a.env.Config.TUI.MaxTurns, config.DefaultMaxTurns)
	}
	_, err := a.chat.Send(ctx, message, a.turnOptions(), files...)
	if _, unsent := errors.AsType[*coder.UnsentError](err); unsent {
		a.ui.GiveBack(message)
	}
	if err != nil && ctx.Err() == nil {
		a.ui.GiveBack("") // what was queued may count on this turn
	}
	if stop, ok := errors.AsType[*astralis.AgentError](err); ok && stop.Limit == astralis.TurnLimit {
		return fmt.Errorf("%w; send \"go on\" to continue", stop)
	}
	return coder.Cause(err)
}

// compact has the model summarise the conversation.
func (a *app) compact(ctx context.Context, focus string) error {
	a.ui.Show(func(t *transcript.Transcript) { t.Prompt("/compact " + focus) })
	ctx, done := a.busy(ctx, "Summarizing")
	defer done()
	cut, err := a.chat.Compact(ctx, focus, a.turnOptions())
	if err == nil && !cut {
		a.ui.Note("There is nothing to leave out yet.")
	}
	return coder.Cause(err)
}

func (a *app) turnOptions() astralis.Options {
	opts := a.Session.TurnOptions(a.env)
	opts.Model = a.model
	opts.Approver = approver(a.ui, a.agent)
	opts.OnDelta = a.ui.Delta
	opts.Observe(a.ui.Event)
	opts.Observe(a.mods.Event)
	opts.Observe(a.planFollower())
	return opts
}

// busy is [console.Console.Busy] for long work, during which some commands run at once.
func (a *app) busy(ctx context.Context, label string) (_ context.Context, done func()) {
	a.running.Store(&ctx)
	stoppable, end := a.ui.Busy(ctx, label)
	return stoppable, func() {
		a.running.Store(nil)
		end()
	}
}

// report shows how a message or a command went wrong, if it did.
func (a *app) report(err error) {
	stop, stopped := errors.AsType[*astralis.InterruptedError](err)
	switch {
	case err == nil, errors.Is(err, console.ErrDismissed):
	case errors.Is(err, context.Canceled), stopped && stop.Reason == journal.Canceled:
		a.ui.Show((*transcript.Transcript).Interrupted)
	default:
		a.ui.Show(func(t *transcript.Transcript) { t.Error(err.Error()) })
	}
}

// tidyPath shortens a path under the user's home.
func tidyPath(path string) string {
	if home, err := os.UserHomeDir(); err == nil && home != "/" && realpath.Within(path, home) {
		return "~" + path[len(home):]
	}
	return path
}

// Watch runs a task's job, which is prepared. It shows the task on standard error as
// the chat shows a turn, and puts its questions to the user.
func Watch(ctx context.Context, job *session.Job) (result session.Result, err error) {
	ui, err := newConsole(job.Env, console.Options{Out: os.Stderr})
	if err != nil {
		return result, err
	}
	job.Agent.WarnTo(ui.Warn)
	job.Agent.PutServerQuestionsTo(serverAsker(ui))
	job.Options.Observe(ui.Event)
	job.Options.OnDelta = ui.Delta
	job.Options.Approver = approver(ui, job.Agent)
	err = ui.Run(ctx, func(ctx context.Context) (err error) {
		ctx, done := ui.Busy(ctx, "Working")
		defer done()
		result, err = job.Run(ctx)
		return err
	})
	return result, err
}
