package tui

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/astralis-go/astralis/internal/front/slash"
	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/session"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

const (
	maxShownOutput = 16 << 10
	maxShownPrints = 64 << 10
	maxListedSteps = 200
)

func (a *app) runWorkflow(ctx context.Context, args string) error {
	path, input := cutPath(args)
	input = cmp.Or(input, "{}")
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("there is no workflow at %q; usage: /run FILE [JSON]", path)
	}
	if err := jsonx.Unmarshal([]byte(input), new(json.RawMessage)); err != nil {
		return fmt.Errorf("the input is not JSON: %w", err)
	}
	a.ui.Show(func(t *transcript.Transcript) { t.Prompt("/run " + args) })
	result, err := a.launch(ctx, path, json.RawMessage(input))
	if result.Journal == "" {
		return err
	}
	a.report(err)
	var output strings.Builder
	if err == nil && jsonx.Print(&output, result.Output) == nil {
		a.ui.Show(func(t *transcript.Transcript) {
			t.Markdown("```json\n" + clip.Middle(output.String(), maxShownOutput, "the journal has it all") + "```")
		})
	}
	if lines := session.ListFailedItems(result); lines != nil {
		a.ui.Warn(errors.New(strings.Join(lines, "\n") + "\nretry with: astralis resume " + result.RunID))
	}
	a.lastRun = result.Journal
	a.ui.Note(result.Spend.String())
	a.showPath(result.Journal)
	return nil
}

// cutPath takes a path from the start of args, as typed or as @ completes it.
func cutPath(args string) (path, rest string) {
	args = strings.TrimPrefix(args, "@")
	path, rest = slash.CutWord(args)
	if quoted, err := strconv.QuotedPrefix(args); err == nil {
		path, _ = strconv.Unquote(quoted) // it is known to be well formed
		rest = strings.TrimSpace(args[len(quoted):])
	}
	return expandHome(path), rest
}

// launch builds a workflow and runs it, with its steps, prints and questions in the chat.
func (a *app) launch(ctx context.Context, path string, input json.RawMessage) (session.Result, error) {
	ctx, done := a.busy(ctx, "Running "+path)
	defer done()
	program, err := a.Session.Build(ctx, path, func() { a.ui.Note("Compiling " + path) })
	if err != nil {
		return session.Result{}, err
	}
	prints := &printer{ui: a.ui}
	defer prints.flush()
	program.Stderr = prints
	opts := a.Session.WorkflowOptions(a.env)
	opts.Model = a.workflowModel()
	opts.Approver = approver(a.ui, nil)
	opts.Observe(a.ui.Follow())
	return a.Session.StartWorkflow(ctx, program, input, opts)
}

// workflowModel is the chat's model if a flag named one. Otherwise the config's default comes
// first, as it does for `astralis run`.
func (a *app) workflowModel() string {
	if a.Session.Engine.Model != "" {
		return cmp.Or(a.model, a.Session.Engine.Model)
	}
	return cmp.Or(a.env.Config.DefaultModel, a.model)
}

// A printer shows the start of what a workflow prints, in whole lines.
type printer struct {
	ui      *console.Console
	partial string
	written int
}

func (p *printer) Write(text []byte) (int, error) {
	if room := maxShownPrints - p.written; room > 0 {
		p.partial += string(text[:min(len(text), room)])
		if len(text) >= room {
			p.partial += "\n(the rest of what it prints is not shown)\n"
		}
	}
	p.written += len(text)
	if end := strings.LastIndexByte(p.partial, '\n'); end >= 0 {
		p.ui.Note(p.partial[:end])
		p.partial = p.partial[end+1:]
	}
	return len(text), nil
}

func (p *printer) flush() {
	if p.partial != "" {
		p.ui.Note(p.partial)
	}
}

func (a *app) steps(context.Context, string) error {
	if a.lastRun == "" {
		return errors.New("no workflow has run yet; usage: /run FILE [JSON]")
	}
	run, err := journal.Load(a.lastRun)
	if err != nil {
		return err
	}
	a.ui.Show(func(t *transcript.Transcript) {
		var rows []string
		for step := range run.Root.Descendants() {
			if len(rows) == maxListedSteps {
				rows = append(rows, transcript.Margin+t.Muted.Render("… `astralis journal` lists the rest"))
				break
			}
			rows = append(rows, t.StepRow(step))
		}
		t.Block(rows...)
	})
	a.showPath(a.lastRun)
	return nil
}
