package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// openRun takes the lease on a run. It may have it already, from a try whose reply was lost.
const openRun = `
	UPDATE astralis_runs SET lease = $2, term = $3, renewed = clock_timestamp()
	WHERE id = $1 AND (lease = $2 OR NOT ` + isHeld + `)
	RETURNING ` + rowColumns

// Open takes the lease on a run, and returns all that the run holds. It fails with
// [journal.ErrLocked] while another's lease is alive.
func (s *Store) Open(ctx context.Context, runID string) (*journal.Writer, *journal.Run, error) {
	if err := s.checkExists(ctx, runID); err != nil {
		return nil, nil, err
	}
	token := rand.Int64()
	rows, err := query(ctx, s.db, scanRow, openRun, runID, token, s.term)
	if err != nil {
		return nil, nil, err
	}
	if len(rows) == 0 {
		return nil, nil, fmt.Errorf("%s: %w", s.pathOf(runID), journal.ErrLocked)
	}
	leases, err := s.load(ctx, rows, token)
	if err != nil {
		return nil, nil, err
	}
	return leases[0].Writer, leases[0].Run, nil
}

// The statements that take runs lease the first $4 of those that are chosen between
// these halves. They pass over any that another worker is taking.
//
// Their commit does not wait for the disk. The holder's first commit does, and covers it,
// and no effect begins before that. If a crash undoes it, the holder is fenced off.
const (
	takeStart = `
		WITH chosen AS MATERIALIZED (`
	takeEnd = `
		), taken AS (
			UPDATE astralis_runs SET lease = $1, term = $2, renewed = clock_timestamp()
			WHERE id = ANY (array(SELECT id FROM chosen))
			RETURNING *
		)
		SELECT ` + rowColumns + ` FROM taken WHERE set_config('synchronous_commit', 'off', true) = 'off' ORDER BY due, id`
	// isFree leaves out the runs $6, and those of other holders unless $5.
	isFree = `id <> ALL ($6::text[]) AND (lease IS NULL OR $5 AND NOT ` + isHeld + `)`

	// takeDue goes by the worker's clock, $7, as the engine will when it looks at the run's timers.
	takeDue = takeStart + `
		SELECT id FROM unnest($3::text[]) AS wanted (name), LATERAL (
			SELECT id, due FROM astralis_runs WHERE workflow = wanted.name AND due <= $7 AND ` + isFree + `
			ORDER BY due LIMIT $4 FOR NO KEY UPDATE SKIP LOCKED
		) AS oldest
		ORDER BY due LIMIT $4` + takeEnd

	takeDiverged = takeStart + `
		SELECT id FROM astralis_runs WHERE tried <> '' AND tried = ANY ($7::text[]) AND workflow = ANY ($3::text[]) AND ` + isFree + `
		LIMIT $4 FOR NO KEY UPDATE SKIP LOCKED` + takeEnd
)

// distinctTried skips through the index, from one value to the next.
const distinctTried = `
	WITH RECURSIVE found (codes) AS (
		SELECT min(tried) FROM astralis_runs WHERE tried <> ''
		UNION ALL
		SELECT (SELECT min(tried) FROM astralis_runs WHERE tried <> '' AND tried > codes) FROM found WHERE codes IS NOT NULL
	)
	SELECT codes FROM found WHERE codes IS NOT NULL`

// Take leases runs that are due, for a worker.
func (s *Store) Take(ctx context.Context, w store.Want) ([]*store.Lease, error) {
	w.Workflows = slices.Compact(slices.Sorted(slices.Values(w.Workflows)))
	leases, err := s.take(ctx, w, takeDue, time.Now())
	w.Max -= len(leases)
	if err != nil || w.Max == 0 || len(leases) > 0 && !s.taker.mayLookForDiverged() {
		return leases, err
	}
	tried, err := query(ctx, s.db, pgx.RowTo[string], distinctTried)
	tried = slices.DeleteFunc(tried, func(codes string) bool {
		return !store.Retries(journal.Summary{Reason: journal.Diverged, Tried: codes}, w.Code)
	})
	if len(tried) == 0 {
		return leases, err
	}
	more, err := s.take(ctx, w, takeDiverged, tried)
	return append(leases, more...), err
}

