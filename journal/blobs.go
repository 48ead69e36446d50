package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/astralis-go/astralis/internal/store/runfile"
)

// Blobs has the bytes of the images and other files that a run's events refer to.
type Blobs interface {
	// Blob returns the bytes that have the given SHA-256, in hexadecimal.
	Blob(hash string) ([]byte, error)
}

// Blob returns the bytes of the file that has the given hash, which is the Blob of a
// [model.Block]. If the run does not have them, the error is [fs.ErrNotExist].
func (r *Run) Blob(hash string) (data []byte, err error) {
	err = fs.ErrNotExist
	if r.Blobs != nil {
		data, err = r.Blobs.Blob(hash)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s/%s: %w; keep that folder beside the journal", runfile.BlobsName, hash, fs.ErrNotExist)
	}
	return data, err
}

// WithFiles returns a value from one of the run's events, such as a step's result,
// with the bytes of its files back in place of their hashes.
func (r *Run) WithFiles(value json.RawMessage) (json.RawMessage, error) {
	return runfile.Attach(value, r.Blob)
}

// copyBlobs gives another run the files that some of this one's events refer to. One
// that is missing stays so, since most are not needed to go on.
func (r *Run) copyBlobs(w *Writer, events []Event) error {
	for _, e := range events {
		for hash := range runfile.References(e.Data) {
			data, err := r.Blob(hash)
			if err == nil {
				_, err = w.appender().Blobs().PutBlob(data)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
