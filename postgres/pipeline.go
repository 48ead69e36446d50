package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// maxShared is the most statements that share a round trip.
const maxShared = 64

// A pipeline lets small statements share a round trip and a commit, which cost more than
// they do. Those that gather during one trip go on the next, so none waits for company.
type pipeline chan *request

// A request is a statement, and what reads its rows.
type request struct {
	sql  string
	args []any
	read func(pgx.Rows) error
	// done has room for the outcome, if the request goes through a pipeline.
	done chan error
}

func newPipeline() pipeline { return make(pipeline, maxShared) }

// do returns when the statement has been committed. If ctx ends first, it may yet be.
func (p pipeline) do(ctx context.Context, r *request) error {
	r.done = make(chan error, 1)
	select {
	case p <- r:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-r.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// run sends requests until the store is closed.
func (p pipeline) run(db database) {
	for {
		select {
		case first := <-p:
			group := []*request{first}
			for len(p) > 0 && len(group) < maxShared {
				group = append(group, <-p)
			}
			sendTogether(db, group)
		case <-db.life.Done():
			return
		}
	}
}

func sendTogether(db database, group []*request) {
	ctx, cancel := context.WithTimeout(db.life, tryTimeout)
	defer cancel()
	err := db.send(ctx, group...)
	for i, r := range group {
		if len(group) > 1 && !mayPass(err) { // the server may have refused only one
			sendTogether(db, group[i:i+1])
		} else {
			r.done <- err
		}
	}
}
