package postgres

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

const (
	// renewals is how many times a lease is renewed within its term.
	renewals = 4
	// commitTimeout ends a try on a connection that has gone silent. Each MiB adds a second.
	commitTimeout = 10 * time.Second
)

// A committer writes the journals of all this process's runs, and renews their leases.
// The changes that gather during one commit share the next.
type committer struct {
	db      database
	term    time.Duration
	watches *watches
	// wake has a value when there may be something in the queue.
	wake chan struct{}

	mu     sync.Mutex
	leases map[*lease]bool
	queue  []*change
	closed bool
}

func newCommitter(db database, term time.Duration, w *watches) *committer {
	db.patience = runPatience
	return &committer{db: db, term: term, watches: w, wake: make(chan struct{}, 1), leases: map[*lease]bool{}}
}

// newLease returns the lease that the database has just granted, and keeps it alive.
func (m *committer) newLease(runID string, token int64, summary journal.Summary) *lease {
	l := &lease{commits: m, runID: runID, token: token, summary: summary, lost: make(chan struct{})}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.leases[l] = true
	return l
}

func (m *committer) forget(l *lease) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.leases, l)
}

func (m *committer) push(c *change) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return errClosed
	}
	m.queue = append(m.queue, c)
	notify(m.wake)
	return nil
}

// run commits until ctx ends, and then fails every lease.
func (m *committer) run(ctx context.Context) {
	renew := time.NewTicker(m.term / renewals)
	defer renew.Stop()
	for ctx.Err() == nil {
		select {
		case <-m.wake:
		case <-renew.C:
			m.enqueueAll()
		case <-ctx.Done():
		}
		m.flush(ctx)
	}
	m.enqueueAll()
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	m.flush(ctx)
}

func (m *committer) enqueueAll() {
	m.mu.Lock()
	leases := slices.Collect(maps.Keys(m.leases))
	m.mu.Unlock()
	for _, l := range leases {
		l.enqueue()
	}
}

// flush commits the queue, in one statement unless it is very large.
func (m *committer) flush(ctx context.Context) {
	m.mu.Lock()
	queue := m.queue
	m.queue = nil
	m.mu.Unlock()
	var group []*change
	size := 0
	for _, c := range queue {
		if err := c.lease.fill(c); err != nil {
			c.lease.finish(c, err)
			continue
		}
		group = append(group, c)
		size += len(c.lines)
		if size > maxPending {
			m.commit(ctx, group)
			group, size = nil, 0
		}
	}
	if len(group) > 0 {
		m.commit(ctx, group)
	}
}

// commit makes changes, and gives each its outcome.
func (m *committer) commit(ctx context.Context, group []*change) {
	made, sent, err := m.send(ctx, group)
	if len(group) > 1 && !mayPass(err) { // the server may have refused only one
		for i := range group {
			m.commit(ctx, group[i:i+1])
		}
		return
	}
	for i, c := range group {
		c.sent = sent
		switch {
		case err != nil:
			c.lease.finish(c, err)
		case made[i], c.release && len(c.lines) == 0: // a lease that has gone needs no release
			c.lease.finish(c, nil)
			m.announce(c)
		default:
			c.lease.finish(c, errLost)
		}
	}
}

// announce tells this process's watchers of a change, sooner than a poll would.
func (m *committer) announce(c *change) {
	if len(c.lines) > 0 {
		m.watches.signal(subject{store.NewEvents, c.lease.runID})
		if c.summary.Status != journal.StatusRunning {
			m.watches.signal(subject{store.Rest, c.lease.runID})
		}
	}
	if c.release && dueAt(c.summary, c.summary.Mail+1).Valid {
		m.watches.signal(subject{change: store.Due})
	}
}

// commitChanges makes those changes whose tokens still have the lease, and returns their
// numbers. That is the fence: the update locks the row that a new holder must change too.
//
// To run it twice does no harm, even if the first try arrives after a later commit.
const commitChanges = `
	WITH made AS (
		UPDATE astralis_runs AS r SET
			summary = c.summary, workflow = c.workflow, status = c.status, tried = c.tried, events = c.events,
			mail_seen = c.mail_seen, began = c.began, due_without_mail = c.due_without_mail, due_with_mail = c.due_with_mail,
			lease = CASE WHEN NOT c.release THEN r.lease END, renewed = clock_timestamp()
		FROM unnest(` + columnArrays + `, $11::bigint[], $12::bytea[], $13::boolean[])
			WITH ORDINALITY AS c (` + columnNames + `, token, lines, release, number)
		WHERE r.id = c.id AND r.lease = c.token AND r.events <= c.events
		RETURNING c.number, c.id, c.events, c.lines
	), added AS (
		INSERT INTO astralis_lines SELECT id, events, lines FROM made WHERE lines IS NOT NULL ON CONFLICT DO NOTHING
	)
	SELECT number FROM made`

// send runs [commitChanges]. It returns which changes were made, and when the try that made them began.
func (m *committer) send(ctx context.Context, group []*change) (made []bool, sent time.Time, _ error) {
	var runs columns
	var tokens []int64
	var lines [][]byte
	var releases []bool
	size := 0
	for _, c := range group {
		runs.add(c.lease.runID, c.summary)
		tokens = append(tokens, c.lease.token)
		lines = append(lines, c.lines)
		releases = append(releases, c.release)
		size += len(c.lines)
	}
	made = make([]bool, len(group))
	timeout := commitTimeout + time.Duration(size>>20)*time.Second
	err := m.db.retry(ctx, timeout, func(ctx context.Context) error {
		sent = time.Now()
		numbers, err := queryOnce(ctx, m.db, pgx.RowTo[int], commitChanges, runs.args(tokens, lines, releases)...)
		for _, number := range numbers {
			made[number-1] = true
		}
		return err
	})
	return made, sent, err
}
