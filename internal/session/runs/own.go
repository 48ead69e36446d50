package runs

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/journal"
)

// A journal names code to run and a folder to change, and anyone can write one
// into a repository. So each run that this user starts leaves a mark in their
// state folder, and only a journal with a mark is taken at its word.

// NewOwn returns the id for a run that the user is starting under runsDir. Source
// is the workflow's, or empty for the coding agent.
func NewOwn(runsDir, source string) string {
	id := journal.NewID()
	MarkOwn(journal.PathOf(runsDir, id), source)
	return id
}

// MarkOwn marks the journal at path as the user's. If it can't, they will only
// have to name the workflow again.
func MarkOwn(path, source string) {
	if mark, err := markOf(path); err == nil && os.MkdirAll(filepath.Dir(mark), 0o700) == nil {
		_ = os.WriteFile(mark, []byte(source), 0o600)
	}
}

// IsOwn reports whether this user started the run, on the given source.
func IsOwn(path, source string) bool {
	mark, err := markOf(path)
	if err != nil {
		return false
	}
	marked, err := os.ReadFile(mark)
	return err == nil && string(marked) == source
}

func markOf(path string) (string, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	return dirs.State("started", dirs.Key(dirs.Real(dir)))
}

// Remove deletes a run's journal and what belongs with it, unless it is being written.
func Remove(path string) error {
	if now, err := journal.Peek(path); err != nil || now.Status == journal.StatusRunning {
		return errors.Join(err, journal.ErrLocked)
	}
	if mark, err := markOf(path); err == nil {
		_ = os.Remove(mark) // there may be none
	}
	dir := filepath.Dir(path)
	for _, name := range []string{journal.FileName, journal.FileName + ".torn", LogName, ".gitignore", journal.FileName + journal.CopySuffix, "segments", "batches", "orders", "answers", "queue"} {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	_ = os.Remove(dir) // unless the user has put something there
	return nil
}

// LogName is the file, beside the journal, that takes what a detached run prints.
const LogName = "output.log"
