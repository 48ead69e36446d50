package coder

import (
	"context"
	"slices"
	"sort"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool"
)

// TrackOptions say how a workspace's files are saved and put back. RunsDir is the
// absolute path of the folder for journals, which is left alone.
func TrackOptions(workspace, runsDir string) (changes.Options, error) {
	store, err := dirs.State("undo")
	return changes.Options{Workspace: workspace, Store: store, Skip: append(dirs.Own(), runsDir), Private: tool.IsSecret}, err
}

// RecordsIn returns the records of what the steps changed, in order.
func RecordsIn(steps ...*journal.Step) (records []changes.Record, err error) {
	for _, step := range steps {
		for _, e := range eventsOf(step) {
			if e.Type != changes.TypeFileChanges {
				continue
			}
			record, err := journal.Decode[changes.Record](e)
			if err != nil {
				return nil, err
			}
			records = append(records, record)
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

// Changes returns the net effect of the turns in the chat's thread, with secrets redacted.
func (c *Chat) Changes(ctx context.Context) (changes.Summary, error) {
	var steps []*journal.Step
	for _, turn := range c.Thread() {
		steps = append(steps, turn.Step)
	}
	records, err := RecordsIn(steps...)
	if err != nil {
		return changes.Summary{}, err
	}
	opts, err := TrackOptions(c.coder.workspace, c.coder.runsDir)
	if err != nil {
		return changes.Summary{}, err
	}
	summary := changes.Summarize(ctx, opts, records)
	for i, file := range summary.Files {
		summary.Files[i].Diff = c.coder.secrets.Set().Text(file.Diff)
	}
	return summary, nil
}
