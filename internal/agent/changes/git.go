package changes

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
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
func (r repository) list(ctx context.Context, filters []string, args ...string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	out, err := r.command(ctx, filters, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		message, _, _ := bytes.Cut(exit.Stderr, []byte("\n"))
		err = errors.New(string(message))
	}
	if err != nil {
		return nil, fmt.Errorf("git %s: %w", args[0], errors.Join(ctx.Err(), err))
	}
	entries := strings.Split(string(out), "\x00")
	return entries[:len(entries)-1], nil
}

// An index maps the files in git's index to their blobs, and their folders to "".
type index map[Path]string

// readIndex returns an empty index if git can't say: everything is then copied.
func (r repository) readIndex(ctx context.Context) index {
	entries, _ := r.list(ctx, nil, "ls-files", "--stage", "-z")
	ix := make(index, len(entries)*9/8)
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t") // MODE BLOB STAGE, and then the name
		_, about, _ = strings.Cut(about, " ")
		blob, _, _ := strings.Cut(about, " ")
		ix[Path(name)] = blob
		for dir := Path(name).parent(); dir != "" && !ix.has(dir); dir = dir.parent() {
			ix[dir] = ""
		}
	}
	return ix
}

func (ix index) has(path Path) bool {
	_, ok := ix[path]
	return ok
}

// blob returns the name of the path's blob if that has exactly the given bytes.
// A clean status would not prove it, as git converts line ends and runs filters.
func (ix index) blob(path Path, data []byte) string {
	id := ix[path]
	if id == "" {
		return ""
	}
	hash := sha1.New()
	if len(id) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	if hex.EncodeToString(hash.Sum(nil)) != id {
		return ""
	}
	return id
}
