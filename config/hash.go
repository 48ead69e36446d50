package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// maxPinnedFiles bounds the walk of a mod's folder, which links could make endless.
const maxPinnedFiles = 100_000

// Hash pins the grants and the files that they name, as they are now. Trust
// holds for as long as it stays the same. It is empty if there are no grants.
func (p *Project) Hash() (string, error) { return hash(p.Grants) }

func hash(grants []Grant) (string, error) {
	if len(grants) == 0 {
		return "", nil
	}
	sum := sha256.New()
	pins := pinner{w: sum, seen: map[string]bool{}}
	for _, g := range grants {
		value, err := jsonx.Marshal(g.value)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(sum, "%q %s\n", g.Key, value)
		for _, path := range g.files {
			if err := pins.pin(path); err != nil {
				return "", &Error{Key: g.Key, Problem: "cannot read what it names: " + printable(err.Error())}
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// namedFiles returns the project's files among the words of a command that runs in
// the folder start. A folder stands for its Go files, as it does for go run. The rest
// of a folder is more likely to be data that changes all the time.
func namedFiles(project, start string, words []string) (files []string) {
	separates := func(r rune) bool { return strings.ContainsRune(" \t\n=;&|()<>'\"", r) }
	for _, word := range words {
		for _, name := range append(strings.FieldsFunc(word, separates), word) {
			path := resolve(start, name)
			rel, _ := filepath.Rel(project, path) // both are absolute
			info, err := os.Stat(path)
			switch {
			case err != nil, filepath.IsAbs(name) && !filepath.IsLocal(rel):
			case info.IsDir():
				entries, _ := os.ReadDir(path) // what can't be read can't be run
				for _, entry := range entries {
					if filepath.Ext(entry.Name()) == ".go" {
						files = append(files, filepath.Join(path, entry.Name()))
					}
				}
			default:
				files = append(files, path)
			}
		}
	}
	return files
}

// A pinner writes the names and contents of files. It follows links, as a compiler would.
type pinner struct {
	w    io.Writer
	seen map[string]bool
}

// pin writes where path leads, and the file or all of the folder that is there.
func (p pinner) pin(path string) error {
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // its coming into being changes the hash
	} else if err != nil {
		return err
	}
	fmt.Fprintf(p.w, "%q %q\n", path, target)
	if p.seen[target] {
		return nil
	}
	p.seen[target] = true
	if len(p.seen) > maxPinnedFiles {
		return fmt.Errorf("it has over %d files", maxPinnedFiles)
	}
	info, err := os.Stat(target)
	if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return err
	}
	if info.IsDir() {
		entries, err := os.ReadDir(target)
		for _, entry := range entries {
			if err == nil && entry.Name() != ".git" {
				err = p.pin(filepath.Join(target, entry.Name()))
			}
		}
		return err
	}
	f, err := os.Open(target)
	if err != nil {
		return err
	}
	defer f.Close()
	fmt.Fprintln(p.w, info.Size())
	_, err = io.Copy(p.w, io.LimitReader(f, info.Size()))
	return err
}
