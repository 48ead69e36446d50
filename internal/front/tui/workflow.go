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

	"github.com/astralis-go/astralis/internal/front/tui/console"
	"github.com/astralis-go/astralis/internal/front/tui/transcript"
	"github.com/astralis-go/astralis/internal/host/launcher"
	"github.com/astralis-go/astralis/internal/session/runs"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

const (
	maxShownOutput = 16 << 10
	maxListedSteps = 200
)

func (s *session) runWorkflow(ctx context.Context, args string) error {
	path, input := cutPath(args)
	input = cmp.Or(input, "{}")
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("there is no workflow at %q; usage: /run FILE [JSON]", path)
	}
	if err := jsonx.Unmarshal([]byte(input), new(json.RawMessage)); err != nil {
		return fmt.Errorf("the input is not JSON: %w", err)
	}
	s.ui.Show(func(t *transcript.Transcript) { t.Prompt("/run " + args) })
	result, err := s.launch(ctx, path, json.RawMessage(input))
	if result.Journal == "" {
		return err
	}
	var output strings.Builder
	if s.report(err); err == nil && jsonx.Print(&output, result.Output) == nil {
		s.ui.Show(func(t *transcript.Transcript) {
			t.Markdown("```json\n" + clip.Middle(output.String(), maxShownOutput, "the journal has it all") + "```")
		})
	}
	s.lastRun = result.Journal
	s.ui.Note(result.Spend.String())
	s.showPath(result.Journal)
	return nil
}

// cutPath takes a path from the start of args, as typed or as @ completes it.
func cutPath(args string) (path, rest string) {
	args = strings.TrimPrefix(args, "@")
	path, rest = cutWord(args)
	if quoted, err := strconv.QuotedPrefix(args); err == nil {
		path, _ = strconv.Unquote(quoted) // it is known to be well formed
		rest = strings.TrimSpace(args[len(quoted):])
	}
	return expandHome(path), rest
}

func (s *session) launch(ctx context.Context, path string, input json.RawMessage) (launcher.Result, error) {
	ctx, done := s.busy(ctx, "Running "+path)
	defer done()
	program, err := launcher.Build(ctx, path, func() { s.ui.Note("Compiling " + path) })
	if err != nil {
		return launcher.Result{}, err
	}
	prints := &printer{ui: s.ui}
	defer prints.flush()
	program.Stderr = prints
	opts := s.Workflow()
	opts.Model = cmp.Or(s.Env.Config.DefaultModel, s.model)
	opts.RunsDir, opts.RunID = s.Agent().Shelf.Workflows(), journal.NewID()
	opts.Approver = approver(s.ui, nil)
	opts.Observe(s.ui.Follow())
	runs.MarkOwn(journal.PathOf(opts.RunsDir, opts.RunID), program.Source)
	return program.Run(ctx, input, opts)
}

// A printer shows the start of what a workflow prints, in whole lines.
type printer struct {
	ui      *console.Console
	partial string
	written int
}

func (p *printer) Write(text []byte) (int, error) {
	if room := 4*maxShownOutput - p.written; room > 0 {
		if p.partial += string(text[:min(len(text), room)]); len(text) >= room {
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

func (s *session) steps(context.Context, string) error {
	if s.lastRun == "" {
		return errors.New("no workflow has run yet; usage: /run FILE [JSON]")
	}
	run, err := journal.Load(s.lastRun)
	if err != nil {
		return err
	}
	s.ui.Show(func(t *transcript.Transcript) {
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
	s.showPath(s.lastRun)
	return nil
}
