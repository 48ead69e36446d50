package changes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// An Archive reads what records refer to. It changes nothing, and must be closed.
type Archive struct{ contents contents }

// OpenArchive returns the archive of a store. What was not copied, since git has it, is read from the workspace's repository.
func OpenArchive(opts Options) *Archive {
	return &Archive{contents{store: newStore(opts), repository: repositoryOf(opts)}}
}

// Close stops git, if it was needed.
func (a *Archive) Close() { a.contents.close() }

// Read returns the bytes of a version, and none if it is no regular file. Calls may not be concurrent.
func (a *Archive) Read(ctx context.Context, v Version) ([]byte, error) {
	switch {
	case v.Kind != Regular:
		return nil, nil
	case v.Hash == "" && v.Unsaved != "":
		return nil, fmt.Errorf("not saved: %s", v.Unsaved)
	}
	return a.contents.read(ctx, v)
}

// A Call is the last record of a call, with all of its changes.
type Call struct {
	Record
	// Command says that it named no files, so that whatever changed while it ran counts as its work.
	Command bool
}

// Calls joins the records of each call, and returns the calls in order. It is safe for concurrent use.
func (a *Archive) Calls(records []Record) (calls []Call) {
	for _, c := range readHistory(a.contents.store, records).calls {
		calls = append(calls, Call{c.Record, c.command})
	}
	return calls
}

// Before returns what an opening record says was there before its call: everything that was
// watched or, if the call named its files, only those.
func (a *Archive) Before(opening Record) (map[Path]Version, error) {
	parts := [][]File{opening.Files}
	for hash := opening.Snapshot; hash != ""; {
		var part snapshot
		if err := a.contents.store.getJSON(hash, &part); err != nil {
			return nil, err
		}
		parts = append(parts, part.Files)
		hash = part.Parent
	}
	files := map[Path]Version{}
	for _, part := range slices.Backward(parts) {
		for _, f := range part {
			files[f.Path] = f.Version
		}
	}
	return files, nil
}

// Start returns all that was watched in the workspace, as it was before the first of the
// records. Unknown are the paths that something else changed before they were saved.
func (a *Archive) Start(records []Record) (files map[Path]Version, unknown []Path, _ error) {
	records = recordsOf("", records)
	first := slices.IndexFunc(records, func(r Record) bool { return r.Snapshot != "" || r.Problem != "" })
	if first < 0 {
		return nil, nil, errors.New("it ran no command, so only the files that it changed were saved")
	}
	if problem := records[first].Problem; problem != "" {
		return nil, nil, errors.New(problem)
	}
	files, err := a.Before(records[first])
	if err != nil {
		return nil, nil, fmt.Errorf("the list of them can't be read: %w", err)
	}
	for _, r := range slices.Backward(records[:first+1]) {
		if r.MoreOutside > 0 {
			return nil, nil, fmt.Errorf("something else changed over %d files before its first command", maxInline)
		}
		unknown = append(unknown, r.Outside...)
		for _, f := range r.Files {
			files[f.Path] = f.Version
		}
	}
	maps.DeleteFunc(files, func(path Path, v Version) bool { return path == "" || v.Kind == Absent })
	return files, unknown, nil
}
