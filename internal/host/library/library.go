// Package library writes out the library's source, so that a workflow can be
// built with no checkout of it.
package library

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/sys/process"
)

// names lists the files of a copy: those that are embedded, less the tests and
// the file that embeds them.
func names() (list []string) {
	// Walking embedded files can't fail.
	_ = fs.WalkDir(astralis.Source(), ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry.Name() == "testdata" {
			return fs.SkipDir
		}
		if !entry.IsDir() && name != "source.go" && !strings.HasSuffix(name, "_test.go") {
			list = append(list, name)
		}
		return nil
	})
	return list
}

func read(name string) []byte {
	data, _ := fs.ReadFile(astralis.Source(), name) // it is embedded
	return data
}

// Hash identifies this version of the source.
func Hash() string {
	h := sha256.New()
	for _, name := range names() {
		data := read(name)
		fmt.Fprintf(h, "%s %d\n%s", name, len(data), data)
	}
	return fmt.Sprintf("%.8x", h.Sum(nil))
}

// Write puts the source in dir, in place of any that is there. That stays until
// the new copy is whole.
func Write(dir string) error {
	fresh := filepath.Join(filepath.Dir(dir), ".lib"+rand.Text())
	defer process.Temporary(fresh)()
	for _, name := range names() {
		file := filepath.Join(fresh, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, read(name), 0o644); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(fresh, dir)
}

// IsCurrent reports whether dir holds this version of the source, whatever its line endings.
func IsCurrent(dir string) bool {
	return !slices.ContainsFunc(names(), func(name string) bool { return !HasText(filepath.Join(dir, name), read(name)) })
}

// HasText reports whether a file holds the text, perhaps with the line endings of Windows.
func HasText(file string, text []byte) bool {
	got, err := os.ReadFile(file)
	return err == nil && (bytes.Equal(got, text) || bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), text))
}
