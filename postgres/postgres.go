// Package postgres keeps runs in a Postgres database, which any number of processes
// may share. Give the [Store] from [Open] to the package service.
//
// A process holds a lease on each run that it is working on. If it dies or stalls, the
// lease ends and another takes the run. From then on the first can neither write to the
// journal nor begin an effect.
package postgres

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/astralis-go/astralis/internal/store"
)

// A Store is the runs in one schema of a database. It is safe for concurrent use. Its
// methods, apart from Close and String, are there for the package service.
type Store struct {
	address string
	// term is how long a lease lasts unless it is renewed.
	term time.Duration
	// db is for any statement. The next two share round trips among those that read one
	// run, and among those that add one.
	db, lookups, inserts database

	commits *committer
	watches *watches
	taker   taker

	// stop ends the work in the background, which background counts.
	stop       context.CancelFunc
	background sync.WaitGroup
}

var _ store.Served = (*Store)(nil)

// Open connects to the database at a URL such as postgres://user:password@host/database,
// and creates or upgrades its tables. The context is only for that.
//
// The URL may have the parameters of libpq and pgxpool, and what it leaves out is taken
// from PGPASSWORD and the like. Its search_path chooses the schema. Its lease, such as
// lease=30s, is how long a run waits for a process that has died: 15s by default.
func Open(ctx context.Context, url string) (*Store, error) {
	config, term, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	s := &Store{address: addressOf(config.ConnConfig), term: term}
	life, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.db, err = s.newDatabase(life, config)
	if err != nil {
		return nil, err
	}
	// Journals have a connection to themselves, so that no reader can hold up a lease.
	config = config.Copy()
	config.MaxConns = 1
	config.MinConns = 0
	config.MinIdleConns = 0
	journals, err := s.newDatabase(life, config)
	if err == nil {
		err = migrate(ctx, s.db.pool, migrations)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("%s: %w", s, err)
	}
	s.lookups = s.pipelined()
	s.inserts = s.pipelined()
	s.watches = newWatches(s.db)
	s.commits = newCommitter(journals, term, s.watches)
	s.background.Go(func() { s.watches.run(life) })
	s.background.Go(func() { s.commits.run(life) })
	return s, nil
}

// newDatabase returns a pool of connections, which is closed when life ends.
func (s *Store) newDatabase(life context.Context, config *pgxpool.Config) (database, error) {
	pool, err := pgxpool.NewWithConfig(life, config)
	if err != nil {
		return database{}, err
	}
	s.background.Go(func() {
		<-life.Done()
		pool.Close()
	})
	return database{pool: pool, life: life, address: s.address, patience: callerPatience}, nil
}

// pipelined returns the database with a pipeline of its own.
func (s *Store) pipelined() database {
	db := s.db
	db.via = newPipeline()
	s.background.Go(func() { db.via.run(db) })
	return db
}

// Close closes the connections. Call it once the runs have stopped: one that is still
// going can write no more, and is taken up elsewhere when its lease ends.
func (s *Store) Close() {
	s.stop()
	s.background.Wait()
}

// String returns the address of the database, without the password.
func (s *Store) String() string { return s.address }

// pathOf returns what stands for the path of a run's journal.
func (s *Store) pathOf(runID string) string { return s.address + "#" + runID }
