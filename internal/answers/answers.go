// Package answers keeps models' replies in a folder, by the hash of the request, for
// later runs to reuse. Any number of processes may use a folder at once, and any of its
// files may be deleted.
package answers

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// An Entry is what came of a request.
type Entry struct {
	// RunID names the run that made the request.
	RunID string `json:"runId"`
	// Reply is nil if the request was put to Fallback instead, which is as the step named it.
	Reply    *model.Reply `json:"reply,omitempty"`
	Fallback string       `json:"fallback,omitempty"`
}

// A Cache is one run's use of a folder. A request has a numbered place for each time that
// a run makes it, so a run never gets a reply twice, and three samples stay three.
type Cache struct {
	dir   string
	mu    sync.Mutex
	taken map[string]int // how many places, by hash
}

// In returns the cache that is kept among the runs in a folder.
func In(runsDir string) *Cache {
	return &Cache{dir: filepath.Join(runsDir, ".cache"), taken: map[string]int{}}
}

func (c *Cache) path(hash string, place int) string {
	return filepath.Join(c.dir, hash[:2], fmt.Sprintf("%s-%d.json", hash[2:], place))
}

// Take returns the entry in a request's next place, and takes that. If the place is
// empty or its file is damaged, it takes nothing.
func (c *Cache) Take(hash string) (entry Entry, place int, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	place = c.taken[hash]
	text, err := os.ReadFile(c.path(hash, place))
	if err != nil || jsonx.Unmarshal(text, &entry) != nil || entry.RunID == "" {
		return Entry{}, 0, false
	}
	c.taken[hash]++
	return entry, place, true
}

// NextPlace takes a request's next place, whatever is in it.
func (c *Cache) NextPlace(hash string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.taken[hash]++
	return c.taken[hash] - 1
}

// Put stores the JSON of an entry in a place that the caller has taken. Its error names no entry.
func (c *Cache) Put(hash string, place int, entry []byte) error {
	err := replace(c.path(hash, place), entry)
	if cause := errors.Unwrap(err); cause != nil {
		return fmt.Errorf("%s: %w", c.dir, cause)
	}
	return err
}

// replace does not sync the file, since one that a power cut damages is only a miss.
func replace(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "draft")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if closeErr := draft.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // it is only litter
	}
	return err
}
