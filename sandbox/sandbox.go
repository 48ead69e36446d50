// Package sandbox contains a command: it may write only to its workspace, and
// has no network and none of the user's credentials, yet it finds the user's
// toolchains and downloaded packages. Linux uses bubblewrap and macOS Seatbelt.
package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/netns"
	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/process"
)

// A Config says what a sandbox lets through. Only Workspace is required.
type Config struct {
	// Workspace is the folder where commands start, and which they may change.
	Workspace string `json:"workspace,omitempty"`
	// Origin, if set, is the folder that the workspace is a copy of. Commands can't change it, or
	// write to git. On Linux they find the copy at its path and start there, so the absolute
	// paths in installed packages and build output lead to the copy.
	Origin string `json:"origin,omitempty"`
	// Added are more folders that commands may change, with the same names
	// protected in each as in the workspace. Each is an absolute path, and
	// may not be the home folder, the system's, or part of a repository's history.
	Added []string `json:"added,omitempty"`
	// Network shares the host's network, its loopback services included.
	Network bool `json:"network,omitempty"`
	// Proxied says that commands will be given a proxy, as package proxy makes one. As with
	// Network, package managers then try to download, and have caches that they can add to.
	Proxied bool `json:"proxied,omitempty"`
	// ReadOnly and Writable are further paths, absolute or starting with "~/".
	// One that does not exist is skipped.
	ReadOnly []string `json:"readOnly,omitempty"`
	Writable []string `json:"writable,omitempty"`
	// Shared are absolute paths that are shown as toolchains are: read-only, and by the
	// same name after "~/", although a command has a home folder of its own.
	Shared []string `json:"shared,omitempty"`
	// EnvAllow names further variables to copy from our environment.
	EnvAllow []string `json:"envAllow,omitempty"`
	// Env sets variables, and outranks all others.
	Env map[string]string `json:"env,omitempty"`
	// BwrapPath is where bubblewrap is, if not on PATH.
	BwrapPath string `json:"bwrapPath,omitempty"`
}

// A Sandbox runs commands under one [Config]. It is safe for concurrent use.
type Sandbox struct {
	config   Config // with real, absolute paths
	userHome string
	ready    func() (*plan, error)
	guards   []*guard // of the workspace and each added folder

	borrowing sync.Mutex
	borrowed  atomic.Bool // the user's packages, at least once
}

// New checks config and returns its sandbox. It starts no process and writes no
// file, so it does not know yet whether the sandbox works: see [Sandbox.Check].
// On Windows it always fails.
func New(config Config) (*Sandbox, error) {
	if err := posix.Check(); err != nil {
		return nil, err
	}
	home := dirs.Home()
	config, err := config.resolve(home)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{config: config, userHome: home}
	for _, dir := range s.config.folders() {
		s.guards = append(s.guards, newGuard(dir, s.config.writable()))
	}
	s.ready = sync.OnceValues(s.prepare)
	return s, nil
}

// Workspace returns the workspace's real path.
func (s *Sandbox) Workspace() string { return s.config.Workspace }

// Config returns the sandbox's config, with its paths made absolute. It must not be changed.
func (s *Sandbox) Config() Config { return s.config }

// Check runs an empty command in the sandbox, once, and returns an
// [*UnavailableError] if that fails.
func (s *Sandbox) Check() error {
	_, err := s.ready()
	return err
}

// An UnavailableError says why no command can be contained on this machine.
type UnavailableError struct {
	Cause string
	Fix   string
}

func (e *UnavailableError) Error() string {
	return fmt.Sprintf("the sandbox cannot start: %s; %s", e.Cause, e.Fix)
}

