package postgres

import (
	"context"
	"encoding/json"
	"io/fs"

	"github.com/jackc/pgx/v5"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/store/runfile"
)

// PutBlob keeps data with a run, outside its journal, and returns its hash.
func (s *Store) PutBlob(ctx context.Context, runID string, data []byte) (string, error) {
	if err := checkID(runID); err != nil {
		return "", err
	}
	return runBlobs{ctx, s.db, runID}.PutBlob(data)
}

// Blob returns the data of a run that has the given hash.
func (s *Store) Blob(ctx context.Context, runID, hash string) ([]byte, error) {
	if checkID(runID) != nil {
		return nil, fs.ErrNotExist
	}
	return runBlobs{ctx, s.db, runID}.Blob(hash)
}

// blobsOf returns the blobs and the mail of a run for its holder, who waits for them
// as long as for the journal.
func (s *Store) blobsOf(runID string) runBlobs {
	db := s.db
	db.patience = runPatience
	return runBlobs{db.life, db, runID}
}

// runBlobs is the [runfile.Blobs] and the [runfile.Mailbox] of a run.
type runBlobs struct {
	ctx   context.Context
	db    database
	runID string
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
	return query(b.ctx, b.db, scanMessage, `SELECT message FROM astralis_mail WHERE run = $1 ORDER BY number`, b.runID)
}

func scanMessage(from pgx.CollectableRow) (json.RawMessage, error) { return pgx.RowTo[[]byte](from) }
