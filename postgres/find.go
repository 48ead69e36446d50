package postgres

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// Summary says how a run stands.
func (s *Store) Summary(ctx context.Context, runID string) (journal.Summary, error) {
	rows, err := queryRun(ctx, s, runID, scanRow, `SELECT `+rowColumns+` FROM astralis_runs WHERE id = $1 AND events > 0`)
	if err != nil {
		return journal.Summary{}, err
	}
	return s.summaryOf(rows[0])
}

// queryRun is [query] with a run's id for $1. With no rows, the run does not exist.
func queryRun[T any](ctx context.Context, s *Store, runID string, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	if checkID(runID) != nil {
		return nil, s.noRun(runID)
	}
	rows, err := query(ctx, s.lookups, scan, sql, append([]any{runID}, args...)...)
	if err == nil && len(rows) == 0 {
		return nil, s.noRun(runID)
	}
	return rows, err
}

func (s *Store) checkExists(ctx context.Context, runID string) error {
	_, err := queryRun(ctx, s, runID, pgx.RowTo[bool], `SELECT true FROM astralis_runs WHERE id = $1`)
	return err
}

// List summarises every run.
func (s *Store) List(ctx context.Context) ([]journal.Summary, error) {
	rows, err := query(ctx, s.db, scanRow, `SELECT `+rowColumns+` FROM astralis_runs WHERE events > 0 ORDER BY id`)
	if err != nil {
		return nil, err
	}
	return s.summariesOf(rows)
}

// The statements that find runs read a page of each status from an index, and merge
// those. A crashed run is stored as running.
const (
	findStart = `
		SELECT ` + rowColumns + ` FROM unnest($1::text[]) AS wanted (name), LATERAL (
			SELECT * FROM `
	findEnd = `
				AND status = replace(wanted.name, 'crashed', 'running')
				AND (status <> 'running' OR ` + isHeld + ` = (wanted.name = 'running'))
				AND (began, id) < ($2, $3)
			ORDER BY began DESC, id DESC LIMIT $4
		) AS page
		ORDER BY began DESC, id DESC LIMIT $4`

	findAny        = findStart + `astralis_runs WHERE true` + findEnd
	findByWorkflow = findStart + `astralis_runs WHERE workflow = $5` + findEnd
	// No character sorts after U+10FFFF, which $6 ends in.
	findByPrefix = `WITH named AS MATERIALIZED (SELECT * FROM astralis_runs WHERE id >= $5 AND id < $6)` +
		findStart + `named WHERE $7 IN ('', workflow)` + findEnd
)

// Find summarises the runs that match, newest first.
func (s *Store) Find(ctx context.Context, q store.Query) ([]journal.Summary, error) {
	before := pgtype.Timestamptz{InfinityModifier: pgtype.Infinity, Valid: true}
	if q.After != "" {
		began, err := queryRun(ctx, s, q.After, pgx.RowTo[pgtype.Timestamptz], `SELECT began FROM astralis_runs WHERE id = $1 AND events > 0`)
		if err != nil {
			return nil, err
		}
		before = began[0]
	}
	if !isText(q.Workflow) || !isText(q.Prefix) {
		return nil, nil
	}
	statuses := slices.DeleteFunc(store.Statuses(), func(status journal.Status) bool {
		return len(q.Statuses) > 0 && !slices.Contains(q.Statuses, status)
	})
	if q.Limit <= 0 {
		q.Limit = math.MaxInt
	}
	sql := findAny
	args := []any{statuses, before, q.After, q.Limit}
	switch {
	case q.Prefix != "":
		sql = findByPrefix
		args = append(args, q.Prefix, q.Prefix+"\U0010FFFF", q.Workflow)
	case q.Workflow != "":
		sql = findByWorkflow
		args = append(args, q.Workflow)
	}
	rows, err := query(ctx, s.db, scanRow, sql, args...)
	if err != nil {
		return nil, err
	}
	found, _ := s.summariesOf(rows) // a run that can't be read is left out
	return found, nil
}

// summariesOf returns those that can be read, and an error that names the others.
func (s *Store) summariesOf(rows []row) ([]journal.Summary, error) {
	list := make([]journal.Summary, 0, len(rows))
	var problems []error
	for _, r := range rows {
		summary, err := s.summaryOf(r)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		list = append(list, summary)
	}
	return list, errors.Join(problems...)
}

func (s *Store) summaryOf(r row) (journal.Summary, error) {
	summary, err := r.stored()
	summary.Path = s.pathOf(r.ID)
	if summary.Status == journal.StatusRunning && !r.Held {
		summary.Status = journal.StatusCrashed
	}
	return summary, err
}
