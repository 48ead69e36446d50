package changes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
)

const (
	maxFileSize = 64 << 20
	// Large ignored files are mostly build products, which change on every build.
	maxIgnoredSize = 1 << 20
)

var errNoRoom = errors.New("there was too much to save at once")

// capture reads the files and links that a scan found, and saves them.
func (t *tree) capture(ctx context.Context, found []*finding) error {
	var queue []*finding
	var notInGit int64
	for _, f := range found {
		if f.now.Kind == Regular || f.now.Kind == Symlink {
			queue = append(queue, f)
			if !t.index.has(f.path) && f.now.Size <= maxFileSize {
				notInGit += onDisk(f.now.Size)
			}
		}
	}
	if t.frugal && notInGit > t.store.limit/32 {
		return errNoRoom
	}
	// One scan may fill a quarter of the store, so it never evicts its own
	// copies. Small files that are not ignored get that room first.
	var room, next atomic.Int64
	room.Store(t.store.limit / 4)
	rank := func(f *finding) int64 {
		if f.ignored {
			return maxFileSize + f.now.Size
		}
		return f.now.Size
	}
	slices.SortFunc(queue, func(a, b *finding) int { return cmp.Compare(rank(a), rank(b)) })

	work := func() {
		var buf bytes.Buffer
		for i := next.Add(1); i <= int64(len(queue)) && ctx.Err() == nil; i = next.Add(1) {
			f := queue[i-1]
			if err := t.captureOne(f, &buf, &room); err != nil {
				f.now.Unsaved = reason(err)
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, len(queue)/16, 3) {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return ctx.Err()
}

func (t *tree) captureOne(f *finding, buf *bytes.Buffer, room *atomic.Int64) error {
	v := &f.now
	switch {
	case v.Kind == Symlink:
		target, err := t.root.Readlink(string(f.path))
		v.Target = Path(target)
		return err
	case v.Size > maxFileSize:
		return fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)
	case v.Size > maxIgnoredSize && f.ignored && f.node.Hash == "":
		return fmt.Errorf("it is ignored and larger than %d MiB", maxIgnoredSize>>20)
	case onDisk(v.Size) > room.Load() && !t.index.has(f.path):
		return errNoRoom
	}
	// If the file has just become a pipe, opening it must not block.
	file, err := t.root.OpenFile(string(f.path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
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
	v.Size, v.Hash = int64(len(data)), hashOf(data)
	if v.Blob = t.index.blob(f.path, data); v.Blob != "" || v.Size == 0 {
		return nil
	}
	if room.Add(-onDisk(v.Size)) < 0 {
		return errNoRoom
	}
	return t.store.put(v.Hash, data)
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
