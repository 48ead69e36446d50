package child

import (
	"context"

	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/internal/store"
)

// serveRehearsals tries the workflow on each run that the parent sends.
func (w Workflow[O, R]) serveRehearsals(conn *pipe.Conn) {
	pipe.Handle(conn, pipe.OpRehearse, func(ctx context.Context, r pipe.Rehearsal[O], _ func()) (none struct{}, _ error) {
		past, err := store.ReadLines([]byte(r.Lines))
		if err != nil {
			return none, err
		}
		past.Blobs = pipe.RehearsedBlobs{Conn: conn, RunID: past.ID}
		return none, w.Rehearse(ctx, past, r.Options)
	})
}
