package pipe

import "context"

const (
	// OpRehearse has a child rehearse the resume of a run. It takes a [Rehearsal], and many may be under way.
	OpRehearse = "rehearse"
	// OpRunBlob gives the child a blob of one of those runs. It takes a [BlobRef].
	OpRunBlob = "runBlob"
)

// A Rehearsal is a run for a child to try its code on. O is the engine's options.
type Rehearsal[O any] struct {
	// Lines are those of the journal.
	Lines   string `json:"lines"`
	Options O      `json:"options"`
}

// A BlobRef names a blob of a run.
type BlobRef struct {
	RunID string `json:"runId"`
	Hash  string `json:"hash"`
}

// RehearsedBlobs are those of a run that is being rehearsed, which the other side serves.
type RehearsedBlobs struct {
	Conn  *Conn
	RunID string
}

// Blob returns the data that has the given hash.
func (b RehearsedBlobs) Blob(hash string) ([]byte, error) {
	return Call[[]byte](context.Background(), b.Conn, OpRunBlob, BlobRef{b.RunID, hash}, nil)
}
