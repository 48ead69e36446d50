package astralis_test

import (
	"io/fs"
	"sync"
	"testing"

	"github.com/astralis-go/astralis/internal/store/runfile"
)

// diskBlobs has the blobs of every disk, so that a copy of one has its blobs too.
var diskBlobs sync.Map

func (*disk) PutBlob(data []byte) (string, error) {
	hash := runfile.Hash(data)
	diskBlobs.Store(hash, data)
	return hash, nil
}

func (*disk) Blob(hash string) ([]byte, error) {
	data, found := diskBlobs.Load(hash)
	if !found {
		return nil, fs.ErrNotExist
	}
	return data.([]byte), nil
}

// saveBlobs puts the blobs that the disk refers to beside the journal at path.
func (d *disk) saveBlobs(t testing.TB, path string) {
	t.Helper()
	for hash := range runfile.References(d.data) {
		data, err := d.Blob(hash)
		must(t, err)
		_, err = runfile.BlobsBeside(path).PutBlob(data)
		must(t, err)
	}
}
