// Package git runs git where the repository may not be trusted, and lets a command
// that is not trusted change a repository.
//
// Such a command works on a [Mirror] of the git folder, and never on the folder itself.
//
//   - mirror.go makes a mirror, and store.go brings its changes home.
//   - names.go lists all that may come home, and state.go reads and writes that.
//   - objects.go and index.go check objects, the index and submodules.
//   - refs.go keeps the commits that a command leaves without a name.
//   - update.go changes files under git's own locks.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// A Runner runs git in a folder, which need not be in a repository.
type Runner struct {
	Dir string
	// Writable are the real paths of the folders that commands can write to.
	Writable []string
}

// Command returns a git that fetches nothing, writes only what it is told to, and starts
// no program named by the repository, provided that filters lists its filters.
func (r Runner) Command(ctx context.Context, filters []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Path, cmd.Err = r.findGit()
	cmd.Dir = r.Dir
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

// findGit passes over any git that a sandboxed command could have written.
func (r Runner) findGit() (string, error) {
	if path, found := realpath.Program("git", r.Writable...); found {
		return path, nil
	}
	return "git", errors.New("git was not found on PATH, outside the workspace")
}

// Output runs a command from [Runner.Command]. If it fails, the error is the first line that git printed.
func Output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		message, _, _ := bytes.Cut(exit.Stderr, []byte("\n"))
		err = errors.New(string(message))
	}
	return string(out), err
}

// run runs git to its end, with input unless that is nil.
func (r Runner) run(input io.Reader, args ...string) (string, error) {
	cmd := r.Command(context.Background(), nil, args...)
	cmd.Stdin = input
	return Output(cmd)
}
