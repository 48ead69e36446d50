package pipe

import (
	"context"
	"encoding/json"

	"github.com/astralis-go/astralis/internal/store"
)

// A parent that keeps a child's journal keeps its blobs and its mail too.
const (
	opPutBlob = "putBlob"
	opBlob    = "blob"
	opMail    = "mail"
)

// ServeBlobs answers the calls of the other side's [Blobs].
func ServeBlobs(c *Conn, blobs store.RunBlobs) {
	Handle(c, opPutBlob, func(_ context.Context, data []byte, _ func()) (string, error) { return blobs.PutBlob(data) })
	Handle(c, opBlob, func(_ context.Context, hash string, _ func()) ([]byte, error) { return blobs.Blob(hash) })
	Handle(c, opMail, func(context.Context, struct{}, func()) ([]json.RawMessage, error) { return store.MailOf(blobs) })
}

// Blobs is the [store.RunBlobs] that the other side serves.
type Blobs struct{ Conn *Conn }

// PutBlob implements [store.RunBlobs].
func (b Blobs) PutBlob(data []byte) (string, error) {
	return Call[string](context.Background(), b.Conn, opPutBlob, data, nil)
}

// Blob implements [store.RunBlobs].
func (b Blobs) Blob(hash string) ([]byte, error) {
	return Call[[]byte](context.Background(), b.Conn, opBlob, hash, nil)
}

// Mail returns the run's mail, for [store.MailOf].
func (b Blobs) Mail() ([]json.RawMessage, error) {
	return Call[[]json.RawMessage](context.Background(), b.Conn, opMail, struct{}{}, nil)
}
