package postgres

import (
	"context"
	"encoding/json"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
)

// PutBlob keeps data with a run, outside its journal, and returns its hash.
func (s *Store) PutBlob(ctx context.Context, runID string, data []byte) (string, error) {
	if err := checkID(runID); err != nil {
		return "", err
	}
	return s.blobsOf(ctx, runID, callerPatience).PutBlob(data)
}

// Blob returns the data of a run that has the given hash.
func (s *Store) Blob(ctx context.Context, runID, hash string) ([]byte, error) {
	if checkID(runID) != nil {
		return nil, fs.ErrNotExist
	}
	return s.blobsOf(ctx, runID, callerPatience).Blob(hash)
}

func (s *Store) blobsOf(ctx context.Context, runID string, patience time.Duration) runBlobs {
	b := runBlobs{ctx: ctx, db: s.db, lookups: s.lookups, runID: runID}
	b.db.patience = patience
	b.lookups.patience = patience
	return b
}

// heldBlobs returns the blobs of a run for its holder, who waits for them as long as for the journal.
func (s *Store) heldBlobs(runID string) runBlobs { return s.blobsOf(s.db.life, runID, runPatience) }

// runBlobs is the [runfile.Blobs] and the [runfile.Mailbox] of a run.
type runBlobs struct {
	ctx         context.Context
	db, lookups database
	runID       string
}

func (b runBlobs) PutBlob(data []byte) (string, error) {
	if err := checkSize("a file", data); err != nil {
		return "", err
	}
	hash := store.Hash(data)
	_, err := query(b.ctx, b.db, pgx.RowTo[bool], `INSERT INTO astralis_blobs VALUES ($1, $2, coalesce($3::bytea, '')) ON CONFLICT DO NOTHING`, b.runID, hash, data)
	if codeOf(err) == foreignKeyViolation {
		return "", fs.ErrNotExist
	}
	return hash, err
}

func (b runBlobs) Blob(hash string) ([]byte, error) {
	if !isText(hash) {
		return nil, fs.ErrNotExist
	}
	return runfile.ReadBlob(hash, func() ([]byte, error) {
		found, err := query(b.ctx, b.db, pgx.RowTo[[]byte], `SELECT data FROM astralis_blobs WHERE run = $1 AND hash = $2`, b.runID, hash)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fs.ErrNotExist
		}
		return found[0], nil
	})
}

func (b runBlobs) Mail() ([]json.RawMessage, error) {
	return query(b.ctx, b.lookups, scanMessage, `SELECT message FROM astralis_mail WHERE run = $1 ORDER BY number`, b.runID)
}

func scanMessage(from pgx.CollectableRow) (json.RawMessage, error) { return pgx.RowTo[[]byte](from) }
