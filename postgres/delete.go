package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/astralis-go/astralis/journal"
)

// deleteRun returns no row for a run that does not exist, and false for one that stays.
const deleteRun = `
	WITH deleted AS (
		DELETE FROM astralis_runs WHERE id = $1 AND status NOT IN ('parked', 'queued') AND NOT ` + isHeld + ` RETURNING id
	)
	SELECT EXISTS (SELECT FROM deleted) FROM astralis_runs WHERE id = $1`

// Delete removes a run with its journal, mail and blobs. It refuses, with
// [journal.ErrLocked], one that is running, parked or queued. One that does not exist
// is no error.
func (s *Store) Delete(ctx context.Context, runID string) error {
	if checkID(runID) != nil {
		return nil
	}
	deleted, err := query(ctx, s.db, pgx.RowTo[bool], deleteRun, runID)
	if len(deleted) > 0 && !deleted[0] {
		return fmt.Errorf("%s: %w", s.pathOf(runID), journal.ErrLocked)
	}
	return err
}
