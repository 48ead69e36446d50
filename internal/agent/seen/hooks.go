package seen

import (
	"github.com/astralis-go/astralis/internal/agent/hook"
	"github.com/astralis-go/astralis/internal/text/textdiff/unified"
	"github.com/astralis-go/astralis/journal"
)

// noteHook takes in the diffs that the model is shown of what a hook, such as a formatter, changed.
func (f *Files) noteHook(e *journal.Event) {
	run, _ := hook.In(e)
	if run.Point == hook.BeforeTool {
		return // the model is shown none of those
	}
	for _, change := range run.Changes {
		var edits []edit
		for _, hunk := range unified.Parse(change.Diff).Hunks {
			if before := hunk.Text(unified.Removed); before != "" {
				edits = append(edits, edit{e.Seq, toLF(before), toLF(hunk.Text(unified.Added))})
			}
		}
		revise := func(file knownFile) knownFile { return file.withEdits(edits) }
		u := update{path: change.Path, byModel: true, revise: revise}
		if run.Point == hook.AfterEdit {
			f.afterResult = append(f.afterResult, u)
		} else {
			f.pending = append(f.pending, u)
		}
	}
}
