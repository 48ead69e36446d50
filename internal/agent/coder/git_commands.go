package coder

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/cmdline"
)

// plainlyWritesGit reports whether a line holds a git command that would write to the workspace's
// repository, or make it. This only decides when to ask: the sandbox stops whatever it misses.
func plainlyWritesGit(line, workspace string) bool {
	root := dirs.Repository(workspace)
	exists := dirs.Exists(filepath.Join(root, ".git"))
	dir := workspace
	for _, command := range cmdline.Parse(line).Commands {
		if len(command.Args) < 2 {
			continue
		}
		switch filepath.Base(command.Args[0]) {
		case "cd", "pushd":
			dir = followPath(dir, command.Args[len(command.Args)-1])
		case "git":
			in, verb, args := splitGit(dir, command.Args[1:])
			if exists && dirs.IsFolder(in) && dirs.Repository(in) == root && writesGit(verb, args) || !exists && in == workspace && initsHere(verb, args) {
				return true
			}
		}
	}
	return false
}

func followPath(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return realpath.Of(filepath.Clean(path))
}

// splitGit returns the folder that git works in, its subcommand and that one's arguments.
// There is no subcommand if an option may point git at another repository.
func splitGit(dir string, words []string) (in, verb string, args []string) {
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		option := words[0]
		words = words[1:]
		switch {
		case strings.HasPrefix(option, "--git-dir"), len(words) == 0:
			return dir, "", nil
		case option == "-C":
			dir = followPath(dir, words[0])
			words = words[1:]
		case option == "-c":
			words = words[1:]
		}
	}
	if len(words) == 0 {
		return dir, "", nil
	}
	return dir, words[0], words[1:]
}

// writesGit reports whether a subcommand, with these arguments, changes objects, refs or the index.
func writesGit(verb string, args []string) bool {
	has := func(options string) bool {
		return slices.ContainsFunc(args, func(arg string) bool {
			name, _, _ := strings.Cut(arg, "=")
			return slices.Contains(strings.Fields(options), name)
		})
	}
	if has("-h --help") {
		return false
	}
	switch verb {
	case "add", "am", "bisect", "checkout", "cherry-pick", "commit", "fetch", "gc", "merge", "mv", "pull",
		"rebase", "reset", "restore", "revert", "rm", "switch", "update-index", "update-ref":
		return true
	case "stash":
		return len(args) == 0 || args[0] != "list" && args[0] != "show"
	case "apply":
		return has("--index --cached --3way -3") && !has("--check")
	case "branch", "tag":
		return len(operands(args)) > 0 && !has("-l --list -v --verify --contains --no-contains --merged --no-merged --points-at --sort --format")
	}
	return false
}

// initsHere reports whether a subcommand makes a repository in the folder that it runs in.
func initsHere(verb string, args []string) bool {
	if i := slices.IndexFunc(args, func(arg string) bool { return arg == "-b" || arg == "--initial-branch" }); i >= 0 {
		args = slices.Concat(args[:i], args[min(i+2, len(args)):])
	}
	return verb == "init" && !slices.ContainsFunc(operands(args), func(path string) bool { return path != "." })
}

func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}
