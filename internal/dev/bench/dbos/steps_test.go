// Package dbos times durable steps in Astralis and in DBOS, on one Postgres:
//
//	GOWORK=off go test -C internal/dev/bench/dbos -bench . -benchtime 5x
//
// docs/postgres.md says what each of them commits.
package dbos

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/dev/pgtest"
	"github.com/astralis-go/astralis/postgres"
	"github.com/astralis-go/astralis/service"
)

// A runner starts a run of so many steps, each of which adds 1, and waits for the sum.
type runner func(steps int) (int, error)

// A load is some runs, of which so many are going at once.
type load struct{ runs, steps, atOnce int }

func BenchmarkSteps(b *testing.B) {
	url := pgtest.Start(b, "fsync=on").URL()
	systems := []struct {
		name string
		run  runner
	}{
		{"astralis", onAstralis(b, url)},
		{"dbos", onDBOS(b, url)},
		{"inserts", onBareInserts(b, url)},
	}
	for _, l := range []load{{1, 2000, 1}, {64, 100, 64}, {640, 10, 64}, {1280, 1, 64}} {
		b.Run(fmt.Sprintf("runs=%d,steps=%d", l.runs, l.steps), func(b *testing.B) {
			for _, system := range systems {
				timeOf(b, system.run, load{l.atOnce, 10, l.atOnce}) // this opens connections
			}
			spent := make([]time.Duration, len(systems))
			for b.Loop() { // they take turns, so a busy machine slows them alike
				for i, system := range systems {
					spent[i] += timeOf(b, system.run, l)
				}
			}
			for i, system := range systems {
				b.ReportMetric(float64(b.N*l.runs*l.steps)/spent[i].Seconds(), system.name+"-steps/s")
			}
			b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "times-dbos")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func timeOf(b *testing.B, run runner, l load) time.Duration {
	began := time.Now()
	var runs errgroup.Group
	runs.SetLimit(l.atOnce)
	for range l.runs {
		runs.Go(func() error {
			sum, err := run(l.steps)
			if err == nil && sum != l.steps {
				return fmt.Errorf("%d steps came to %d", l.steps, sum)
			}
			return err
		})
	}
	must(b, runs.Wait())
	return time.Since(began)
}

func onAstralis(b *testing.B, url string) runner {
	ctx := b.Context()
	workflow := astralis.Define("count", func(ctx context.Context, steps int) (sum int, err error) {
		for i := 0; i < steps && err == nil; i++ {
			sum, err = astralis.Do(ctx, "add", func(context.Context) (int, error) { return sum + 1, nil })
		}
		return sum, err
	})
	store, err := postgres.Open(ctx, url)
	must(b, err)
	counter := service.New(store, workflow, service.Options{})
	served := make(chan error)
	go func() { served <- counter.Serve(ctx) }()
	b.Cleanup(func() {
		must(b, <-served)
		store.Close()
	})
	return func(steps int) (int, error) {
		id, err := counter.Start(ctx, "", steps)
		if err != nil {
			return 0, err
		}
		run, err := counter.Wait(ctx, id)
		return run.Output, err
	}
}

func countOnDBOS(ctx dbos.Context, steps int) (sum int, err error) {
	for i := 0; i < steps && err == nil; i++ {
		sum, err = dbos.RunAsStep(ctx, func(context.Context) (int, error) { return sum + 1, nil })
	}
	return sum, err
}

func onDBOS(b *testing.B, url string) runner {
	ctx, err := dbos.NewContext(context.Background(), dbos.Config{AppName: "bench", DatabaseURL: url, Logger: slog.New(slog.DiscardHandler)})
	must(b, err)
	dbos.RegisterWorkflow(ctx, countOnDBOS)
	must(b, dbos.Launch(ctx))
	b.Cleanup(func() { must(b, dbos.Shutdown(ctx, time.Minute)) })
	return func(steps int) (int, error) {
		handle, err := dbos.RunWorkflow(ctx, countOnDBOS, steps)
		if err != nil {
			return 0, err
		}
		return handle.GetResult()
	}
}

// onBareInserts commits a row for each step and nothing else, on as many connections as DBOS has.
func onBareInserts(b *testing.B, url string) runner {
	pgtest.Exec(b, url, `CREATE TABLE bare (run text, step integer, PRIMARY KEY (run, step))`)
	pool, err := pgxpool.New(b.Context(), url+"&pool_max_conns=20")
	must(b, err)
	b.Cleanup(pool.Close)
	return func(steps int) (sum int, err error) {
		id := rand.Text()
		for ; sum < steps && err == nil; sum++ {
			_, err = pool.Exec(b.Context(), `INSERT INTO bare VALUES ($1, $2)`, id, sum)
		}
		return sum, err
	}
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
