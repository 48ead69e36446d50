package changes

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/text/textdiff/unified"
)

const (
	maxSummaryFiles = 1000
	maxDiffInput    = 2 << 20
	maxDiff         = 64 << 10
	maxDiffs        = 512 << 10
)

// A Summary is the net effect of some calls.
type Summary struct {
	Files    []FileSummary `json:"files"`
	More     int           `json:"more,omitzero"`      // changed paths that are not listed
	Outside  []Path        `json:"outside,omitempty"`  // changed between the calls, by something else
	Problems []string      `json:"problems,omitempty"` // why the list may be incomplete
	// Unconfined says that a call ran outside the sandbox, and so could change what is not watched. The caller sets it.
	Unconfined bool `json:"unconfined,omitzero"`
}

// Status is what became of a path.
type Status string

// The statuses.
const (
	Created  Status = "created"
	Modified Status = "modified"
	Deleted  Status = "deleted"
)

// A FileSummary is the net effect on one path.
type FileSummary struct {
	Path    Path   `json:"path"`
	Kind    Kind   `json:"kind"`
	Status  Status `json:"status"`
	Ignored bool   `json:"ignored,omitzero"` // a command changed it, and ignore rules cover it
	Added   int    `json:"added,omitzero"`   // lines
	Removed int    `json:"removed,omitzero"`
	Diff    string `json:"diff,omitzero"` // unified
	// Notes give what the diff doesn't, or why there is none.
	Notes []string `json:"notes,omitempty"`
}

// Summarize shows what the recorded calls changed: one call, or a whole run. It
// does not look at the workspace. Once ctx is done it goes on for only a moment,
// and then lists the remaining files without their diffs.
func Summarize(ctx context.Context, opts Options, records []Record) Summary {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	opts.Added = addedIn(records)
	var s Summary
	d := differ{private: opts.Private, room: maxDiffs}
	for _, folder := range append([]string{""}, opts.Added...) {
		s.add(ctx, &d, opts, Path(folder), records)
	}
	return s
}

// add takes in the changes to an added folder, or to the workspace if it is "".
func (s *Summary) add(ctx context.Context, d *differ, opts Options, folder Path, records []Record) {
	d.contents = contents{store: newStore(opts), repository: repositoryOf(opts.forFolder(folder))}
	defer d.close()

	records = recordsOf(folder, records)
	h := readHistory(d.store, records)
	if IsCutShort(records) {
		h.note("a call was cut short, and its changes are missing here; undo finds them")
	}
	net, _ := h.net(others{})
	net = slices.DeleteFunc(net, (*netChange).isNothing)
	// A folder that came or went with its files needs no line of its own.
	parents := map[Path]bool{}
	for _, c := range net {
		parents[c.Path.parent()] = true
	}
	net = slices.DeleteFunc(net, func(c *netChange) bool {
		return parents[c.Path] && !c.unseen && (c.Before.Kind == Absent || c.After.Kind == Absent)
	})

	slices.Sort(h.outside)
	outside, more := firstN(slices.Compact(h.outside), maxInline)
	more += h.moreOutside
	if more > 0 {
		h.note(fmt.Sprintf("%d further paths changed between tool calls", more))
	}
	for _, path := range outside {
		s.Outside = append(s.Outside, path.in(folder))
	}
	s.Problems = append(s.Problems, h.problems...)
	net, more = firstN(net, maxSummaryFiles-len(s.Files))
	s.More += more
	for _, c := range net {
		c.Path = c.Path.in(folder)
		s.Files = append(s.Files, d.summarize(ctx, c))
	}
}

// A differ makes the diffs of one summary, until its room for them, in bytes, is used up.
type differ struct {
	contents
	private func(path string) bool
	room    int
}

// summarize describes the net change to one path.
func (d *differ) summarize(ctx context.Context, c *netChange) FileSummary {
	f := FileSummary{Path: c.Path, Kind: c.After.Kind, Status: Modified, Ignored: c.Ignored}
	note := func(format string, args ...any) { f.Notes = append(f.Notes, fmt.Sprintf(format, args...)) }
	switch {
	case c.Before.Kind == Absent && c.After.Kind != Absent:
		f.Status = Created
	case c.After.Kind == Absent:
		f.Status, f.Kind = Deleted, c.Before.Kind
	case c.Before.Kind != c.After.Kind:
		note("was a %s", c.Before.Kind)
	case c.Before.Mode != c.After.Mode:
		note("mode %v, was %v", c.After.Mode, c.Before.Mode)
	}
	if c.Before.Target != "" {
		note("pointed to %v", c.Before.Target)
	}
	if c.After.Target != "" {
		note("points to %v", c.After.Target)
	}
	if c.lastSave != nil {
		note("also changed by something else between tool calls")
	}
	switch {
	case c.unseen && c.isOnlyOutput():
		note("only caches or build output")
	case c.unseen:
		note("its contents were not saved")
	case c.Before.Unsaved != "" && c.Before.Kind != Folder && !c.Before.sameContent(c.After):
		note("not saved: %s", c.Before.Unsaved)
	case c.Before.Kind != Regular && c.After.Kind != Regular || c.Before.sameContent(c.After):
	default:
		if why := d.diff(ctx, c.Change, &f); why != "" {
			note("no diff: %s", why)
		}
	}
	return f
}

// diff fills in the file's diff, or returns why it did not.
func (d *differ) diff(ctx context.Context, c Change, f *FileSummary) (why string) {
	switch {
	case d.private != nil && d.private(string(c.Path)):
		return "it is private"
	case c.Ignored:
		return "it is ignored"
	case max(c.Before.Size, c.After.Size) > maxDiffInput:
		return fmt.Sprintf("it is larger than %d MiB", maxDiffInput>>20)
	case d.room <= 0:
		return "the summary is full"
	case ctx.Err() != nil:
		return "interrupted"
	}
	path := Path(strings.TrimPrefix(string(c.Path), "/"))
	names := [2]string{("a/" + path).String(), ("b/" + path).String()}
	var texts [2][]byte
	for i, v := range [2]Version{c.Before, c.After} {
		if v.Kind != Regular {
			names[i] = os.DevNull
			continue
		}
		var err error
		texts[i], err = d.read(ctx, v)
		switch {
		case ctx.Err() != nil:
			return "interrupted"
		case err != nil:
			return reason(err)
		case bytes.IndexByte(texts[i], 0) >= 0 || !utf8.Valid(texts[i]):
			return "it is not UTF-8 text"
		}
	}
	diff := unified.Compare(string(texts[0]), string(texts[1]))
	if len(diff.Hunks) == 0 {
		return "it is empty"
	}
	patch := fmt.Appendf(nil, "--- %s\n+++ %s\n%s", names[0], names[1], diff)
	f.Added = diff.Count(unified.Added)
	f.Removed = diff.Count(unified.Removed)
	if limit := min(maxDiff, d.room); len(patch) > limit {
		kept := bytes.LastIndexByte(patch[:limit], '\n') + 1
		f.Notes = append(f.Notes, fmt.Sprintf("the last %d lines of the diff are left out", bytes.Count(patch[kept:], []byte("\n"))))
		patch = patch[:kept]
		d.room -= limit - kept
	}
	f.Diff = string(patch)
	d.room -= len(patch)
	return ""
}
