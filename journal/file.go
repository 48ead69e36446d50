package journal

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/astralis-go/astralis/internal/store/runfile"
)

// ErrLocked means that another process is writing the journal.
var ErrLocked = runfile.ErrLocked

// IsCopy is [Summary.Remote].
func IsCopy(path string) bool { return runfile.IsCopy(path) }

// NewID returns the id for a run that starts now. Later ids sort later.
func NewID() string {
	now := time.Now().UTC()
	var salt [3]byte
	_, _ = rand.Read(salt[:]) // never fails
	return fmt.Sprintf("%s-%03d%x", now.Format("20060102-150405"), now.Nanosecond()/1e6, salt)
}

// PathOf returns the path of a run's journal, which is always in a folder directly under
// runsDir. An id that [Create] would refuse, such as "../up", gets the path of no run.
func PathOf(runsDir, runID string) string {
	if !runfile.IsName(runID) {
		runID = fmt.Sprintf("invalid-id-%x", runID)
	}
	return filepath.Join(runsDir, runID, FileName)
}

// Create starts a journal, in a private folder under runsDir that git ignores.
// The journal is locked until the writer is closed or the process ends.
func Create(runsDir, runID string) (*Writer, error) {
	if err := runfile.CheckID(runID); err != nil {
		return nil, err
	}
	path := PathOf(runsDir, runID)
	f, err := runfile.Create(path)
	if err != nil {
		return nil, err
	}
	return NewWriter(f, path, runID, 0), nil
}

// Open locks a journal to add to it, and returns what it holds. It fails with
// [ErrLocked] if the run is still going. A torn last line is moved to a file
// beside the journal, whose name ends in ".torn".
func Open(path string) (*Writer, *Run, error) {
	f, err := runfile.Open(path)
	if err != nil {
		return nil, nil, err
	}
	run, err := Read(f)
	if err == nil {
		err = runfile.Mend(f, run.Torn)
	}
	if err != nil {
		_ = f.Close()
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return NewWriter(f, path, run.ID, len(run.Events)), run, nil
}

func hasWriter(f *os.File) bool { return runfile.HasWriter(f) }
