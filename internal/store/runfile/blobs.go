package runfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/astralis-go/astralis/internal/sys/atomicfile"
)

// BlobsName is the name of the folder, in that of a run, that holds its blobs.
const BlobsName = "blobs"

// Blobs keeps the files of one run outside its journal. It is safe for concurrent use.
type Blobs interface {
	// PutBlob returns the [Hash] of data, once that would survive a crash.
	PutBlob(data []byte) (hash string, err error)
	// Blob returns the data that has the given hash, or [fs.ErrNotExist].
	Blob(hash string) ([]byte, error)
}

// Hash returns the name of a blob: its SHA-256, in hexadecimal.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// ReadBlob gets a blob from read, and refuses one that no longer has its hash.
func ReadBlob(hash string, read func() ([]byte, error)) ([]byte, error) {
	if !IsName(hash) {
		return nil, fs.ErrNotExist
	}
	data, err := read()
	if err == nil && Hash(data) != hash {
		return nil, fmt.Errorf("the blob %s is damaged", hash)
	}
	return data, err
}

// maxNeighbours is how many other runs are searched for a copy of a new blob.
const maxNeighbours = 16

// A BlobFolder is the [Blobs] beside a journal. A blob that a recent run next to it
// has too becomes a hard link. So it takes no more room, and either run can be deleted.
type BlobFolder struct {
	dir string

	listing    sync.Once
	neighbours []string
}

// BlobsBeside returns the blobs of the journal at path.
func BlobsBeside(path string) *BlobFolder {
	return &BlobFolder{dir: filepath.Join(filepath.Dir(path), BlobsName)}
}

// Blob implements [Blobs].
func (f *BlobFolder) Blob(hash string) ([]byte, error) {
	return ReadBlob(hash, func() ([]byte, error) { return readRegular(filepath.Join(f.dir, hash)) })
}

// PutBlob implements [Blobs].
func (f *BlobFolder) PutBlob(data []byte) (string, error) {
	hash := Hash(data)
	path := filepath.Join(f.dir, hash)
	if holds(path, data) {
		return hash, nil
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return "", err
	}
	f.listing.Do(func() {
		SyncFolder(filepath.Dir(f.dir))
		f.neighbours = neighboursOf(f.dir)
	})
	defer SyncFolder(f.dir)
	for _, neighbour := range f.neighbours {
		twin := filepath.Join(neighbour, hash)
		if holds(twin, data) && os.Link(twin, path) == nil {
			return hash, nil
		}
	}
	return hash, atomicfile.Write(path, data, 0o600)
}

// neighboursOf returns the folders of blobs of the latest other runs that have one.
func neighboursOf(dir string) (found []string) {
	runsDir := filepath.Dir(filepath.Dir(dir))
	runs, _ := os.ReadDir(runsDir) // with none, each blob is written
	for _, run := range slices.Backward(runs) {
		other := filepath.Join(runsDir, run.Name(), BlobsName)
		info, err := os.Lstat(other)
		if err == nil && run.IsDir() && info.IsDir() && other != dir {
			found = append(found, other)
		}
		if len(found) == maxNeighbours {
			break
		}
	}
	return found
}

// holds reports whether path is a regular file with exactly this data.
func holds(path string, data []byte) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(data)) {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	buffer := make([]byte, 32<<10)
	for len(data) > 0 {
		n, err := f.Read(buffer)
		if err != nil || !bytes.HasPrefix(data, buffer[:n]) {
			return false
		}
		data = data[n:]
	}
	return true
}

// readRegular reads a file, unless it is a device or a pipe. Anyone can put a run
// into a repository, and to read one of those might never end.
func readRegular(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.ReadFile(path)
}
