package postgres

import (
	"bytes"
	"context"
	"io/fs"
	"math/rand/v2"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// Create starts an empty run, with the lease on it.
func (s *Store) Create(ctx context.Context, runID string) (*journal.Writer, error) {
	if err := checkID(runID); err != nil {
		return nil, err
	}
	token := rand.Int64()
	if err := s.insert(ctx, runID, &token, new(draft)); err != nil {
		return nil, err
	}
	return s.writerOn(s.commits.newLease(runID, token, journal.Summary{})), nil
}

func (s *Store) writerOn(l *lease) *journal.Writer {
	return store.NewWriter(l, s.heldBlobs(l.runID), s.pathOf(l.runID), l.runID, l.summary.Events)
}

// Submit creates a run with what write gives it, in one commit, and leaves it for a worker.
func (s *Store) Submit(ctx context.Context, runID string, write func(*journal.Writer) error) error {
	if err := checkID(runID); err != nil {
		return err
	}
	d := &draft{blobs: map[string][]byte{}}
	if err := write(store.NewWriter(d, d, s.pathOf(runID), runID, 0)); err != nil {
		return err
	}
	defer s.watches.signal(subject{change: store.Due})
	return s.insert(ctx, runID, nil, d)
}

// insertRun adds a run with its lines and blobs, and returns no row if the id is taken.
const insertRun = `
	WITH run AS (
		INSERT INTO astralis_runs (` + columnNames + `, origin, lease, term)
		SELECT *, $11::bigint, $12::bigint, $13::interval FROM unnest(` + columnArrays + `)
		ON CONFLICT DO NOTHING
		RETURNING id, events
	), lines AS (
		INSERT INTO astralis_lines SELECT id, events, $14 FROM run WHERE events > 0
	), blobs AS (
		INSERT INTO astralis_blobs SELECT id, hash, data FROM run, unnest($15::text[], $16::bytea[]) AS blob (hash, data)
	)
	SELECT true FROM run`

// maxSharedBytes is the size above which a new run would hold up the others in a pipeline.
const maxSharedBytes = 8 << 10

// insert adds a run, which is leased if there is a token.
func (s *Store) insert(ctx context.Context, runID string, token *int64, d *draft) error {
	var summary journal.Summary
	if err := summarise(&summary, d.lines); err != nil {
		return err
	}
	var run columns
	run.add(runID, summary)
	var hashes []string
	var blobs [][]byte
	db := s.inserts
	if len(d.blobs) > 0 || len(d.lines) > maxSharedBytes {
		db = s.db
	}
	for hash, data := range d.blobs {
		hashes = append(hashes, hash)
		blobs = append(blobs, data)
	}
	origin := rand.Int64()
	added, err := query(ctx, db, pgx.RowTo[bool], insertRun, run.args(origin, token, s.term, d.lines, hashes, blobs)...)
	if err != nil || len(added) > 0 {
		return err
	}
	// The row may be that of a try whose reply was lost.
	ours, err := query(ctx, s.db, pgx.RowTo[bool], `SELECT true FROM astralis_runs WHERE id = $1 AND origin = $2`, runID, origin)
	if err != nil || len(ours) > 0 {
		return err
	}
	return &fs.PathError{Op: "create", Path: s.pathOf(runID), Err: fs.ErrExist}
}

// A draft holds the lines and blobs of a run that is not yet in the database.
type draft struct {
	lines []byte

	mu    sync.Mutex
	blobs map[string][]byte
}

func (d *draft) Write(lines []byte) (int, error) {
	if err := checkSize("an event", lines); err != nil {
		return 0, err
	}
	d.lines = append(d.lines, lines...)
	return len(lines), nil
}

func (d *draft) Sync() error  { return nil }
func (d *draft) Close() error { return nil }

func (d *draft) PutBlob(data []byte) (string, error) {
	if err := checkSize("a file", data); err != nil {
		return "", err
	}
	hash := store.Hash(data)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.blobs[hash] = append([]byte{}, data...) // never nil, which would be null
	return hash, nil
}

func (d *draft) Blob(hash string) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	data, found := d.blobs[hash]
	if !found {
		return nil, fs.ErrNotExist
	}
	return bytes.Clone(data), nil
}
