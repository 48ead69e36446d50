//go:build !linux

package posix

import (
	"errors"
	"io/fs"
	"os"
)

// CreateUnnamed always fails, since only Linux has files with no name.
func CreateUnnamed(*os.Root, fs.FileMode) (_ *os.File, link func(name string) error, _ error) {
	return nil, nil, errors.ErrUnsupported
}
