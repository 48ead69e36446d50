package coder

import (
	"context"
	"path/filepath"
	"slices"
	"sort"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

func trackOptions(workspace, runsDir string) (changes.Options, error) {
	store, err := dirs.State("undo")
	runsDir, _ = filepath.Abs(runsDir) // the workspace is known, so the working folder is
	return changes.Options{Workspace: workspace, Store: store, Skip: append(dirs.Own(), runsDir), Private: tool.IsSecret}, err
}

// recordsIn returns the records of what the steps changed, in order.
func recordsIn(steps ...*journal.Step) (records []changes.Record, err error) {
	for _, step := range steps {
		for _, e := range eventsOf(step) {
			if e.Type != TypeFileChanges {
				continue
			}
			change, err := journal.Decode[FileChanges](e)
			if err != nil {
				return nil, err
			}
			records = append(records, change.Record)
		}
	}
	return records, nil
}

// eventsOf returns the events of a step at the top of a run, with those that the
// workflow wrote after it and before the next step.
func eventsOf(step *journal.Step) []*journal.Event {
	if len(step.Events) == 0 {
		return nil
	}
	root := step.Parent
	firstAfter := func(s *journal.Step) int {
		return sort.Search(len(root.Events), func(i int) bool { return root.Events[i].Seq > s.Events[0].Seq })
	}
	end := len(root.Events)
	next := sort.Search(len(root.Children), func(i int) bool { return journal.CompareIDs(root.Children[i].ID, step.ID) > 0 })
	if next < len(root.Children) && len(root.Children[next].Events) > 0 {
		end = firstAfter(root.Children[next])
	}
	events := slices.Concat(step.Events, root.Events[min(firstAfter(step), end):end])
	slices.SortFunc(events, func(a, b *journal.Event) int { return a.Seq - b.Seq })
	return events
}

// Changes returns the net effect of the given steps of a run in this workspace.
func (c *Coder) Changes(ctx context.Context, steps ...*journal.Step) (changes.Summary, error) {
	records, err := recordsIn(steps...)
	if err != nil {
		return changes.Summary{}, err
	}
	opts, err := trackOptions(c.workspace, c.runsDir)
	if err != nil {
		return changes.Summary{}, err
	}
	summary := changes.Summarize(ctx, opts, records)
	for i, file := range summary.Files {
		summary.Files[i].Diff = c.secrets.Set().Text(file.Diff)
	}
	return summary, nil
}
