// Package launcher builds a workflow, or a mod, into a thin program, and runs it
// as a child whose model calls, questions and events come back over a pipe. A
// workflow's end of that pipe is package child.
package launcher

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/filelock"
)

// keepBuilds is how long a build that is not used stays in the cache.
const keepBuilds = 30 * 24 * time.Hour

// A Program is a built workflow or mod.
type Program struct {
	// Source is the absolute path of its file or folder.
	Source string
	// Dir is the folder that it runs in. The default is the working folder.
	Dir string
	// Stderr takes all that it prints. The default is this process's.
	Stderr io.Writer

	binary string
}

// Build compiles the Go file or folder at path, unless none of the inputs of its
// last build has changed. Compiling, if not nil, is called before it does.
func Build(ctx context.Context, path string, compiling func()) (*Program, error) {
	source, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	dir, err := dirs.Cache("builds", dirs.Key(source))
	if err != nil {
		return nil, err
	}
	p := &Program{Source: source, binary: filepath.Join(dir, "program")}
	stampFile := filepath.Join(dir, "inputs.json")
	current := func() bool {
		_, err := os.Stat(p.binary)
		return err == nil && unchanged(stampFile)
	}
	// A build removes its stamp first and writes it last, so this needs no lock, nor a cache that can be written.
	if current() {
		return p, nil
	}
	_, release, err := lockCacheDir(ctx, filepath.Base(dir))
	if err != nil {
		return nil, err
	}
	defer release()
	if current() { // another process has built it meanwhile
		return p, nil
	}
	if compiling != nil {
		compiling()
	}
	pruneBuilds(filepath.Dir(dir))
	return p, p.compile(ctx, stampFile)
}

// Hash identifies the program's code, and all that was compiled with it.
func (p *Program) Hash() (string, error) {
	binary, err := os.ReadFile(p.binary)
	return fmt.Sprintf("%x", sha256.Sum256(binary)), err
}

// compile runs go build and, if that succeeds, saves the stamp of its inputs.
func (p *Program) compile(ctx context.Context, stampFile string) error {
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("a workflow is a Go program, and go is not on PATH: add its folder, or install it from https://go.dev/dl (tasks and chat do not need it)")
	}
	if err := os.RemoveAll(stampFile); err != nil {
		return err
	}
	began := time.Now()
	t, err := targetOf(ctx, p.Source)
	if err != nil {
		return err
	}
	if t.dir != t.sourceDir {
		if t, err = t.selectFiles(ctx); err != nil {
			return err
		}
	}
	listed := make(chan *stamp, 1)
	go func() { listed <- t.stamp(ctx) }()
	// Whatever GOFLAGS says, a workflow can find the files beside its source.
	_, err = t.goCommand(ctx, "build", "-buildvcs=false", "-trimpath=false", "-ldflags=-s -w", "-o", p.binary)
	// With no stamp, the next run asks go again, which is only slower.
	s := <-listed
	if err == nil && s != nil {
		s.save(stampFile, began)
	}
	return err
}

// lockCacheDir creates and locks a folder of the cache, and keeps it from being pruned.
func lockCacheDir(ctx context.Context, name string) (dir string, release func(), err error) {
	dir, err = dirs.Cache("builds", name)
	if err != nil {
		return "", nil, err
	}
	if err = os.MkdirAll(dir, 0o700); err == nil {
		touch(dir)
		release, err = filelock.Acquire(ctx, filepath.Join(dir, "lock"))
	}
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("there is no folder to build in: %w; set XDG_CACHE_HOME to one that you can write", err)
	}
	return dir, release, err
}

// touch keeps a folder of the cache from being pruned.
func touch(dir string) {
	_ = os.Chtimes(dir, time.Time{}, time.Now()) // at worst, it is built again
}

// Pin keeps the program as it is now, however often its source is built again.
func (p *Program) Pin(ctx context.Context) error {
	binary, err := os.ReadFile(p.binary)
	if err != nil {
		return err
	}
	dir, release, err := lockCacheDir(ctx, fmt.Sprintf("pinned-%.8x", sha256.Sum256(binary)))
	if err != nil {
		return err
	}
	defer release()
	pinned := filepath.Join(dir, "program")
	if err := atomicfile.Write(pinned, binary, 0o700); err != nil {
		return err
	}
	p.binary = pinned
	return nil
}

// pruneBuilds removes the folders of the cache that have not been used for keepBuilds.
func pruneBuilds(dir string) {
	entries, _ := os.ReadDir(dir) // it is only a cache
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepBuilds {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
