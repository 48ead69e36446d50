package store

import (
	"context"
	"encoding/json"

	"github.com/astralis-go/astralis/internal/store/runfile"
)

// Blobs is the name of the folder, in that of a run, that holds its blobs.
const Blobs = runfile.BlobsName

// Hash returns the name of a blob: its SHA-256, in hexadecimal.
func Hash(data []byte) string { return runfile.Hash(data) }

// RunBlobs are the blobs of one run.
type RunBlobs = runfile.Blobs

// BlobsOf returns the blobs of a run in a store, which can be used until ctx ends.
func BlobsOf(ctx context.Context, s Store, runID string) RunBlobs { return blobsOf{ctx, s, runID} }

type blobsOf struct {
	ctx   context.Context
	store Store
	runID string
}

func (b blobsOf) PutBlob(data []byte) (string, error) { return b.store.PutBlob(b.ctx, b.runID, data) }

func (b blobsOf) Blob(hash string) ([]byte, error) { return b.store.Blob(b.ctx, b.runID, hash) }

// Mail implements [runfile.Mailbox]. A store that is no [Mailer] has none.
func (b blobsOf) Mail() ([]json.RawMessage, error) {
	if mailer, ok := b.store.(Mailer); ok {
		return mailer.Mail(b.ctx, b.runID)
	}
	return nil, nil
}

// MailOf returns the mail of the run that has these blobs, if their store keeps any.
func MailOf(blobs RunBlobs) ([]json.RawMessage, error) {
	if box, ok := blobs.(runfile.Mailbox); ok {
		return box.Mail()
	}
	return nil, nil
}
