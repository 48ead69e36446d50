package astralis

import (
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/model"
)

// This file gives files their bytes back. A journal has only their hashes, and all
// that the engine holds in memory has only the bytes.

// loadFiles gives each file of a stored message its bytes, in place of their hash.
func loadFiles(run *journal.Run, content model.Content) (err error) {
	for i := range content {
		b := &content[i]
		if b.Blob == "" {
			continue
		}
		if b.Data, err = run.Blob(b.Blob); err != nil {
			return err
		}
		b.Blob = ""
		b.Size = 0
	}
	return nil
}

// withFiles returns a copy of an event, with the bytes of its files in place of their hashes.
func withFiles(run *journal.Run, e *journal.Event) (_ *journal.Event, err error) {
	whole := *e
	whole.Data, err = run.WithFiles(e.Data)
	return &whole, err
}

// stored returns a run that has this one's blobs, which may be newer than its past.
func (r *run) stored() *journal.Run {
	if r.journal == nil {
		return r.past
	}
	return &journal.Run{Blobs: r.journal.Blobs()}
}
