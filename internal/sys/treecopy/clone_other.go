//go:build !darwin

package treecopy

import (
	"io/fs"
	"os"
)

// clone is needed only on macOS.
func clone(fs.File, *os.Root, string) bool { return false }
