package why_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/why"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// A project is a workspace whose tasks are tracked and journaled as the agent's are.
type project struct {
	testing.TB
	opts     changes.Options
	runsDir  string
	journals []string
}

func newProject(tb testing.TB) *project {
	opts := changes.Options{Workspace: realpath.Of(tb.TempDir()), Store: tb.TempDir(), Lazy: true}
	return &project{TB: tb, opts: opts, runsDir: tb.TempDir()}
}

func (p *project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) path(name string) string { return filepath.Join(p.opts.Workspace, name) }

func (p *project) save(name, text string) {
	p.check(os.WriteFile(p.path(name), []byte(text), 0o644))
}

func (p *project) ask(place string) *why.Answer {
	p.Helper()
	question, err := why.Parse(place, p.path)
	p.check(err)
	answer, err := why.Ask(p.Context(), question, p.journals, p.opts)
	p.check(err)
	return answer
}

// A run is a journal that is being written, with one step.
type run struct {
	*project
	*journal.Writer
	tracker *changes.Tracker
	records []changes.Record
}

func (p *project) startRun(workflow string, input any, step journal.StepStart) *run {
	w, err := journal.Create(p.runsDir, journal.NewID())
	p.check(err)
	p.journals = append(p.journals, w.Path())
	text, err := jsonx.Marshal(input)
	p.check(err)
	_, err = w.Write("", journal.RunStart{Workflow: workflow, FormatVersion: journal.FormatVersion, Cwd: p.opts.Workspace, Input: text})
	p.check(err)
	r := &run{project: p, Writer: w}
	r.log(step)
	return r
}

func (p *project) startTask(prompt string) *run {
	r := p.startRun(coder.TaskWorkflow, coder.Brief{Task: prompt}, journal.StepStart{Kind: journal.KindAgent, Name: "task"})
	opts := p.opts
	opts.Git = changes.Answered(changes.GitState{})
	var err error
	r.tracker, err = changes.Track(opts)
	p.check(err)
	return r
}

func (r *run) log(event journal.Payload) {
	_, err := r.Write("1", event)
	r.check(err)
}

func (r *run) keep(record changes.Record) error {
	r.records = append(r.records, record)
	r.log(record)
	return nil
}

// begin starts a call that comes with some words. If it names no file, it is a command.
func (r *run) begin(words string, files ...string) (end func()) {
	r.log(journal.InferenceResponse{Model: "fake/m", Reply: model.Reply{Content: model.TextContent(words)}})
	r.log(journal.ToolCall{Tool: "tool", Args: []byte("{}")})
	opening, done, err := r.tracker.Begin(r.Context(), files...)
	r.check(err)
	r.check(r.keep(opening))
	return func() {
		r.check(r.keep(done()))
		r.log(journal.ToolResult{Tool: "tool"})
	}
}

// write makes a call that writes a file.
func (r *run) write(words, name, text string) {
	defer r.begin(words, name)()
	r.save(name, text)
}

func (r *run) end() *run {
	if r.tracker != nil {
		r.tracker.Close()
	}
	r.check(r.Close())
	return r
}

// undo takes back a run. The first release did not say which.
func (p *project) undo(of *run, asFirstRelease bool) *run {
	r := p.startRun(coder.UndoWorkflow, struct{}{}, journal.StepStart{Kind: journal.KindDo, Name: "undo"})
	if !asFirstRelease {
		r.log(coder.UndoStart{Of: coder.Target{RunID: of.RunID()}})
	}
	_, err := changes.Undo(p.Context(), p.opts, changes.Request{Records: of.records, Force: true}, r.keep)
	p.check(err)
	return r.end()
}

// authors returns, for each line, the words of the call that wrote it, or else the kind of
// its author. One that is in doubt has a question mark.
func authors(answer *why.Answer) (list []string) {
	for _, r := range answer.Ranges {
		author := string(r.By)
		if r.By == why.Model {
			author = r.Call.Words
		}
		if r.Doubt != "" {
			author += "?"
		}
		for range r.To - r.From + 1 {
			list = append(list, author)
		}
	}
	return list
}
