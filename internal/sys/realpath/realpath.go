// Package realpath says where a path leads once its symbolic links are followed.
package realpath

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 40 // as many as Linux follows
)

var errDangling = errors.New("has a symbolic link that leads nowhere")

// Of returns the clean, absolute path of the file that writing to path would
// reach, whether or not that file exists. It is [Resolve] without the error.
func Of(path string) string {
	resolved, _ := Resolve(path)
	return resolved
}

// Resolve follows the links in as much of path as exists, and appends the rest.
// In an absolute path, a ".." after a link leaves the link's target, as it does
// when the file is opened.
//
// An error means that a part of the path can't be examined, or is a link to
// nothing. The result is then a best guess, on which no access may be granted.
// The error's text reads on from the path, as in "x can't be resolved".
func Resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		abs, err := filepath.Abs(path)
		if err != nil {
			return filepath.Clean(path), fmt.Errorf("can't be resolved: %w", err)
		}
		path = abs
	}
	return resolve(path, maxLinks)
}

func resolve(path string, linksLeft int) (string, error) {
	existing, failure := existingPart(path)
	rest := path[len(existing):]
	if resolved, err := filepath.EvalSymlinks(existing); err == nil {
		return filepath.Join(resolved, rest), failure
	}
	if failure == nil {
		failure = errDangling
	}
	target, err := os.Readlink(existing)
	if err != nil || linksLeft == 0 {
		return filepath.Clean(path), failure
	}
	if !filepath.IsAbs(target) {
		folder, _ := filepath.Split(existing)
		target = folder + target
	}
	guess, _ := resolve(target+rest, linksLeft-1)
	return guess, failure
}

// existingPart returns the longest start of an absolute path that is known to
// exist. It also returns an error if a longer one may exist but can't be examined.
func existingPart(path string) (existing string, failure error) {
	root := len(filepath.VolumeName(path)) + 1
	for len(path) > root {
		_, err := os.Lstat(path)
		if err == nil {
			break
		}
		if failure == nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			failure = fmt.Errorf("can't be resolved: %w", errors.Unwrap(err))
		}
		path = path[:max(root, strings.LastIndexAny(path, "/"+separator))]
	}
	return path, failure
}

// Within reports whether path is one of the folders, or is beneath one. It
// compares the text alone, so all must be clean. An empty folder holds nothing.
func Within(path string, folders ...string) bool {
	for _, folder := range folders {
		rest, ok := strings.CutPrefix(path, folder)
		if ok && folder != "" && (rest == "" || os.IsPathSeparator(rest[0]) || strings.HasSuffix(folder, separator)) {
			return true
		}
	}
	return false
}

// Same reports whether two paths lead to one file or folder, which exists.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
