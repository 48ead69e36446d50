// Package launcher builds a workflow, or a mod, into a thin program, and runs it
// as a child whose model calls, questions and events come back over a pipe.
package launcher

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/astralis-go/astralis/internal/sys/dirs"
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
	host   *Host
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
	_, release, err := claim(ctx, filepath.Base(dir))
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

func (p *Program) compile(ctx context.Context, stampFile string) error {
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("a workflow is a Go program, and go is not on PATH: add its folder, or install it from https://go.dev/dl (tasks and chat do not need it)")
	}
	if err := os.RemoveAll(stampFile); err != nil {
		return err
	}
	began := time.Now()
	t, err := targetOf(ctx, p.Source)
	if err == nil && t.dir != t.sourceDir {
		t, err = t.selectFiles(ctx)
	}
	if err != nil {
		return err
	}
	listed := make(chan *stamp, 1)
	go func() { listed <- t.stamp(ctx) }()
	// Whatever GOFLAGS says, a workflow can find the files beside its source.
	_, err = t.goCommand(ctx, "build", "-buildvcs=false", "-trimpath=false", "-ldflags=-s -w", "-o", p.binary)
	// With no stamp, the next run asks go again, which is only slower.
	if s := <-listed; err == nil && s != nil {
		s.save(stampFile, began)
	}
	return err
}

// claim locks a folder of the cache, and marks it as in use.
func claim(ctx context.Context, name string) (dir string, release func(), err error) {
	if dir, err = dirs.Cache("builds", name); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if err = cmp.Or(os.MkdirAll(dir, 0o700), touch(dir)); err == nil {
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return "", nil, cmp.Or(ctx.Err(), fmt.Errorf("there is no folder to build in: %w; set XDG_CACHE_HOME to one that you can write", err))
	}
	return dir, func() { _ = lock.Close() }, nil
}

func touch(dir string) error { return os.Chtimes(dir, time.Time{}, time.Now()) }

func pruneBuilds(dir string) {
	entries, _ := os.ReadDir(dir) // it is only a cache
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepBuilds {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
