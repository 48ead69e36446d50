package changes

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

const (
	maxFileSize = 64 << 20
	// maxSourceSize divides source from data, among the files that are not ignored.
	maxSourceSize = 1 << 20
)

var (
	errTooLarge = fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)
	errNoRoom   = errors.New("there was too much to save at once")
)

func isSource(v Version, ignored bool) bool { return !ignored && v.Size <= maxSourceSize }

// A room is how many more bytes a scan may copy to the store. What is taken is never given back.
type room = semaphore.Weighted

// capture reads the files and links that a scan found, and copies to the store what git does
// not have. A file that can't be saved says why in its version.
func (t *tree) capture(ctx context.Context, found []*finding, scope scope) error {
	var queue []*finding
	var notInGit int64
	for _, f := range found {
		if f.now.Kind == Regular || f.now.Kind == Symlink {
			queue = append(queue, f)
			f.tracked = t.index.has(f.path)
			if !f.tracked && f.now.Size <= maxFileSize {
				notInGit += onDisk(f.now.Size)
			}
		}
	}
	if scope.speculative && notInGit > t.store.limit/32 {
		return errNoRoom
	}
	if t.oldestObject == "" {
		if hash, err := t.store.putJSON(rand.Text()); err == nil { // else the copies fail too, and say why
			t.oldestObject = hash
		}
	}

	// Tracked files get the room first, and then small ones.
	rank := func(f *finding) int64 {
		if f.tracked {
			return f.now.Size
		}
		return maxFileSize + f.now.Size
	}
	slices.SortFunc(queue, func(a, b *finding) int { return cmp.Compare(rank(a), rank(b)) })

	// Files that a call names get more room, but never so much that a scan evicts its own copies.
	if scope.paths != nil {
		shared := semaphore.NewWeighted(t.store.limit / 4)
		t.captureAll(ctx, queue, shared, shared)
		return ctx.Err()
	}
	// Source and data each have a room, so that neither crowds the other out.
	t.captureAll(ctx, queue, semaphore.NewWeighted(t.store.limit/16), semaphore.NewWeighted(t.store.limit/32))

	// Files at the top get a second chance if they are many. Locking each would slow
	// every command, and locking their folder would close the whole workspace.
	atTop := slices.DeleteFunc(queue, func(f *finding) bool {
		return f.path.parent() != "" || !f.now.isAtRisk() || !f.noRoom
	})
	if len(atTop) > maxMounts {
		for _, f := range atTop {
			f.now.Unsaved = ""
		}
		reserve := semaphore.NewWeighted(t.store.limit / 8)
		t.captureAll(ctx, atTop, reserve, reserve)
	}
	return ctx.Err()
}

// captureAll saves the files in order, while their rooms last.
func (t *tree) captureAll(ctx context.Context, queue []*finding, sourceRoom, dataRoom *room) {
	var next atomic.Int64
	work := func() {
		var buf bytes.Buffer
		for i := next.Add(1); i <= int64(len(queue)) && ctx.Err() == nil; i = next.Add(1) {
			f := queue[i-1]
			room := dataRoom
			if isSource(f.now, f.ignored) {
				room = sourceRoom
			}
			if err := t.captureOne(f, &buf, room); err != nil {
				t.leaveUnsaved(f, err)
			}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 1+len(queue)/16, 4) {
		workers.Go(work)
	}
	workers.Wait()
}

// captureOne fills in a finding's version, and returns why it made no copy if one is needed.
func (t *tree) captureOne(f *finding, buf *bytes.Buffer, room *room) error {
	v := &f.now
	switch {
	case v.Kind == Symlink:
		target, err := t.root.Readlink(string(f.path))
		v.Target = Path(target)
		return err
	case v.Size > maxFileSize:
		return errTooLarge
	case !f.tracked && !room.TryAcquire(v.Size):
		return errNoRoom
	}
	file, err := t.open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	buf.Reset()
	buf.Grow(int(v.Size) + bytes.MinRead)
	if _, err := buf.ReadFrom(io.LimitReader(file, v.Size)); err != nil {
		return err
	}
	data := buf.Bytes()
	v.Size = int64(len(data))
	v.Hash = hashOf(data)
	if entry := t.index.entry(f.path); entry.matches(data) {
		v.Blob = entry.blob()
	}
	switch {
	case v.Blob != "" || v.Size == 0:
		return nil
	case f.tracked && !room.TryAcquire(v.Size): // only now is it known to need a copy
		return errNoRoom
	}
	return t.store.put(v.Hash, data)
}

// leaveUnsaved notes why a file has no copy.
func (t *tree) leaveUnsaved(f *finding, err error) {
	f.now.Unsaved = reason(err)
	f.noRoom = errors.Is(err, errNoRoom)
	if f.noRoom || errors.Is(err, errTooLarge) {
		f.now.Rebuildable = f.ignored && t.isCompiled(f.path)
	} else {
		f.unsure = true // a full disk may pass, so the next scan tries again
	}
}

// reason is an error's text without the path, which stands beside it.
func reason(err error) string {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err.Error()
	}
	if inner, ok := errors.AsType[*os.LinkError](err); ok {
		return inner.Err.Error()
	}
	return err.Error()
}
