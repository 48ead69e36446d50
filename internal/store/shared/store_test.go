package shared_test

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/clitest"
	"github.com/astralis-go/astralis/internal/dev/storetest"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
)

func TestASharedFolderConforms(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return shared.InFolder(t.TempDir()) })
}

func TestABucketWithCopiesElsewhereConforms(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		return shared.Store{Bucket: shared.Folder(t.TempDir()), Dir: store.Dir(t.TempDir())}
	})
}

// A counting bucket counts the files that are read from it, and fails while it is down.
type counting struct {
	shared.Folder
	found, refused atomic.Int64
	down           atomic.Bool
}

func (c *counting) Read(ctx context.Context, key string) ([]byte, error) {
	if c.down.Load() {
		c.refused.Add(1)
		return nil, errors.New("the bucket is down")
	}
	data, err := c.Folder.Read(ctx, key)
	if err == nil {
		c.found.Add(1)
	}
	return data, err
}

func TestFollowingReadsEachSegmentOnceAndOutlastsAnOutage(t *testing.T) {
	b := &counting{Folder: shared.Folder(t.TempDir())}
	s := shared.Store{Bucket: b, Dir: store.Dir(t.TempDir())}
	w := storetest.Start(t, s, "run")
	events, err := s.Read(t.Context(), "run", 1)
	if err != nil {
		t.Fatal(err)
	}
	defer events.Close()
	before := b.found.Load()
	b.down.Store(true)
	if _, err := w.Write("", journal.RunResumed{}); errors.Join(err, w.Sync()) != nil {
		t.Fatal(err, w.Sync())
	}
	clitest.Eventually(func() bool { return b.refused.Load() > 0 })
	if _, err := events.Next(); !errors.Is(err, io.EOF) {
		t.Fatalf("an outage gave %v", err)
	}
	b.down.Store(false)
	arrived := clitest.Eventually(func() bool {
		_, err := events.Next()
		return err == nil
	})
	if read := b.found.Load() - before; !arrived || read != 1 {
		t.Fatalf("read %d segments for one event, which arrived: %v", read, arrived)
	}
	if summary, err := s.Summary(t.Context(), "run"); err != nil || !summary.Remote {
		t.Errorf("the summary is %+v, %v", summary, err)
	}
}

func TestALeaseOfALowerEpochIsRefused(t *testing.T) {
	s := shared.InFolder(t.TempDir())
	s.Epoch = 2
	storetest.Start(t, s, "run")
	s.Epoch = 1
	if _, _, err := s.Open(t.Context(), "run"); !errors.Is(err, shared.ErrFenced) {
		t.Errorf("got %v", err)
	}
}
