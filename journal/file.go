package journal

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/astralis-go/astralis/internal/store/runfile"
)

// ErrLocked means that another process is writing the journal.
var ErrLocked = runfile.ErrLocked

// NewID returns the id for a run that starts now. Later ids sort later.
func NewID() string {
	now := time.Now().UTC()
	return fmt.Sprintf("%s-%03d%06x", now.Format("20060102-150405"), now.Nanosecond()/1e6, rand.N(1<<24))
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
	return (*Writer)(runfile.NewAppender(f, runfile.BlobsBeside(path), path, runID, 0)), nil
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
	blobs := runfile.BlobsBeside(path)
	run.Blobs = blobs
	return (*Writer)(runfile.NewAppender(f, blobs, path, run.ID, len(run.Events))), run, nil
}

// Load reads the journal at path, which may still be being written.
func Load(path string) (*Run, error) { return readFile(path, load) }

func load(f *os.File) (*Run, error) {
	live, _ := runfile.HasWriter(f)
	run, err := Read(f)
	if err == nil {
		run.Status = run.Status.unlessCrashed(live)
		run.Blobs = runfile.BlobsBeside(f.Name())
	}
	return run, err
}

// readFile returns what read makes of the file at path, and puts the path in its error.
func readFile[T any](path string, read func(*os.File) (T, error)) (value T, _ error) {
	f, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer f.Close()
	if value, err = read(f); err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return value, err
}

// unlessCrashed returns the status of a run, given that of its last event. Whether it
// has a writer must be tested before that event is read, or a run that ends between
// the two would pass for crashed.
func (s Status) unlessCrashed(hasWriter bool) Status {
	if s == StatusRunning && !hasWriter {
		return StatusCrashed
	}
	return s
}
