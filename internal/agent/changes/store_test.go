package changes_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// stored returns the size of the store's files, and checks that all is private.
func (f *fixture) stored() (size int64) {
	f.must(filepath.Walk(f.Store, func(name string, info fs.FileInfo, err error) error {
		f.must(err)
		if info.Mode().Perm()&0o077 != 0 {
			f.Fatalf("%s has mode %v", name, info.Mode())
		}
		if !info.IsDir() {
			size += info.Size()
		}
		return nil
	}))
	return size
}

func TestWhatGitHoldsIsNotCopied(t *testing.T) {
	f := newFixture(t, "mkdir sub; seq 20000 >sub/a"+commit+"seq 30000 >sub/b; git add sub")
	f.Workspace += "/sub"
	defer func() { f.Workspace = filepath.Dir(f.Workspace) }()
	before := f.state()
	f.call("rm a b")
	if size := f.stored(); size > 2000 {
		t.Errorf("the store holds %d bytes", size)
	}
	f.wantLeft(f.undo())
	f.wantState(before)
}

func TestLostCopiesAreListed(t *testing.T) {
	f := newFixture(t, "echo held >a"+commit+"echo damaged >b; echo dropped >c")
	f.call("rm a b c; mkdir b")
	f.sh("rm -rf .git $(grep -rlx dropped ../store); echo other >$(grep -rlx damaged ../store)")
	f.wantLeft(f.undo(), "a: git no longer has", "b: its copy in the store is damaged", "c: its copy is no longer")
	f.wantOutput("ls", "b")
}

func TestStoreThatCannotBeWritten(t *testing.T) {
	f := newFixture(t, "echo 1 >a; : >../store")
	f.call("echo 2 >a")
	if out := f.undo(); len(out.Problems) != 1 || len(out.Left) != 1 {
		t.Errorf("got %+v", out)
	}
	f.wantOutput("cat a", "2")
}

func TestSharedStoreIsBounded(t *testing.T) {
	const limit = 400_000
	a, b := newFixture(t, ""), newFixture(t, "")
	b.Store, a.StoreLimit, b.StoreLimit = a.Store, limit, limit
	var runs sync.WaitGroup
	for i, f := range []*fixture{a, b} {
		runs.Go(func() {
			for round := range 15 {
				f.call(fmt.Sprintf("(echo %d %d; seq 8000) >a", i, round), "a")
			}
		})
	}
	runs.Wait()
	if size := a.stored(); size > limit || size < limit/2 {
		t.Errorf("the store holds %d bytes", size)
	}
	a.records = nil
	before := a.state()
	a.call("rm a", "a")
	a.wantLeft(a.undo())
	a.wantState(before)
}

func TestSmallFilesAreSavedFirst(t *testing.T) {
	f := newFixture(t, "seq 30000 >a; echo 1 >z")
	f.StoreLimit = 400_000
	f.call("rm a z")
	f.wantLeft(f.undo(), "a: not saved: there was too much")
	f.wantOutput("cat z", "1")
}

func TestBaselineIsTakenAheadOnlyIfItIsCheap(t *testing.T) {
	t.Parallel()
	lazy, large, small := newFixture(t, "echo 1 >a"), newFixture(t, "seq 4000 >a"), newFixture(t, "echo 1 >a")
	lazy.Lazy = true
	for _, f := range []*fixture{lazy, large, small} {
		f.StoreLimit = 400_000
		f.track()
	}
	for _, err := os.Stat(small.Store); err != nil; _, err = os.Stat(small.Store) {
		time.Sleep(100 * time.Millisecond)
	}
	for _, f := range []*fixture{lazy, large} {
		if _, err := os.Stat(f.Store); err == nil {
			t.Errorf("the workspace was copied before any call (lazy: %v)", f.Lazy)
		}
	}
	for _, f := range []*fixture{lazy, large, small} {
		before := f.state()
		f.call("rm a")
		f.wantLeft(f.undo())
		f.wantState(before)
	}
}
