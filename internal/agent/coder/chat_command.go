package coder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/hook"
	"github.com/astralis-go/astralis/internal/check"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// This file runs a command that the user types in a chat, and tells the model what has
// happened since its last reply.

// commandMark begins the prompt of such a command.
const commandMark = "!"

// IsCommand reports whether a message is a command for the user's shell. A Markdown image is not.
func IsCommand(message string) bool {
	return strings.HasPrefix(message, commandMark) && !strings.HasPrefix(message, "![")
}

// userCommandTimeout is as good as none: the user is there to interrupt.
const userCommandTimeout = 24 * time.Hour

// IsCommand reports whether the turn is a command of the user's, in which no model took part.
func (t *Turn) IsCommand() bool { return t.Step.Kind == journal.KindTool }

// RunCommand runs a message for which [IsCommand] holds, outside the sandbox and whatever the mode. It
// is a turn like any other, so it can be undone, and the model is shown it with the next prompt.
// Canceling ctx ends the command, and keeps its output so far.
func (c *Chat) RunCommand(ctx context.Context, message string, opts astralis.Options) error {
	command := strings.TrimSpace(strings.TrimPrefix(message, commandMark))
	if command == "" {
		return errors.New("put a command after the !, as in !git status, or start with a space to send it as a message")
	}
	opts = c.coder.prepare(opts)
	if err := c.coder.secrets.Wait(ctx); err != nil {
		return err
	}
	redacted := c.coder.secrets.Current().Text(command)
	_, err := takeTurn(ctx, c, Prompt{Text: commandMark + redacted}, opts, func(ctx context.Context) (done struct{}, _ error) {
		recorder, err := c.coder.startRecorder(ctx, baseline{})
		if err != nil {
			return done, err
		}
		defer c.coder.jobs.recordIn(ctx)()
		shell := recorder.goingFirst(c.coder.hidingSecrets(recorder.amongJobs(c.coder.userShell(command))))
		allow := tool.RuleFunc(func(tool.Request) tool.Decision { return tool.Allow() })
		set, err := tool.NewSet(tool.Policy{shell.Name: allow}, shell)
		if err == nil {
			_, err = astralis.Tool(ctx, set, shell.Name, tool.BashArgs{Command: redacted})
		}
		return done, errors.Join(err, c.keepJobs(ctx, recorder), recorder.close(ctx))
	})
	return err
}

// userShell returns a tool that runs the given command. The arguments of its call are
// only for the journal, and so may have lost a secret.
func (c *Coder) userShell(command string) tool.Tool {
	shell := tool.AgentBash(c.workspace, nil, tool.AgentBashOptions{
		BashOptions: tool.BashOptions{Timeout: userCommandTimeout},
		Outside:     func() bool { return true },
	})
	wrapped := shell
	wrapped.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		call.Args, _ = jsonx.Marshal(tool.BashArgs{Command: command}) // plain data
		result, err := shell.Run(ctx, call)
		if err != nil && ctx.Err() != nil && result.Details != nil {
			return asInterrupted(result), nil // with an error, its output would not be recorded
		}
		return result, err
	}
	return wrapped
}

// asInterrupted returns the result of a command that the user has ended, with the status that a shell gives one.
func asInterrupted(result tool.Result) tool.Result {
	const interrupted = 130
	result.Text = strings.TrimSuffix(result.Text, "\n") + "\n[The user interrupted it.]"
	var details tool.BashDetails
	_ = jsonx.Unmarshal(result.Details, &details) // the shell has just encoded them
	details.ExitCode = interrupted
	result.Details, _ = jsonx.Marshal(details)
	return result
}

// sinceLastReply returns what goes before the next prompt: what the hooks at the end of the model's
// last turn failed at or changed, and the commands that the user has run since. It goes by the
// journal alone, so it is right after an undo, a fork or a restart.
func (c *Chat) sinceLastReply(ctx context.Context, opts astralis.Options) string {
	var news []string // newest first
	for turn := c.head; turn != nil; turn = turn.Parent {
		if turn.IsCommand() {
			news = append(news, commandReport(turn))
		} else if slices.ContainsFunc(turn.Step.Events, isRequest) { // it has had all that came before
			news = append(news, hookReports(turn)...)
			break
		}
	}
	if len(news) == 0 {
		return ""
	}
	// As many bytes as the window has tokens are about a quarter of it.
	share := c.coder.window(ctx, opts) / len(news)
	var text strings.Builder
	for _, item := range slices.Backward(news) {
		fmt.Fprintf(&text, "<meanwhile>\n%s\n</meanwhile>\n\n", clip.Middle(item, share, "the context has no room for them"))
	}
	return c.coder.secrets.Set().Text(text.String())
}

func isRequest(e *journal.Event) bool { return e.Type == journal.TypeInferenceRequest }

// commandReport tells a model of a command that the user ran.
func commandReport(turn *Turn) string {
	output := "[It was cut short, and its output is not known.]"
	for _, e := range turn.Step.Events {
		if e.Type == journal.TypeToolResult {
			result, _ := journal.Decode[journal.ToolResult](e) // a damaged one reads as empty
			output = strings.TrimSuffix(result.Content.Text(), "\n")
		}
	}
	return fmt.Sprintf("The user ran this, outside the sandbox:\n$ %s\n%s", strings.TrimPrefix(turn.Prompt, commandMark), output)
}

// hookReports tells a model of the hooks that failed or changed a file at the end of a turn, newest first.
func hookReports(turn *Turn) (reports []string) {
	for _, e := range slices.Backward(hooksAfter(turn.Step)) {
		if run, _ := hook.In(e); run.Failure != "" || len(run.Changes) > 0 {
			reports = append(reports, run.ForModel())
		}
	}
	return reports
}

// ShownEvents returns what a view shows again of a task or a turn that is over: the
// events of its step and of its check, and of the hooks that ran at its end.
func ShownEvents(step *journal.Step) []*journal.Event {
	tries := checkSteps(step)
	return slices.DeleteFunc(eventsOf(step), func(e *journal.Event) bool {
		if e.StepID == "" {
			return e.Type != hook.Type && e.Type != check.TypeReport
		}
		return e.StepID != step.ID && !slices.ContainsFunc(tries, func(try *journal.Step) bool { return try.ID == e.StepID })
	})
}

// hooksAfter returns the events of the hooks that ran after the last reply of a step.
func hooksAfter(step *journal.Step) []*journal.Event {
	holder := "" // the id of the step that has them
	if tries := checkSteps(step); len(tries) > 0 {
		holder = tries[len(tries)-1].ID
	}
	return slices.DeleteFunc(eventsOf(step), func(e *journal.Event) bool { return e.Type != hook.Type || e.StepID != holder })
}
