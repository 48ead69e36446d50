package realpath

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Program looks for a program on PATH. It passes over any within the writable folders,
// where a sandboxed command could have put it, as it could in the bin of an active virtualenv.
func Program(name string, writable ...string) (path string, found bool) {
	inside := func(path string) bool { return Within(Of(path), writable...) }
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path, err := exec.LookPath(filepath.Join(dir, name))
		if err == nil && filepath.IsAbs(dir) && !inside(dir) && !inside(path) {
			return path, true
		}
	}
	return "", false
}