// A Command is a program to run in the workspace, with nothing on its stdin.
type Command struct {
	// Args are the program, which is looked up on PATH, and its arguments.
	Args []string
	// Stdin is the input. With nil there is none.
	Stdin io.Reader
	// Stdout and Stderr get the output in the order written, if they are one writer.
	Stdout, Stderr io.Writer
	// Locks are read-only to this command.
	Locks []Lock
	// HoldsNoRepository, if set, spares the search for nested repositories the folders that the caller knows
	// to have no .git at any depth. It is given real paths, concurrently. A wrong yes leaves a .git writable.
	HoldsNoRepository func(dir string) bool
	// ReadOnly takes away the right to change the workspace, and all else that the config names.
	ReadOnly bool
	// Git lets the command change the objects, refs and index of the workspace's repository, or make
	// one with git init. Hooks, config and all else that could run code later stay as they are, and
	// no object is ever removed. The changes are stored when the command ends: if they can't be, Run
	// returns an error. ReadOnly outranks it.
	Git bool
	// Env holds more variables, as NAME=VALUE.
	Env []string
	// Listening, if set, is told the TCP ports on which the command listens whenever they
	// change, and lastly none. It is called only on Linux.
	Listening func(ports []int)
	// InBackground, if set, is asked once the command has ended. True says that the user may have worked
	// beside it, so a repository that has appeared meanwhile is not taken for the command's own.
	InBackground func() bool
}

// An Exit is how a command ended.
type Exit struct {
	// Code is the exit status, or 128 plus the signal's number.
	Code int
	// Strays is true if background processes outlived the command, and were killed.
	Strays bool
	// SetAside lists the new names of protected files that appeared while the command ran.
	// Only a name that exists can be made read-only, so the others are checked
	// afterwards, and renamed to where they have no effect.
	SetAside []string
	// Moved lists what a command with Git did to HEAD and the refs.
	Moved []RefMove
	// Orphaned are the commits to which, after that, no ref leads. `git reflog astralis/kept` lists them.
	Orphaned []string
	// Dropped lists the paths in .git whose changes were not kept, such as .git/config. It has
	// .git itself if the command made an empty repository, which was removed.
	Dropped []string
}

// Run runs a command, and returns when none of its processes is left. A status
// other than 0 is not an error. If ctx ended the command, the error is its cause.
func (s *Sandbox) Run(ctx context.Context, command Command) (Exit, error) {
	p, err := s.ready()
	if err != nil {
		return Exit{}, err
	}
	return s.runGuarded(ctx, p, command)
}

// runGuarded runs a command under a plan, and keeps it from what is protected or locked.
func (s *Sandbox) runGuarded(ctx context.Context, p *plan, command Command) (Exit, error) {
	if len(command.Args) == 0 {
		return Exit{}, errors.New("the sandbox was given no program to run")
	}
	if !s.borrowed.Load() {
		s.BorrowPackages(ctx)
	}
	if command.ReadOnly {
		exit, err := s.runCovered(ctx, p, slices.Concat(p.gitRules(), s.readOnlyRules()), command)
		return Exit{Code: exit.Code, Strays: exit.Strays}, err
	}
	protected := slices.Concat(p.gitRules(), s.lockRules(p.rules, command.Locks))
	for i, g := range s.guards {
		rules, err := g.enter(ctx, command.HoldsNoRepository)
		if err != nil {
			_, leaveErr := s.leave(s.guards[:i], false)
			return Exit{}, errors.Join(err, leaveErr)
		}
		protected = append(protected, rules...)
	}
	exit, err := s.runInRepository(ctx, p, protected, command)
	inBackground := command.InBackground != nil && command.InBackground()
	setAside, guardErr := s.leave(s.guards, inBackground)
	exit.SetAside = setAside
	if !inBackground {
		guardErr = errors.Join(guardErr, s.settleNewRepository(command, &exit))
	}
	if guardErr != nil {
		err = errors.Join(err, guardErr)
	}
	return exit, err
}

// leave tells guards that a command has ended, and returns what they set aside.
func (s *Sandbox) leave(guards []*guard, inBackground bool) (setAside []string, err error) {
	for _, g := range guards {
		paths, guardErr := g.leave(inBackground)
		err = errors.Join(err, guardErr)
		for _, path := range paths {
			setAside = append(setAside, strings.TrimPrefix(path, s.config.Workspace+"/"))
		}
	}
	return setAside, err
}

