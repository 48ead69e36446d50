package cluster_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/astralis-go/astralis/internal/cluster"
	"github.com/astralis-go/astralis/internal/store"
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
func refused(t *testing.T, err error, bucket store.Folder) {
	t.Helper()
	if !errors.As(err, new(*cluster.Failure)) {
		t.Errorf("got %v, want a failure", err)
	}
	if _, err := os.Stat(filepath.Join(string(bucket), "../outside")); err == nil {
		t.Error("a file was written outside the store")
	}
}

func TestTheIDOfARunStaysInTheStore(t *testing.T) {
	bucket := store.Folder(filepath.Join(t.TempDir(), "runs"))
	refused(t, cluster.Submit(t.Context(), idle{}, bucket, cluster.Ref{Run: "../outside"}, cluster.Order{}), bucket)
}

func TestTheKeyOfABatchStaysInTheStore(t *testing.T) {
	for _, key := range []string{"../../../outside", "../segments", "..", ""} {
		t.Run(key, func(t *testing.T) {
			bucket := store.Folder(filepath.Join(t.TempDir(), "runs"))
			log, _, err := store.Claim(t.Context(), bucket, "run/segments", 1, nil)
			if err != nil {
				t.Fatal(err)
			}
			w := journal.NewWriter(log, "", "run", 0)
			_, started := w.Write("", journal.RunStart{Workflow: "all", FormatVersion: journal.FormatVersion})
			_, sent := w.Write("", journal.BatchStart{Key: key})
			if err := errors.Join(started, sent, w.Sync()); err != nil {
				t.Fatal(err)
			}
			worker := cluster.Worker{Bucket: bucket, Scheduler: idle{}}
			refused(t, worker.Stop(t.Context(), cluster.Ref{Run: "run"}, 2, journal.RunInterrupted{Reason: journal.Canceled}), bucket)
		})
	}
}