// take runs a statement that takes runs, with its last argument. The leases of a try
// whose reply is lost are never renewed, so those runs are only delayed.
func (s *Store) take(ctx context.Context, w store.Want, sql string, last any) ([]*store.Lease, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// To give up on a statement under way would leave its runs leased to nobody.
	ctx, cancel := withGrace(ctx)
	defer cancel()
	var token int64
	var rows []row
	err := s.db.retry(ctx, tryTimeout, func(ctx context.Context) (err error) {
		token = rand.Int64()
		rows, err = queryOnce(ctx, s.db, scanRow, sql, token, s.term, w.Workflows, w.Max, s.taker.steadyFor(s.term), s.taker.shunned(), last)
		if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			s.taker.noteOutage()
		}
		return err
	})
	if len(rows) == 0 {
		return nil, err
	}
	return s.load(ctx, rows, token)
}

// withGrace returns a context that ends a second after ctx does.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

// load reads the journals of runs that have just been leased. It gives up the lease on
// any that it can't read.
func (s *Store) load(ctx context.Context, rows []row, token int64) (loaded []*store.Lease, _ error) {
	var problems []error
	var leases []*lease
	var ids []string
	for _, r := range rows {
		summary, err := r.stored()
		if err != nil {
			s.taker.shun(r.ID) // its lease is left to end
			problems = append(problems, err)
			continue
		}
		leases = append(leases, s.commits.newLease(r.ID, token, summary))
		ids = append(ids, r.ID)
	}
	// This is a statement of its own, so that it sees the last holder's last commit.
	journals, mail, err := s.contentsOf(ctx, ids)
	if err != nil {
		for _, l := range leases {
			_ = l.Close() // or else it ends by itself
		}
		return nil, err
	}
	for _, l := range leases {
		run, err := store.ReadLines(journals[l.runID])
		if err == nil && len(run.Events) != l.summary.Events {
			err = fmt.Errorf("the journal has %d events of %d", len(run.Events), l.summary.Events)
		}
		if err != nil {
			s.taker.shun(l.runID)
			problems = append(problems, fmt.Errorf("%s: %w", s.pathOf(l.runID), err), l.Close())
			continue
		}
		run.Blobs = s.heldBlobs(l.runID)
		loaded = append(loaded, &store.Lease{Writer: s.writerOn(l), Run: run, Mail: mail[l.runID], Lost: l.lost})
	}
	return loaded, errors.Join(problems...)
}

// shunFor is how long a process leaves alone a run that it could not read.
const shunFor = time.Minute

// A taker remembers why this process should not take some runs yet.
type taker struct {
	mu         sync.Mutex
	outage     time.Time
	looked     time.Time // for diverged runs, while others were due
	unreadable map[string]time.Time
}

func (t *taker) noteOutage() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outage = time.Now()
}

// steadyFor reports whether the database has been within reach for so long. Until then,
// a lease that has ended may have a live holder with a result to write, as after a failover.
func (t *taker) steadyFor(d time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.outage) > d
}

// mayLookForDiverged spares a busy worker that round trip, except once in a poll's time.
func (t *taker) mayLookForDiverged() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.looked) < pollEvery {
		return false
	}
	t.looked = time.Now()
	return true
}

func (t *taker) shun(runID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unreadable == nil {
		t.unreadable = map[string]time.Time{}
	}
	t.unreadable[runID] = time.Now()
}

// shunned returns the ids of the runs to leave alone. It is never nil, which would be null.
func (t *taker) shunned() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.unreadable, func(_ string, since time.Time) bool { return time.Since(since) > shunFor })
	return slices.AppendSeq([]string{}, maps.Keys(t.unreadable))
}