// run starts one command under the plan's rules and the protected ones, and waits for it.
// Bubblewrap reports to status, unless that is nil.
func (s *Sandbox) run(ctx context.Context, p *plan, protected []rule, command Command, status *os.File) (process.Exit, error) {
	args := append(slices.Clip(p.enter), p.program)
	if status != nil {
		args = append(args, "--json-status-fd", "3")
	}
	args = slices.Concat(args, s.arguments(p, protected), command.Args)
	cmd := exec.Command(args[0], args[1:]...)
	if status != nil {
		cmd.ExtraFiles = []*os.File{status}
	}
	cmd.Dir = s.config.Dir()
	cmd.Env = s.forItsNetwork(slices.Concat(p.env, command.Env))
	if runtime.GOOS == "darwin" {
		cmd.Env = withSeatbeltOptions(cmd.Env)
	}
	cmd.Stdin = command.Stdin
	cmd.Stdout, cmd.Stderr = command.Stdout, command.Stderr
	started, err := process.Start(ctx, cmd)
	if err != nil {
		return process.Exit{}, err
	}
	if command.Listening != nil {
		netns.WatchPorts(started, command.Listening)
	}
	return started.Wait()
}

// A plan is what all the commands of a sandbox, or of a world, have in common.
type plan struct {
	// enter goes before the program, to run it in a world's network.
	enter   []string
	program string
	home    string // the private one
	rules   []rule
	env     []string
	// guardedRules are the sandbox's rules as a world has them, before it adds its own folders.
	guardedRules []rule
	// registries are the user's settings of package managers.
	registries registrySettings
	// packages are the user's folders of them, by their names in a home folder.
	packages map[string]string
	// gitRules shares the user's settings of git at the first command, and shows what they name.
	gitRules func() []rule
}

// arguments returns those of the sandbox's program, up to the command.
func (s *Sandbox) arguments(p *plan, protected []rule) []string {
	// What has gone since the plan was made has no place for a mount, and needs none.
	present := slices.DeleteFunc(slices.Clone(p.rules), func(r rule) bool {
		return (r.access == hidden || r.access == covered) && !exists(r.path)
	})
	rules := simplify(present, protected)
	if runtime.GOOS == "darwin" {
		return seatbeltArguments(rules, s.config.Network)
	}
	return bubblewrapArguments(s.config.mountOverOrigin(rules), s.config.Network || p.enter != nil)
}

// prepare makes the private home and the plan, and tries them with an empty command. Its error
// is an [*UnavailableError].
func (s *Sandbox) prepare() (*plan, error) {
	program, err := s.findProgram()
	if err != nil {
		return nil, err
	}
	tools := s.findToolchains()
	var own, passwd []rule
	home, err := s.makeHome(tools)
	if err == nil {
		own, err = s.ownRules()
	}
	if err == nil {
		passwd, err = passwdRules(home)
	}
	if err != nil {
		return nil, &UnavailableError{
			Cause: "it has no home folder: " + err.Error(),
			Fix:   "point HOME (or, on Linux, XDG_CACHE_HOME) at a folder that you can write to",
		}
	}
	p := &plan{
		home:       home,
		program:    program,
		rules:      s.rules(home, tools, slices.Concat(own, passwd)),
		env:        s.environment(home, tools),
		registries: tools.registries,
		packages:   tools.packages,
		gitRules:   sync.OnceValue(func() []rule { return s.shareGitSettings(home) }),
	}
	p.guardedRules = guardScratch(p.rules)

	ctx, cancel := withStartLimit()
	defer cancel()
	var stderr bytes.Buffer
	exit, err := s.run(ctx, p, nil, Command{Args: []string{"/bin/sh", "-c", ""}, Stderr: &stderr}, nil)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("exit status %d: %s", exit.Code, strings.TrimSpace(stderr.String()))
	}
	if err != nil {
		return nil, &UnavailableError{Cause: fmt.Sprintf("%s failed: %v", program, err), Fix: remedy(err.Error())}
	}
	return p, nil
}

// withStartLimit returns the context for a process that sets something up.
func withStartLimit() (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(context.Background(), 20*time.Second, errors.New("it did not answer in 20 s"))
}

// findProgram returns the program that confines commands.
func (s *Sandbox) findProgram() (string, error) {
	if runtime.GOOS == "darwin" {
		return "/usr/bin/sandbox-exec", nil
	}
	if s.config.BwrapPath != "" {
		return s.config.BwrapPath, nil
	}
	if path := s.lookPath("bwrap"); path != "" {
		return path, nil
	}
	return "", &UnavailableError{Cause: "bubblewrap (bwrap) is not on PATH", Fix: installBubblewrap}
}

// lookPath returns the first program of that name on PATH that no sandboxed command
// could have written, or "".
func (s *Sandbox) lookPath(name string) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && s.trusted(path) {
			return path
		}
	}
	return ""
}
