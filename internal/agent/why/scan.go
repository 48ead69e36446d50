package why

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

// A call is one that may have written, with where it is recorded.
type call struct {
	changes.Call
	journal string
	// seq is that of its last record.
	seq int
	// workspace is the real path of its run's folder.
	workspace string
	// turn is the step, at the top of its run, that an undo of it would name.
	turn coder.Target
	// undoes is set if it is an undo or a redo. It is empty if the journal is too old to say of what.
	undoes *coder.Target
	// besideJob says that it is a command, and that a background job of its run was going too.
	besideJob bool
	// applies is the id of the attempt whose changes it applies, if it does.
	applies string
	// attempt has that attempt's own calls.
	attempt []*call
}

// pathOf returns the absolute path of one in the call's record.
func (c *call) pathOf(path changes.Path) string {
	return filepath.Join(cmp.Or(string(c.Folder), c.workspace), string(path))
}

// relative is the reverse of pathOf, and reports whether the path is in the call's folder.
func (c *call) relative(path string) (changes.Path, bool) {
	rest, within := strings.CutPrefix(path, c.pathOf("")+"/")
	return changes.Path(rest), within
}

// scanAll returns the calls of all the journals. One that a fork has copied is there once.
func scanAll(ctx context.Context, archive *changes.Archive, journals []string) []*call {
	found := make([][]*call, len(journals))
	var scans errgroup.Group
	scans.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range journals {
		scans.Go(func() error {
			if ctx.Err() == nil {
				found[i] = scanWithAttempts(archive, path)
			}
			return nil
		})
	}
	_ = scans.Wait() // none fails

	calls := slices.Concat(found...)
	slices.SortStableFunc(calls, func(a, b *call) int { return strings.Compare(a.turn.RunID, b.turn.RunID) }) // ids rise with time
	seen := map[string]bool{}
	return slices.DeleteFunc(calls, func(c *call) bool {
		copied := seen[c.Call.Call]
		seen[c.Call.Call] = true
		return copied
	})
}

// scanWithAttempts is scan, and also reads the attempts that the run applied.
func scanWithAttempts(archive *changes.Archive, path string) []*call {
	calls := scan(archive, path)
	for _, c := range calls {
		if c.applies != "" {
			c.attempt = scan(archive, store.AttemptPath(filepath.Dir(filepath.Dir(path)), c.applies))
		}
	}
	return calls
}

// scan returns the calls of one journal.
func scan(archive *changes.Archive, path string) (calls []*call) {
	var start journal.RunStart
	var records []changes.Record
	steps := map[string]call{} // what the events of a step have said of its calls
	last := map[string]call{}  // by the id of a call
	for _, e := range readEvents(path) {
		step := steps[e.StepID]
		switch e.Type {
		case journal.TypeRunStart:
			start, _ = journal.Decode[journal.RunStart](e) // a damaged one is of no agent
		case journal.TypeStepStart:
			step.undoes = new(coder.Target)
		case coder.TypeUndoStart:
			undo, _ := journal.Decode[coder.UndoStart](e) // then it does not say of what
			step.undoes = &undo.Of
		case coder.TypeAttemptApplied:
			applied, _ := journal.Decode[coder.AttemptApplied](e) // then its lines are of no known call
			step.applies = applied.RunID
		case changes.TypeFileChanges:
			if record, err := journal.Decode[changes.Record](e); err == nil {
				records = append(records, record)
				top, _, _ := strings.Cut(e.StepID, ".")
				step.turn = coder.Target{RunID: e.RunID, StepID: top}
				step.seq = e.Seq
				last[record.Call] = step
			}
		}
		steps[e.StepID] = step
	}
	if !coder.IsAgents(start.Workflow) {
		return nil
	}
	workspace := realpath.Of(start.Cwd)
	all := archive.Calls(records)
	for _, joined := range all {
		if len(joined.Changes) == 0 && !joined.Open {
			continue
		}
		c := last[joined.Call]
		c.Call, c.journal, c.workspace = joined, path, workspace
		c.besideJob = joined.Command && slices.ContainsFunc(all, func(other changes.Call) bool { return spans(other, joined) })
		calls = append(calls, &c)
	}
	return calls
}

// spans reports whether one call of a run lasted through another, as the one that stands for its jobs does.
func spans(outer, inner changes.Call) bool {
	return outer.Folder == inner.Folder && outer.Started.Before(inner.Started) && (outer.Open || outer.Ended.After(inner.Ended))
}

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 128<<10) }}

// readEvents returns the few events of a journal that say what was written, and passes over
// the others without decoding them. It skips what it can't read.
func readEvents(path string) (events []*journal.Event) {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	in := readers.Get().(*bufio.Reader)
	defer readers.Put(in)
	in.Reset(f)
	for {
		line, err := nextWanted(in)
		line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		if e := new(journal.Event); line != nil && jsonx.Unmarshal(line, e) == nil {
			events = append(events, e)
		}
		if err != nil {
			return events
		}
	}
}

// nextWanted reads a line, and returns it if it is wanted. It is valid until the next read.
func nextWanted(in *bufio.Reader) (line []byte, err error) {
	part, err := in.ReadSlice('\n')
	wanted := isWanted(part)
	for ; err == bufio.ErrBufferFull; part, err = in.ReadSlice('\n') { //nolint:errorlint // it is never wrapped
		if wanted {
			line = append(line, part...)
		}
	}
	switch {
	case !wanted:
		return nil, err
	case line != nil:
		return append(line, part...), err
	}
	return part, err
}

// isWanted reports whether the start of a line is that of an event which scan has a use for.
func isWanted(line []byte) bool {
	_, rest, _ := bytes.Cut(line, []byte(`"type":"`))
	name, rest, _ := bytes.Cut(rest, []byte(`"`))
	switch journal.Type(name) {
	case journal.TypeRunStart, changes.TypeFileChanges, coder.TypeUndoStart, coder.TypeAttemptApplied:
		return true
	case journal.TypeStepStart: // the first release marks an undo only by the name of its step
		return bytes.Contains(rest, []byte(`"kind":"do","name":"undo"`))
	}
	return false
}
