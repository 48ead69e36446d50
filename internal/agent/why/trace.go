package why

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/astralis-go/astralis/internal/agent/changes"
	"github.com/astralis-go/astralis/internal/text/textdiff/align"
)

// The reasons for doubt.
const (
	doubtAlike     = "lines just like it were added, moved or removed, and they can't be told apart"
	doubtOverlap   = "a command of another run was going at the same time"
	doubtFromGit   = "the command left the file just as git had it, and so may only have put it back"
	doubtElsewhere = "it was in another folder's file with the same contents, which is gone, and may never have been this one"
	doubtJob       = "a background job was going at the same time"
	doubtCutShort  = "it appeared during or after this call, whose changes are not on record, since it was cut short or is still going"
)

// maxRenames is how many of the files that a call removed are compared with one that it created.
const maxRenames = 20

// A version is the contents of the file at one time.
type version struct {
	hash  string
	lines []string
}

func versionOf(data []byte) version {
	sum := sha256.Sum256(data)
	return version{hex.EncodeToString(sum[:]), align.Split(string(data))}
}

// An origin is where the trail of a line ends.
type origin struct {
	// write added the line. It is nil if no recorded one did.
	write *write
	doubt string
	// lost says that the trail breaks off at write, for the reason in doubt.
	lost bool
}

// A tracer follows lines back in time, one version at a step.
type tracer struct {
	history *history
	archive *changes.Archive
	// origins has one for each line that was asked about.
	origins []origin

	// at is the version that has been reached, and writes are those to its file before then.
	at     version
	writes []*write
	// order is that of the oldest write that has been passed.
	order int
	// open are the lines that this version has already.
	open []cursor
}

// A cursor is a line's index among the origins, and among the lines of the version that has been reached.
type cursor struct{ origin, line int }

// newTracer returns one for some lines of the present version, which count from 1.
func newTracer(h *history, archive *changes.Archive, now version, from, to int) *tracer {
	t := &tracer{history: h, archive: archive, at: now, order: math.MaxInt}
	for line := from; line <= to; line++ {
		t.open = append(t.open, cursor{len(t.open), line - 1})
	}
	t.origins = make([]origin, len(t.open))
	return t
}

// trace finds the origins of the lines, in the file at a real path.
func (t *tracer) trace(ctx context.Context, path string) {
	t.writes = t.history.before(path, t.order)
	for len(t.open) > 0 && ctx.Err() == nil && (len(t.writes) > 0 || t.followMove(path)) {
		w := t.writes[len(t.writes)-1]
		switch {
		case w.cutShort:
			t.passCutShort(ctx, w)
		case w.After.Hash != t.at.hash:
			t.passOutsideEdit(ctx, w)
		case w.undoes != nil:
			t.passUndo(ctx, w)
		default:
			t.passCall(ctx, w)
		}
	}
}

// followMove goes on at the path from which something else has moved the file, and reports whether there is one.
func (t *tracer) followMove(to string) bool {
	w := t.history.movedFrom(t.at.hash, t.order)
	if w == nil {
		return false
	}
	t.writes = t.history.before(w.path, w.order+1)
	if _, within := w.relative(to); !within { // many projects have a small file that is just the same
		for _, c := range t.open {
			t.origins[c.origin].doubt = doubtElsewhere
		}
	}
	return true
}

// passOutsideEdit goes back over what something else did to the file after the last write.
func (t *tracer) passOutsideEdit(ctx context.Context, last *write) {
	if !t.rewind() {
		t.stepTo(ctx, last.After, last, origin{})
	}
}

// passUndo goes back to before the work that an undo took back, whose lines have their old authors again.
func (t *tracer) passUndo(ctx context.Context, undo *write) {
	t.keepBefore(len(t.writes) - 1)
	first := slices.IndexFunc(t.writes, func(w *write) bool { return undo.undoes.Includes(w.turn) && w.Before.Hash == t.at.hash })
	if first >= 0 {
		t.keepBefore(first)
	} else if !t.rewind() {
		t.stepTo(ctx, undo.Before, undo, origin{write: undo, lost: true, doubt: "this undo brought it back, from work that is no longer on record"})
	}
}

// rewind goes back to when the file last had the same contents, as after a checkout, and reports whether it ever had.
func (t *tracer) rewind() bool {
	for i, w := range slices.Backward(t.writes) {
		switch t.at.hash {
		case w.After.Hash:
			t.writes = t.writes[:i+1]
			return true
		case w.Before.Hash:
			t.keepBefore(i)
			return true
		}
	}
	return false
}

