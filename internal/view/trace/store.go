package trace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/journal"
)

const (
	wholeSuffix   = ".jsonl"
	partialSuffix = ".partial"
)

// ErrNotTrace is for a file that does not begin as a trace does.
var ErrNotTrace = errors.New("not a trace")

// A Store is a folder with a file for the trace of each run.
type Store string

// UserStore returns the store in the user's state folder.
func UserStore() (Store, error) {
	dir, err := dirs.State("traces")
	return Store(dir), err
}

func (s Store) path(runID, suffix string) string { return filepath.Join(string(s), runID+suffix) }

// A File is a trace in a store.
type File struct{ RunID, Path string }

// List returns the store's traces, by falling id.
func (s Store) List() (files []File, _ error) {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range slices.Backward(entries) {
		if suffix := filepath.Ext(entry.Name()); suffix == wholeSuffix || suffix == partialSuffix {
			id := strings.TrimSuffix(entry.Name(), suffix)
			files = append(files, File{id, s.path(id, suffix)})
		}
	}
	return files, err
}

// Read sums up the trace at path. One that is damaged or unfinished gives what it has, and says so.
func Read(path string) (*Summary, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	s := newSummary("trace")
	lines := bufio.NewScanner(f)
	hasEnd := false
	for n := 1; lines.Scan(); n++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 {
			continue
		}
		var r record
		err := jsonx.Unmarshal(line, &r)
		switch {
		case s.RunID == "" && (err != nil || r.Type != typeStart):
			return nil, fmt.Errorf("%s is %w", path, ErrNotTrace)
		case err != nil:
			s.lacks(fmt.Sprintf("line %d is damaged", n))
		case r.FormatVersion > formatVersion:
			return nil, fmt.Errorf("%s has format %d, and this astralis reads up to %d: update astralis", path, r.FormatVersion, formatVersion)
		case r.Type == typeStart:
			s.RunID = cmp.Or(s.RunID, r.RunID)
		case r.Type != typeEnd:
			s.add(&journal.Event{Seq: r.Seq, Time: r.Time, Type: r.Type, StepID: r.StepID}, r.Facts)
		}
		hasEnd = r.Type == typeEnd
	}
	switch err := lines.Err(); {
	case s.RunID == "" && (err == nil || errors.Is(err, bufio.ErrTooLong)):
		return nil, fmt.Errorf("%s is %w", path, ErrNotTrace)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case !hasEnd || s.Status == journal.StatusRunning || filepath.Ext(path) == partialSuffix:
		s.Status = unknown
		s.lacks("it has no end: the run is still going, it crashed, or recording stopped")
	}
	return s, nil
}

// FromJournal sums up a run as its trace would.
func FromJournal(run journal.Summary) (*Summary, error) {
	f, err := os.Open(run.Path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	s := newSummary("journal")
	s.RunID = run.ID
	events := journal.NewReader(f)
	for {
		e, err := events.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		var start journal.RunStart
		if err == nil && e.Type == journal.TypeRunStart {
			start, err = journal.Decode[journal.RunStart](e)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", run.Path, err)
		}
		if start.Fork != nil { // the other run paid for the events that were copied
			s.Events = start.Fork.Events
		}
		if e.Seq > s.Events {
			s.add(e, recordOf(e).Facts)
		}
	}
	if s.Status == journal.StatusRunning {
		s.Status = run.Status
		s.lacks("it has no end: the run is still going, or it crashed")
	}
	return s, nil
}

// Of sums up a run that has a journal: from its trace, if it has one that lacks nothing.
func (s Store) Of(run journal.Summary) (*Summary, error) {
	if traced, err := Read(s.path(run.ID, wholeSuffix)); err == nil && traced.Complete && traced.Events == run.Events {
		return traced, nil
	}
	return FromJournal(run)
}

// Find sums up what ref names: a trace's file, a run that findRun knows, or a run of which
// only the trace is left.
func (s Store) Find(ctx context.Context, ref string, findRun func(context.Context, string) (journal.Summary, error)) (*Summary, error) {
	if info, err := os.Stat(ref); err == nil && info.Mode().IsRegular() {
		if summary, err := Read(ref); !errors.Is(err, ErrNotTrace) {
			return summary, err
		}
	}
	run, noJournal := findRun(ctx, ref)
	if noJournal == nil {
		return s.Of(run)
	}
	files, err := s.List()
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(f File) bool { return ref == "" || !strings.HasPrefix(f.RunID, ref) })
	switch len(files) {
	case 0:
		return nil, noJournal
	case 1:
		return Read(files[0].Path)
	}
	return nil, fmt.Errorf("%d traces start with %q: give more of the id", len(files), ref)
}

// Summaries sums up the store's traces, newest first and without their calls. Warn is
// told of each that can't be read.
func (s Store) Summaries(warn func(error)) (list []*Summary, _ error) {
	files, err := s.List()
	for _, file := range files {
		summary, err := Read(file.Path)
		if err != nil {
			warn(err)
			continue
		}
		summary.Calls = nil
		list = append(list, summary)
	}
	slices.SortStableFunc(list, func(a, b *Summary) int { return b.Began.Compare(a.Began) })
	return list, err
}
