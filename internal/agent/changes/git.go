package changes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/sys/git"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

const gitTimeout = 30 * time.Second

// A repository is git's view of a folder, which need not be in one.
type repository struct{ git.Runner }

func repositoryOf(opts Options) repository {
	var writable []string
	for _, dir := range append([]string{cmp.Or(opts.Origin, opts.Workspace), opts.Workspace}, opts.Added...) {
		writable = append(writable, realpath.Of(dir))
	}
	return repository{git.Runner{Dir: writable[0], Writable: writable}}
}

// list runs git, and returns the entries of its output, which each end in NUL.
func (r repository) list(ctx context.Context, filters []string, args ...string) (entries []string, _ error) {
	keep := func(entry []byte) { entries = append(entries, string(entry)) }
	if err := r.stream(ctx, filters, keep, args...); err != nil {
		return nil, err
	}
	return entries, nil
}

// stream is list for much output. An entry is valid only until take returns.
func (r repository) stream(ctx context.Context, filters []string, take func(entry []byte), args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	var stderr strings.Builder
	cmd := r.Command(ctx, filters, args...)
	cmd.Stdout = &entryWriter{take: take}
	cmd.Stderr = &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited && stderr.Len() > 0 {
		message, _, _ := strings.Cut(stderr.String(), "\n")
		err = errors.New(message)
	}
	if err != nil {
		return fmt.Errorf("git %s: %w", args[0], errors.Join(ctx.Err(), err))
	}
	return nil
}

// An entryWriter splits what is written to it at each NUL.
type entryWriter struct {
	take       func([]byte)
	unfinished []byte
}

func (w *entryWriter) Write(data []byte) (int, error) {
	for rest := data; ; {
		part, after, ended := bytes.Cut(rest, []byte{0})
		w.unfinished = append(w.unfinished, part...)
		if !ended {
			return len(data), nil
		}
		w.take(w.unfinished)
		w.unfinished = w.unfinished[:0]
		rest = after
	}
}
