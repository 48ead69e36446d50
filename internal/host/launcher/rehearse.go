package launcher

import (
	"context"
	"errors"
	"fmt"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/deploy"
	"github.com/astralis-go/astralis/internal/host/pipe"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// StartRehearsals starts one child for any number of rehearsals, of runs in the given store.
func (p *Program) StartRehearsals(ctx context.Context, s store.Store) (*Child, error) {
	child, err := p.Start(ctx, func(conn *pipe.Conn) {
		pipe.Handle(conn, pipe.OpRunBlob, func(ctx context.Context, ref pipe.BlobRef, _ func()) ([]byte, error) {
			return s.Blob(ctx, ref.RunID, ref.Hash)
		})
	})
	if err == nil && !child.Hello.Serves {
		child.Stop()
		return nil, fmt.Errorf("%s was built on a library that is too old for this: run `astralis init --update` in its project", p.Source)
	}
	return child, err
}

// Rehearse is [astralis.Workflow.Rehearse] in a child from [Program.StartRehearsals].
func (c *Child) Rehearse(ctx context.Context, run *journal.Run, opts astralis.Options) error {
	defer context.AfterFunc(ctx, c.kill)() // there is nothing to save
	_, err := pipe.Call[struct{}](ctx, c.Conn, pipe.OpRehearse, pipe.Rehearsal[astralis.Options]{Lines: string(linesOf(run)), Options: opts}, nil)
	if errors.Is(err, pipe.ErrClosed) {
		return fmt.Errorf("%w, since the workflow's process ended", deploy.ErrUntried)
	}
	return err
}
