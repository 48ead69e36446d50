package coder

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/agent/seen"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// shown is what the model has been shown in a task, or in one thread of a chat.
type shown struct {
	// files keeps the model from writing over what it has not seen.
	files seen.Files
	// instructions has as its keys the folders and rules whose text has been handed out since
	// the last cut of the context.
	instructions sync.Map
	// subAgents has a *shown for each that is at work, by the step of its call.
	subAgents sync.Map
}

// checkedWrite returns the tool "write", for a model that has seen the given files.
func (c *Coder) checkedWrite(files *seen.Files) tool.Tool {
	return tool.CheckedWrite(func(w tool.Overwrite) error {
		if c.Permissions().Read != mode.Allow {
			w.MaxBytes = 1 // no room for the file's text, which would be a read
		}
		return files.Check(w, c.secrets.Set().Text)
	})
}

// withRefusals puts what a refused write shows into its result, and so into the journal.
func withRefusals(write tool.Tool) tool.Tool {
	run := write.Run
	write.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		result, err := run(ctx, call)
		if refusal, ok := errors.AsType[*seen.Refusal](err); ok {
			result.Details, _ = jsonx.Marshal(refusal) // plain data
		}
		return result, err
	}
	return write
}

// shownIn returns what the model was shown in a task that another run goes on from.
func shownIn(task *journal.Run) *shown {
	s := new(shown)
	for _, step := range task.Root.Children {
		for _, e := range standingEvents(step) {
			e.Seq -= task.Events[len(task.Events)-1].Seq + 1 // so that it comes before all of the new run
			s.note(e)
		}
	}
	return s
}

// noteStep takes in what an agent step showed its model.
func (s *shown) noteStep(step *journal.Step) {
	for _, e := range standingEvents(step) {
		s.note(e)
	}
	for _, call := range step.Children {
		if call.Outcome == nil { // any sub-agent under it may go on
			for _, sub := range call.Children {
				s.noteStep(sub)
			}
		}
	}
}

// standingEvents returns copies of an agent step's events, in the attempt that stands.
func standingEvents(step *journal.Step) (events []journal.Event) {
	if len(step.Actions) == 0 {
		return nil
	}
	for _, e := range step.Events {
		if e.Seq >= step.Actions[0].Begin.Seq || e.Type == TypePrompt {
			events = append(events, *e)
		}
	}
	return events
}

// note takes in what an event showed the model, or one of its sub-agents.
func (s *shown) note(e journal.Event) {
	s = s.toStep(e.StepID)
	switch e.Type {
	case TypePrompt:
		prompt, _ := journal.Decode[Prompt](&e) // what is damaged has not been seen
		s.files.NotePrompt(cmp.Or(prompt.Sent, prompt.Text), e.Seq)
	case changes.TypeFileChanges:
		record, _ := journal.Decode[changes.Record](&e)
		for _, change := range record.Changes {
			if !change.Background {
				s.files.NoteChange(filepath.Join(string(record.Folder), string(change.Path)), change.Before.Hash, change.After.Hash)
			}
		}
	case journal.TypeContextCut:
		s.instructions.Clear()
	}
	s.files.Note(&e)
}
