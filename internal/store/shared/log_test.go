package shared_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/store/shared"
	"github.com/astralis-go/astralis/journal"
)

func claim(t *testing.T, b shared.Bucket, epoch int64, lost func(error)) (*shared.Log, string) {
	t.Helper()
	log, lines, err := shared.Claim(t.Context(), b, "run/segments", epoch, lost)
	if err != nil {
		t.Fatal(err)
	}
	return log, string(lines)
}

func put(log *shared.Log, line string) error {
	_, err := log.Write([]byte(line))
	return errors.Join(err, log.Sync())
}

func holds(t *testing.T, b shared.Bucket, want string) {
	t.Helper()
	if got, err := shared.Read(t.Context(), b, "run/segments"); err != nil || string(got) != want {
		t.Fatalf("the log holds %q, %v; want %q", got, err, want)
	}
}

func TestAClaimFencesEarlierWriters(t *testing.T) {
	b, lost := shared.Folder(t.TempDir()), make(chan error, 1)
	old, _ := claim(t, b, 1, func(err error) { lost <- err })
	if err := put(old, "a\n"); err != nil {
		t.Fatal(err)
	}
	heir, past := claim(t, b, 3, nil)
	if past != "a\n" {
		t.Errorf("the past is %q", past)
	}
	_, _ = old.Write([]byte("late\n")) // nothing syncs it
	if err := <-lost; !errors.Is(err, shared.ErrFenced) {
		t.Errorf("the old writer was told %v", err)
	}
	if err := put(old, "later\n"); !errors.Is(err, shared.ErrFenced) {
		t.Errorf("the old writer got %v", err)
	}
	if _, _, err := shared.Claim(t.Context(), b, "run/segments", 2, nil); !errors.Is(err, shared.ErrFenced) {
		t.Errorf("a claim that came late got %v", err)
	}
	if err := put(heir, "b\n"); err != nil {
		t.Fatal(err)
	}
	holds(t, b, "a\nb\n")
}

func TestAClaimSeesAllThatWasSynced(t *testing.T) {
	b := shared.Folder(t.TempDir())
	old, _ := claim(t, b, 1, nil)
	var synced strings.Builder
	var writing sync.WaitGroup
	busy := make(chan struct{})
	writing.Go(func() {
		for n := 0; n < 500 && put(old, fmt.Sprintln(n)) == nil; n++ {
			if fmt.Fprintln(&synced, n); n == 40 {
				close(busy)
			}
		}
	})
	<-busy
	_, past := claim(t, b, 2, nil)
	if writing.Wait(); past != synced.String() {
		t.Errorf("the heir has %q, and the old writer synced %q", past, &synced)
	}
	holds(t, b, past)
}

// An echoing bucket gets each request twice, as when a reply is lost.
type echoing struct{ shared.Folder }

func (e echoing) Create(ctx context.Context, key string, data []byte) error {
	_ = e.Folder.Create(ctx, key, data)
	return e.Folder.Create(ctx, key, data)
}

func TestARepeatedRequestIsNoConflict(t *testing.T) {
	b := echoing{shared.Folder(t.TempDir())}
	log, _ := claim(t, b, 1, nil)
	if err := errors.Join(put(log, "a\n"), put(log, "b\n")); err != nil {
		t.Fatal(err)
	}
	holds(t, b, "a\nb\n")
}

type overwriting struct{ shared.Folder }

func (o overwriting) Create(ctx context.Context, key string, data []byte) error {
	if err := o.Folder.Create(ctx, key, data); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func TestCheckRefusesAStoreThatCannotFence(t *testing.T) {
	folder := shared.Folder(t.TempDir())
	if err := shared.Check(t.Context(), folder); err != nil {
		t.Error(err)
	}
	if err := shared.Check(t.Context(), overwriting{folder}); err == nil || !strings.Contains(err.Error(), "conditional writes") {
		t.Errorf("got %v", err)
	}
}

func TestCopyCatchesUpAndMends(t *testing.T) {
	b := shared.Folder(t.TempDir())
	s := shared.Store{Bucket: b, Dir: store.Dir(t.TempDir())}
	path, want := s.Dir.Path("run"), ""
	for epoch := range int64(4) {
		log, _ := claim(t, b, epoch, nil)
		want += fmt.Sprintln(epoch)
		if err := put(log, fmt.Sprintln(epoch)); err != nil {
			t.Fatal(err)
		}
		if epoch == 2 {
			_ = os.Remove(path)
		}
		var copiers sync.WaitGroup
		for range 3 {
			copiers.Go(func() {
				if err := s.Fetch(t.Context(), "run"); err != nil {
					t.Error(err)
				}
			})
		}
		copiers.Wait()
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Fatalf("the copy is %q, want %q", got, want)
		}
	}
	if _, _, err := journal.Open(path); !errors.Is(err, runfile.ErrCopy) || !strings.Contains(err.Error(), "--temporal") {
		t.Errorf("adding to a copy gave %v", err)
	}
}
