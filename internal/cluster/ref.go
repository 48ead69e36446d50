package cluster

import (
	"fmt"
	"path"
	"time"

	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/store/shared"
)

// A Ref is all that a scheduler is told.
type Ref struct {
	Run string `json:"run"`
	// Batch is the key of one, or empty for the run itself.
	Batch string `json:"batch,omitempty"`
	Order string `json:"order,omitempty"`
	// Code is what a worker must have to carry out the order. With Keep, it is only
	// what the run had, and gives way to that of an order ahead of this one.
	Code string `json:"code,omitempty"`
	Keep bool   `json:"keep,omitempty"`
	// Timeout is how long a worker may be silent before it is taken for dead.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// ID names the run or the batch.
func (r Ref) ID() string {
	if r.Batch == "" {
		return r.Run
	}
	return r.Run + "/" + r.Batch
}

// key returns where in the bucket a part of the run is kept.
func (r Ref) key(parts ...string) string { return r.Run + "/" + path.Join(parts...) }

// journalKey names the log of the run or the batch.
func (r Ref) journalKey() string {
	if r.Batch == "" {
		return r.key(shared.Segments)
	}
	return r.key(shared.Batches, r.Batch)
}

// check keeps a reference from leading out of its place in the store.
func (r Ref) check() error {
	optional := func(name string) bool { return name == "" || runfile.IsName(name) }
	if !runfile.IsName(r.Run) || !optional(r.Batch) || !optional(r.Order) {
		return &Failure{fmt.Sprintf("%q is not the name of a run or a batch", r.ID())}
	}
	return nil
}

// batch returns the reference to a batch of the same run. It checks the key, which may come from a journal.
func (r Ref) batch(key string) (Ref, error) {
	if key == "" {
		return Ref{}, damaged("the journal of "+r.Run, "a batch has no key")
	}
	batch := Ref{Run: r.Run, Batch: key, Code: r.Code, Timeout: r.Timeout}
	return batch, batch.check()
}
