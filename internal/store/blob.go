package store

import (
	"crypto/sha256"
	"fmt"
	"io/fs"

	"github.com/astralis-go/astralis/internal/store/runfile"
)

// Blobs is the name of the folder, in that of a run, that holds its blobs.
const Blobs = "blobs"

// Hash returns the name of a blob: its SHA-256, in hexadecimal.
func Hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// BlobKey returns where in a store a blob is kept, as a path whose parts are joined by "/".
func BlobKey(runID, hash string) (string, error) {
	if !runfile.IsName(hash) {
		return "", fmt.Errorf("%q is not a hash: %w", hash, fs.ErrNotExist)
	}
	return runID + "/" + Blobs + "/" + hash, runfile.CheckID(runID)
}

// ReadBlob gets a blob from read, by its [BlobKey], and refuses one that no longer has its hash.
func ReadBlob(runID, hash string, read func(key string) ([]byte, error)) ([]byte, error) {
	key, err := BlobKey(runID, hash)
	if err != nil {
		return nil, err
	}
	data, err := read(key)
	if err == nil && Hash(data) != hash {
		return nil, fmt.Errorf("%s is damaged: its content has another hash", key)
	}
	return data, err
}
