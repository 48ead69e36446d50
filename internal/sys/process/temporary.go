package process

import (
	"os"
	"path/filepath"
)

// Temporary returns a function that removes a file or folder, if it is still there.
// Should this process die before that is called, the file is removed all the same.
func Temporary(path string) (remove func()) {
	path, _ = filepath.Abs(path) // with no working folder, there is nothing in it to remove
	revoke := RunIfKilled(`rm -rf -- "$1"`, path)
	return func() {
		_ = os.RemoveAll(path) // whatever it was for is over
		revoke()
	}
}

// SweepIfKilled has each file beneath the absolute path dir whose name matches a shell
// pattern removed, if this process dies before revoke is called. It is for a caller
// that makes too many temporary files to call [Temporary] for each.
func SweepIfKilled(dir, pattern string) (revoke func()) {
	return RunIfKilled(`find "$1/" -name "$2" -delete`, dir, pattern)
}
