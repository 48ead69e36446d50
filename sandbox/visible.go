package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// Visible returns a test of whether a command under config may read the very file
// or folder that we find at a path, which is absolute and has no links in it. The
// test is safe for concurrent use, and does no work until its first call.
//
// It follows the sandbox's rules but starts no process, so it answers even where
// no sandbox can be made. For root, it also leaves out the system's files that
// other users can't read. On Windows, or with no workspace, nothing is visible.
func Visible(config Config) func(path string) bool {
	if config.Workspace == "" || posix.Check() != nil {
		return func(string) bool { return false }
	}
	load := sync.OnceValue(func() *view { return newView(config) })
	return func(path string) bool { return load().shows(path) }
}

// A view is what the commands of a sandbox can read.
type view struct {
	rules []rule
	// folded has the rules in lower case, as a file system may ignore case.
	folded []rule
	// granted lists what is shown by name, though it may need no rule.
	granted []string
	// public has the folders that every user is known to be able to list.
	public sync.Map
}

func newView(config Config) *view {
	s, err := New(config)
	if err != nil {
		// The rules for all else still hold where a workspace is unfit for commands.
		s = &Sandbox{userHome: dirs.Home(), config: Config{Workspace: realpath.Of(config.Workspace)}}
	}
	tools := s.findToolchains()
	home, err := s.makeHome(tools)
	if err != nil {
		home = s.config.Workspace // which is shown anyway
	}
	var own []rule
	for _, path := range dirs.Own() {
		own = append(own, rule{path: path, access: hidden})
	}

	v := &view{rules: s.rules(home, tools, own)}
	for _, r := range v.rules {
		v.folded = append(v.folded, rule{path: strings.ToLower(r.path), access: r.access})
	}
	for _, path := range slices.Concat(repositories(s.config.project(), s.userHome), s.config.ReadOnly) {
		v.granted = append(v.granted, realpath.Of(path))
	}
	return v
}

func (v *view) shows(path string) bool {
	folded := strings.ToLower(path)
	if !isReadable(accessTo(path, v.rules)) || !isReadable(accessTo(folded, v.folded)) {
		return false
	}
	if slices.ContainsFunc(v.rules, func(r rule) bool { return realpath.Within(path, r.path) }) {
		return true
	}
	// A command has its own of the first three. Through the others, macOS gives every file a second name.
	if realpath.Within(folded, "/proc", "/dev", "/sys", "/system/volumes", "/.vol", "/.nofollow", "/.resolve") {
		return false
	}
	return os.Geteuid() != 0 || realpath.Within(path, v.granted...) || v.isPublic(path)
}

func isReadable(a access) bool { return a == readOnly || a == writable || a == pinned }

// isPublic reports whether every user may read a path, and list the folders above it.
// For a path that does not exist, those alone decide.
func (v *view) isPublic(path string) bool {
	const (
		othersRead = 0o004
		othersList = 0o005 // to read and to enter
	)
	if _, known := v.public.Load(path); known || path == "/" {
		return true
	}
	if !v.isPublic(filepath.Dir(path)) {
		return false
	}
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return true
	case !info.IsDir():
		return info.Mode()&othersRead != 0
	case info.Mode()&othersList != othersList:
		return false
	}
	v.public.Store(path, true)
	return true
}
