package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// callerPatience is how long a statement is tried again for a caller, who can do so too.
	callerPatience = 10 * time.Second
	// runPatience is how long for a run, which would lose the result of an effect.
	runPatience = 2 * time.Minute
	// maxPause is the longest wait between tries. It is well within [minTerm].
	maxPause = 250 * time.Millisecond
	// tryTimeout ends a try on a connection that has gone silent.
	tryTimeout = time.Minute
)

// errClosed is the error of anything that is asked of a closed store.
var errClosed = errors.New("the store is closed")

// settings begin each transaction, and hold for that one alone, so they are safe behind a pooler.
//
// Every statement here is written for an index. Left to itself, the planner would plan
// each again whenever it ran, or keep a plan that was made while the tables were empty.
// And a commit must be durable, whatever the server's default.
const settings = `SELECT
	set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true),
	set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
	set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
	CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`

// A database runs statements, and waits out a server that is restarting.
//
// A transaction is sent whole, with its commit. So a process that stalls holds no lock
// that another would have to wait for.
type database struct {
	pool *pgxpool.Pool
	// life ends when the store is closed.
	life     context.Context
	address  string
	patience time.Duration
	// via is nil if each statement goes alone.
	via pipeline
}

// query returns the rows of a statement. That must be safe to run twice, since a
// connection may break with the outcome unknown.
func query[T any](ctx context.Context, db database, scan pgx.RowToFunc[T], sql string, args ...any) (rows []T, _ error) {
	err := db.retry(ctx, tryTimeout, func(ctx context.Context) (err error) {
		rows, err = queryOnce(ctx, db, scan, sql, args...)
		return err
	})
	return rows, err
}

// queryOnce is one try of [query].
func queryOnce[T any](ctx context.Context, db database, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	var rows []T
	r := &request{sql: sql, args: args, read: func(found pgx.Rows) (err error) {
		rows, err = pgx.CollectRows(found, scan)
		return err
	}}
	var err error
	if db.via != nil {
		err = db.via.do(ctx, r)
	} else {
		err = db.send(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// send runs statements in one round trip, as one transaction.
func (db database) send(ctx context.Context, requests ...*request) error {
	var batch pgx.Batch
	batch.Queue(settings)
	for _, r := range requests {
		batch.Queue(r.sql, r.args...).Query(r.read)
	}
	err := db.pool.SendBatch(ctx, &batch).Close()
	if codeOf(err) == readOnly {
		db.pool.Reset() // after a failover, the same address will lead to another server
	}
	return err
}

// retry calls try until it succeeds, fails for good, or has failed for too long.
func (db database) retry(ctx context.Context, timeout time.Duration, try func(context.Context) error) error {
	var deadline time.Time
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, maxPause) {
		err := db.tryOnce(ctx, timeout, try)
		switch {
		case err == nil:
			return nil
		case db.life.Err() != nil:
			return errClosed
		case ctx.Err() != nil:
			return ctx.Err()
		case !mayPass(err):
			return fmt.Errorf("%s: %w", db.address, err)
		case deadline.IsZero():
			deadline = time.Now().Add(db.patience)
		case time.Now().After(deadline):
			// It is not wrapped: a socket that is missing must not pass for a run that is.
			return fmt.Errorf("%s has been unavailable for %s: %s", db.address, db.patience, err.Error())
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (db database) tryOnce(ctx context.Context, timeout time.Duration, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := db.life.Err(); err != nil {
		return err
	}
	defer context.AfterFunc(db.life, cancel)()
	return try(ctx)
}

// passingClasses are the classes of SQLSTATE for a broken connection, a deadlock, a
// server that is short of something, and one that is stopping or starting.
var passingClasses = []string{"08", "40", "53", "57"}

// mayPass reports whether the same statement might succeed later.
func mayPass(err error) bool {
	code := codeOf(err)
	return len(code) < 2 || code == readOnly || slices.Contains(passingClasses, code[:2])
}

// The values of SQLSTATE that have a meaning here.
const (
	foreignKeyViolation = "23503"
	uniqueViolation     = "23505"
	readOnly            = "25006"
	invalidSchemaName   = "3F000"
	undefinedTable      = "42P01"
	noPrivilege         = "42501"
)

// codeOf returns the SQLSTATE of an error, or "" if it is not the server's.
func codeOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}
