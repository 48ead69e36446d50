package changes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

const gitTimeout = 30 * time.Second

// A repository is git's view of a folder, which need not be in one.
type repository struct {
	dir      string
	writable []string // the real paths of the folders that commands can write to
}

func repositoryOf(opts Options) repository {
	var writable []string
	for _, dir := range append([]string{opts.Workspace}, opts.Added...) {
		writable = append(writable, realpath.Of(dir))
	}
	return repository{dir: writable[0], writable: writable}
}

// command returns a git that writes nothing, fetches nothing, and starts no
// program named by the repository, provided that filters lists its filters.
func (r repository) command(ctx context.Context, filters []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Path, cmd.Err = r.findGit()
	cmd.Dir = r.dir
	cmd.SysProcAttr = posix.NewSession() // changes are still recorded after Ctrl-C
	cmd.WaitDelay = 100 * time.Millisecond
	// Inside a hook, variables such as GIT_DIR point at some other repository.
	kept := []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES"}
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "GIT_") && !slices.Contains(kept, name)
	})
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_PAGER=")

	keys := append([]string{"core.fsmonitor", "core.hooksPath"}, filters...)
	values := map[string]string{"core.hooksPath": os.DevNull} // the others are set to nothing
	for i, key := range keys {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, values[key]))
	}
	cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(keys)))
	return cmd
}

// findGit passes over any git that a sandboxed command could have written, as it
// could in the bin of an active virtualenv.
func (r repository) findGit() (string, error) {
	inside := func(path string) bool { return realpath.Within(realpath.Of(path), r.writable...) }
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path, err := exec.LookPath(filepath.Join(dir, "git"))
		if err == nil && filepath.IsAbs(dir) && !inside(dir) && !inside(path) {
			return path, nil
		}
	}
	return "git", errors.New("git was not found on PATH, outside the workspace")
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
	git := r.command(ctx, filters, args...)
	git.Stdout = &entryWriter{take: take}
	git.Stderr = &stderr
	err := git.Run()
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