// passCall goes back over a call, which is the origin of the lines that it added.
func (t *tracer) passCall(ctx context.Context, w *write) {
	t.keepBefore(len(t.writes) - 1)
	if len(t.writes) > 0 && w.overlaps(t.writes[len(t.writes)-1]) {
		t.passOverlap(ctx, w, t.writes[len(t.writes)-1])
		return
	}
	if w.Command && t.passRestore(w) {
		return
	}
	added := origin{write: w}
	switch {
	case w.Command && w.After.Blob != "":
		added.doubt = doubtFromGit
	case w.besideJob:
		added.doubt = doubtJob
	}
	before := w.Before
	if source, renamed := t.renamedFrom(ctx, w); renamed {
		before = source.Before
		t.writes = t.history.before(w.pathOf(source.Path), w.order)
	}
	t.stepTo(ctx, before, w, added)
}

// passRestore goes back to the version that a command only put back, and reports whether it did. That is
// one which git has, or which the same turn had replaced, as when a stash is made and then popped.
func (t *tracer) passRestore(w *write) bool {
	for i, earlier := range slices.Backward(t.writes) {
		if earlier.turn == w.turn && earlier.Before.Hash == t.at.hash {
			t.keepBefore(i)
			return true
		}
	}
	return w.After.Blob != "" && t.rewind()
}

// passOverlap goes back over a command that also saw an earlier write, to where that left the file.
func (t *tracer) passOverlap(ctx context.Context, w, earlier *write) {
	t.stepTo(ctx, earlier.After, w, origin{write: w})
	earlier.disputed = earlier.Command
}

// passCutShort goes back over a call that may have written any line which is newer than its start.
func (t *tracer) passCutShort(ctx context.Context, w *write) {
	t.keepBefore(len(t.writes) - 1)
	files, err := t.archive.Before(w.Record)
	before, saved := files[w.Path]
	if err == nil && (saved || w.Command) && before.Hash != t.at.hash {
		t.stepTo(ctx, before, w, origin{write: w, lost: true, doubt: doubtCutShort})
	}
}

// renamedFrom returns the removal of the file that a call moved to the path of w, perhaps with edits.
func (t *tracer) renamedFrom(ctx context.Context, w *write) (source changes.Change, found bool) {
	var sameName, others []changes.Change
	for _, c := range w.Changes {
		switch {
		case c.Before.Kind != changes.Regular || c.After.Kind == changes.Regular:
		case filepath.Base(string(c.Path)) == filepath.Base(w.path):
			sameName = append(sameName, c)
		default:
			others = append(others, c)
		}
	}
	removed := slices.Concat(sameName, others)
	if i := slices.IndexFunc(removed, func(c changes.Change) bool { return c.Before.Hash == t.at.hash }); i >= 0 {
		return removed[i], true
	}
	if w.Before.Kind == changes.Regular {
		return source, false
	}
	most := 0
	for _, c := range removed[:min(len(removed), maxRenames)] {
		old, err := t.read(ctx, c.Before)
		if err != nil && c.Before.Size <= maxFileBytes { // it may be the one, so the trail ends there
			return c, true
		}
		if kept := keptLines(old, t.at); kept > most && 2*kept >= min(len(old.lines), len(t.at.lines)) {
			source, most = c, kept
		}
	}
	return source, most > 0
}

// keptLines counts the lines that one version surely has from another.
func keptLines(before, after version) (n int) {
	for _, source := range align.Lines(before.lines, after.lines) {
		if source.Line != align.New && !source.Guess {
			n++
		}
	}
	return n
}

// keepBefore passes the writes from index i on.
func (t *tracer) keepBefore(i int) {
	t.order = t.writes[i].order
	t.writes = t.writes[:i]
}

// stepTo goes back to a version in the record of w. The lines that it lacks have the given origin.
func (t *tracer) stepTo(ctx context.Context, v changes.Version, w *write, added origin) {
	earlier, err := t.read(ctx, v)
	if err != nil {
		added = origin{write: w, lost: true, doubt: fmt.Sprintf("the file as it was around this call can't be read (%v)", err)}
	}
	if added.write != nil && added.write.disputed && !added.lost {
		added.doubt = doubtOverlap
	}
	sources := align.Lines(earlier.lines, t.at.lines)
	still := t.open[:0]
	for _, c := range t.open {
		source, o := sources[c.line], &t.origins[c.origin]
		if source.Guess {
			o.doubt = doubtAlike
		}
		switch {
		case source.Line != align.New:
			still = append(still, cursor{c.origin, source.Line})
		case added.doubt != "":
			*o = added
		default:
			o.write = added.write
		}
	}
	t.at, t.open = earlier, still
}

// read returns a stored version. What is no regular file has no hash and no lines.
func (t *tracer) read(ctx context.Context, v changes.Version) (version, error) {
	if v.Hash == t.at.hash {
		return t.at, nil
	}
	if v.Size > maxFileBytes {
		return version{}, fmt.Errorf("it is over %d MiB", maxFileBytes>>20)
	}
	data, err := t.archive.Read(ctx, v)
	return version{v.Hash, align.Split(string(data))}, err
}
