package undo

import (
	"cmp"
	"time"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// undoStep is the name of the step of an undo or a redo, in a run of its own or in a chat.
const undoStep = "undo"

// Work is something that can be taken back: a task, a turn, all of a chat, an undo or a redo.
type Work struct {
	coder.Target
	// Title is the task or the prompt. An undo has that of what it took back.
	Title string
	// Journal is the path of its run's journal.
	Journal string

	workspace string
	time      time.Time // of its last call
	records   []changes.Record
	git       changes.GitMoves
	turns     []*Work    // of a whole chat
	undo      *undoFacts // nil unless it is an undo or a redo
	// undoneBy is the finished undo that has taken it back, if a timeline has found one.
	undoneBy *Work
}

// undoFacts say what an undo took back. It is finished if there is nothing to try
// again, and complete if everything came back.
type undoFacts struct {
	coder.UndoStart
	finished, complete bool
}

// IsUndo reports whether taking the work back is a redo.
func (w *Work) IsUndo() bool { return w.undo != nil && !w.undo.Redo }

// HasChanges reports whether it changed a file, or may have.
func (w *Work) HasChanges() bool { return changes.MayHaveChanged(w.records) }

// WorkOf returns all that a task, a chat or an undo did.
func WorkOf(run *journal.Run, path string) (*Work, error) {
	parts, err := partsOf(run, path)
	if err != nil {
		return nil, err
	}
	if run.Start.Workflow != coder.ChatWorkflow {
		return parts[0], nil
	}
	chat := &Work{Target: coder.Target{RunID: run.ID}, Title: run.Start.Title, Journal: path, workspace: run.Start.Cwd}
	for _, part := range parts {
		if part.undo == nil {
			chat.turns = append(chat.turns, part)
			chat.records = append(chat.records, part.records...)
			chat.git = chat.git.Then(part.git)
			chat.time = part.time
		}
	}
	return chat, nil
}

// partsOf returns the turns and undos of a chat, oldest first, or else the run as a whole.
// It leaves out the steps that a fork copied, which are another run's.
func partsOf(run *journal.Run, path string) (parts []*Work, _ error) {
	if run.Start.Workflow != coder.ChatWorkflow {
		whole, err := workIn(run, path, coder.Target{RunID: run.ID}, run.Root.Children...)
		return []*Work{whole}, err
	}
	for _, step := range run.Root.Children {
		if target := targetOf(run, step); target.RunID == run.ID {
			part, err := workIn(run, path, target, step)
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		}
	}
	return parts, nil
}

// targetOf names a step of a chat by the run that took it.
func targetOf(run *journal.Run, step *journal.Step) coder.Target {
	if fork := run.Start.Fork; fork != nil && journal.CompareIDs(step.ID, fork.Before) < 0 {
		return coder.Target{RunID: fork.RunID, StepID: step.ID}
	}
	return coder.Target{RunID: run.ID, StepID: step.ID}
}

// workIn returns what the given steps of a run did.
func workIn(run *journal.Run, path string, target coder.Target, steps ...*journal.Step) (*Work, error) {
	records, err := coder.RecordsIn(steps...)
	if err != nil {
		return nil, err
	}
	w := &Work{Target: target, Title: run.Start.Title, Journal: path, workspace: run.Start.Cwd, records: records}
	w.git = coder.GitMovesIn(steps...)
	w.time = run.Events[0].Time
	for _, step := range steps {
		w.time = step.Start.Time
		if prompt, ok := firstIn[coder.Prompt](step); ok {
			w.Title = coder.Title(prompt.Text)
		}
		if step.Name == undoStep {
			w.undo = factsOf(run, step)
			w.Title = cmp.Or(w.undo.Title, w.Title)
		}
	}
	if len(records) > 0 {
		w.time = records[len(records)-1].Time()
	}
	return w, nil
}

// factsOf reads the step of an undo.
func factsOf(run *journal.Run, step *journal.Step) *undoFacts {
	start, stated := firstIn[coder.UndoStart](step)
	if !stated {
		start = impliedStart(run, step)
	}
	if step.Status() != journal.StatusDone {
		return &undoFacts{UndoStart: start}
	}
	var outcome changes.Outcome
	end, err := journal.Decode[journal.StepEnd](step.Outcome)
	finished := err == nil && jsonx.Unmarshal(end.Output, &outcome) == nil && !outcome.Unfinished
	return &undoFacts{UndoStart: start, finished: finished, complete: finished && outcome.Complete()}
}

// impliedStart works out what an undo took back, if its journal is too old to say.
func impliedStart(run *journal.Run, step *journal.Step) coder.UndoStart {
	if run.Start.Workflow == coder.UndoWorkflow {
		var input runInput
		_ = jsonx.Unmarshal(run.Start.Input, &input) // then it is an undo of nothing that is known
		return coder.UndoStart{Of: coder.Target{RunID: input.RunID}}
	}
	head := coder.HistoryOf(run, run.Events[:step.Start.Seq]).Head()
	if head == nil {
		return coder.UndoStart{}
	}
	return coder.UndoStart{Of: targetOf(run, head.Step), Title: coder.Title(head.Prompt)}
}

// firstIn returns a step's first event of one type, if it has one that can be read.
func firstIn[P journal.Payload](step *journal.Step) (payload P, ok bool) {
	for _, e := range step.Events {
		if e.Type == payload.EventType() {
			payload, err := journal.Decode[P](e)
			return payload, err == nil
		}
	}
	return payload, false
}
