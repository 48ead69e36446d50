package cluster_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
)

// idle is a scheduler that has no work.
type idle struct{ cluster.Scheduler }

func (idle) Start(context.Context, cluster.Ref) error  { return nil }
func (idle) Cancel(context.Context, cluster.Ref) error { return nil }
func (idle) Wait(context.Context, cluster.Ref) error   { return nil }

func (idle) Status(context.Context, cluster.Ref) (cluster.Status, error) {
	return cluster.Status{}, nil
}

// refused requires that work was given up, and left nothing beside the store.
func refused(t *testing.T, err error, bucket shared.Folder) {
	t.Helper()
	if !errors.As(err, new(*cluster.Failure)) {
		t.Errorf("got %v, want a failure", err)
	}
	if _, err := os.Stat(filepath.Join(string(bucket), "../outside")); err == nil {
		t.Error("a file was written outside the store")
	}
}

func TestTheIDOfARunStaysInTheStore(t *testing.T) {
	bucket := shared.Folder(filepath.Join(t.TempDir(), "runs"))
	refused(t, cluster.Submit(t.Context(), idle{}, bucket, cluster.Ref{Run: "../outside"}, cluster.Order{}), bucket)
}

// withOpenBatch returns a store whose one run, "run", has sent out a batch.
func withOpenBatch(t *testing.T, key string) shared.Folder {
	bucket := shared.Folder(filepath.Join(t.TempDir(), "runs"))
	log, _, err := shared.Claim(t.Context(), bucket, "run/segments", 1, nil)
	if err != nil {
		t.Fatal(err)
	}
	w := store.NewWriter(log, nil, "", "run", 0)
	_, started := w.Write("", journal.RunStart{Workflow: "all", FormatVersion: journal.FormatVersion})
	_, sent := w.Write("", journal.BatchStart{Key: key})
	if err := errors.Join(started, sent, w.Sync()); err != nil {
		t.Fatal(err)
	}
	return bucket
}

func TestTheKeyOfABatchStaysInTheStore(t *testing.T) {
	for _, key := range []string{"../../../outside", "../segments", "..", ""} {
		t.Run(key, func(t *testing.T) {
			bucket := withOpenBatch(t, key)
			worker := cluster.Worker{Bucket: bucket, Scheduler: idle{}}
			refused(t, worker.Stop(t.Context(), cluster.Ref{Run: "run"}, 2, journal.RunInterrupted{Reason: journal.Canceled}), bucket)
		})
	}
}

// deaf is a scheduler that can't cancel.
type deaf struct{ idle }

var errDeaf = errors.New("the scheduler did not answer")

func (deaf) Cancel(context.Context, cluster.Ref) error { return errDeaf }

func TestABatchWhoseCancelFailedIsNotGathered(t *testing.T) {
	bucket := withOpenBatch(t, "batch")
	worker := cluster.Worker{Bucket: bucket, Scheduler: deaf{}}
	err := worker.Stop(t.Context(), cluster.Ref{Run: "run"}, 2, journal.RunInterrupted{Reason: journal.Canceled})
	if !errors.Is(err, errDeaf) {
		t.Fatalf("got %v, want the scheduler's error", err)
	}
	// Gathering seals the batch's journal, and its worker could then add nothing.
	if _, _, err := shared.Claim(t.Context(), bucket, "run/batches/batch", 1, nil); err != nil {
		t.Fatalf("the batch was sealed: %v", err)
	}
}
