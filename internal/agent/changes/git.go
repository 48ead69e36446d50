package changes

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// GitState is what git said of the workspace before anything was changed.
type GitState struct {
	Repository bool   `json:"repository"`
	Branch     string `json:"branch,omitzero"` // empty when HEAD is detached
	Head       string `json:"head,omitzero"`   // empty before the first commit
	// The dirty paths within the workspace, relative to the repository's root.
	Staged    []Path `json:"staged,omitempty"`
	Unstaged  []Path `json:"unstaged,omitempty"`
	Untracked []Path `json:"untracked,omitempty"`
	More      int    `json:"more,omitzero"` // entries left out of those lists
	Problem   string `json:"problem,omitzero"`
}

const gitTimeout = 30 * time.Second

// A repository is git's view of a folder, which need not be in one.
type repository struct {
	dir      string
	writable []string // the folders that commands can write to
}

func repositoryOf(opts Options) repository {
	return repository{dir: realPath(opts.Workspace), writable: append([]string{opts.Workspace}, opts.Added...)}
}

// command returns a git that writes nothing, fetches nothing, and starts no
// program named by the repository, provided that filters lists its filters.
func (r repository) command(ctx context.Context, filters []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Path, cmd.Err = r.findGit()
	cmd.Dir = r.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // evidence is still wanted after Ctrl-C
	cmd.WaitDelay = 100 * time.Millisecond
	// Inside a hook, variables such as GIT_DIR point at some other repository.
	kept := []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES"}
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "GIT_") && !slices.Contains(kept, name)
	})
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_PAGER=")

	settings := [][2]string{{"core.fsmonitor", ""}, {"core.hooksPath", os.DevNull}}
	for _, key := range filters {
		settings = append(settings, [2]string{key, ""})
	}
	for i, s := range settings {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s[1]))
	}
	cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(settings)))
	return cmd
}

// findGit passes over any git that a sandboxed command could have written, as it
// could in the bin of an active virtualenv.
func (r repository) findGit() (string, error) {
	inside := func(path string) bool {
		return slices.ContainsFunc(r.writable, func(dir string) bool { return strings.HasPrefix(realPath(path)+"/", realPath(dir)+"/") })
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, "git")); err == nil && filepath.IsAbs(dir) && !inside(dir) && !inside(path) {
			return path, nil
		}
	}
	return "git", errors.New("git was not found on PATH, outside the workspace")
}

// list runs a command whose output is entries that end in NUL.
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

func (r repository) readState(ctx context.Context) GitState {
	keys, err := r.list(ctx, nil, "config", "--list", "--name-only", "-z")
	if err != nil {
		return GitState{Problem: err.Error()}
	}
	filters := slices.DeleteFunc(keys, func(key string) bool { return !strings.HasPrefix(key, "filter.") })
	entries, err := r.list(ctx, filters, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--no-renames", "--untracked-files=normal", "--ignore-submodules=all", "--", ".")
	if err != nil {
		if strings.Contains(err.Error(), "not a git repository") {
			return GitState{}
		}
		return GitState{Problem: err.Error()}
	}

	state := GitState{Repository: true}
	add := func(list *[]Path, path string) {
		if len(*list) < maxInline {
			*list = append(*list, Path(path))
		} else {
			state.More++
		}
	}
	for _, entry := range entries {
		if name, ok := strings.CutPrefix(entry, "# branch.head "); ok && name != "(detached)" {
			state.Branch = name
		} else if id, ok := strings.CutPrefix(entry, "# branch.oid "); ok && id != "(initial)" {
			state.Head = id
		} else if path, ok := strings.CutPrefix(entry, "? "); ok {
			add(&state.Untracked, path)
		} else if fields := strings.SplitN(entry, " ", 11); fields[0] == "u" && len(fields) == 11 {
			add(&state.Unstaged, fields[10]) // a conflict
		} else if fields := strings.SplitN(entry, " ", 9); fields[0] == "1" && len(fields) == 9 {
			if !strings.HasPrefix(fields[1], ".") {
				add(&state.Staged, fields[8])
			}
			if !strings.HasSuffix(fields[1], ".") {
				add(&state.Unstaged, fields[8])
			}
		}
	}
	return state
}

// An index maps the files in git's index to their blobs, and their folders to "".
type index map[Path]string

// readIndex returns an empty index if git can't say: everything is then copied.
func (r repository) readIndex(ctx context.Context) index {
	entries, _ := r.list(ctx, nil, "ls-files", "--stage", "-z")
	ix := make(index, len(entries)*9/8)
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t")
		_, about, _ = strings.Cut(about, " ")
		ix[Path(name)], _, _ = strings.Cut(about, " ")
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

// A blobReader reads any number of blobs through one git process.
type blobReader struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (r repository) newBlobReader(ctx context.Context) (*blobReader, error) {
	cmd := r.command(ctx, nil, "cat-file", "--batch")
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &blobReader{cmd, in, bufio.NewReader(out)}, nil
}

func (r *blobReader) read(id string) ([]byte, error) {
	fmt.Fprintln(r.in, id) // if git has gone, the read below fails too
	header, _ := r.out.ReadString('\n')
	var name, kind string
	var size int
	if _, err := fmt.Sscan(header, &name, &kind, &size); err != nil {
		return nil, fmt.Errorf("git no longer has its blob %s", id)
	}
	data := make([]byte, size+1)
	_, err := io.ReadFull(r.out, data)
	return data[:size], err
}

func (r *blobReader) close() {
	r.in.Close()
	_ = r.cmd.Wait() // any failure has been reported by read
}
