package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/dev/pgtest"
	"github.com/astralis-go/astralis/internal/dev/storetest"
	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/journal"
)

// expire ends every lease, as if its holder had stalled for too long.
func expire(t *testing.T, url string) {
	t.Helper()
	pgtest.Exec(t, url, `UPDATE astralis_runs SET term = '0'`)
}

func TestASlowReplicaCanNeitherActNorWrite(t *testing.T) {
	url := pgtest.URL(t)
	slow, other := open(t, url), open(t, url)
	acted := false
	workflow := astralis.Define("w", func(ctx context.Context, _ struct{}) (int, error) {
		expire(t, url)
		eventually(t, func() bool { return statusOf(other, "run") == journal.StatusCrashed })
		storetest.Takes(t, other, "", "run")
		return astralis.Do(ctx, "effect", func(context.Context) (int, error) {
			acted = true
			return 1, nil
		})
	})
	w, err := slow.Create(t.Context(), "run")
	must(t, err)
	_, err = workflow.Run(t.Context(), struct{}{}, astralis.Options{Journal: w})
	stop, _ := errors.AsType[*astralis.InterruptedError](err)
	if acted || stop == nil || stop.Reason != journal.Unwritable {
		t.Errorf("the effect ran: %v; the error is %v", acted, err)
	}
	mention(t, w.Close(), "another process has taken it")
	if summary, _ := other.Summary(t.Context(), "run"); summary.Events != 1 {
		t.Errorf("the journal has %d events", summary.Events)
	}
	_, _, err = slow.Open(t.Context(), "run")
	is(t, err, journal.ErrLocked) // the old writer's Close left the new lease alone
}

func TestASyncProvesTheLeaseWithNothingToWrite(t *testing.T) {
	url := pgtest.URL(t)
	w := storetest.Start(t, open(t, url+"&lease=1h"), "run")
	expire(t, url)
	must(t, w.Sync()) // nobody has taken it
	storetest.Takes(t, open(t, url), "", "run")
	mention(t, w.Sync(), "another process has taken it")
}

func TestAnIdleLeaseIsRenewedAndItsLossIsNoticed(t *testing.T) {
	url := pgtest.URL(t)
	s := open(t, url+"&lease=1s")
	storetest.Submit(t, s, "run", journal.RunQueued{})
	lease := storetest.Takes(t, s, "", "run")[0]
	pgtest.Exec(t, url, `UPDATE astralis_runs SET renewed = '2000-01-01'`)
	eventually(t, func() bool { return count(t, url, `astralis_runs WHERE renewed > '2001-01-01'`) == 1 })
	expire(t, url)
	w, _, err := open(t, url).Open(t.Context(), "run")
	must(t, err)
	defer w.Close()
	<-lease.Lost
}

func TestTheRunOfAProcessThatDiedIsTakenWhenItsLeaseEnds(t *testing.T) {
	url := pgtest.URL(t)
	dead, other := open(t, url+"&lease=1s"), open(t, url)
	w := storetest.Start(t, dead, "run")
	dead.Close()
	mention(t, w.Sync(), "the store is closed")
	eventually(t, func() bool { return statusOf(other, "run") == journal.StatusCrashed })
	storetest.Takes(t, other, "", "run")
}

func TestRunsShareConnectionsAndOneThatIsRefusedFailsAlone(t *testing.T) {
	url := pgtest.URL(t)
	s := open(t, url+"&pool_max_conns=2&application_name=sharing")
	const runs = 50
	errs := make([]error, runs)
	var created, ended sync.WaitGroup
	created.Add(runs)
	for i := range runs {
		ended.Go(func() {
			w, err := s.Create(t.Context(), fmt.Sprint(i))
			created.Done()
			if err != nil {
				errs[i] = err
				return
			}
			created.Wait()
			start := journal.RunStart{Workflow: "w", Input: []byte("{}")}
			if i == runs/2 {
				start.Workflow = "no text has \x00"
			}
			_, err = w.Write("", start)
			errs[i] = errors.Join(err, w.Close())
		})
	}
	ended.Wait()
	for i, err := range errs {
		if (err != nil) != (i == runs/2) {
			t.Errorf("run %d: %v", i, err)
		}
	}
	if n := count(t, url, `pg_stat_activity WHERE application_name = 'sharing'`); n > 4 { // one may be closing
		t.Errorf("%d runs have %d connections", runs, n)
	}
}

func TestARunThatCannotBeReadIsNamedAndLeftAlone(t *testing.T) {
	url := pgtest.URL(t)
	s := open(t, url)
	storetest.Submit(t, s, "damaged", journal.RunQueued{})
	storetest.Submit(t, s, "whole", journal.RunQueued{})
	pgtest.Exec(t, url, `DELETE FROM astralis_lines WHERE run = 'damaged'`)
	leases, err := s.Take(t.Context(), store.Want{Workflows: []string{"w"}, Max: 2})
	mention(t, err, "#damaged: the journal has 0 events of 2")
	if len(leases) != 1 || leases[0].Run.ID != "whole" {
		t.Errorf("got %d leases", len(leases))
	}
	storetest.Takes(t, s, "")
}

func TestALongJournalIsReadInPages(t *testing.T) {
	s := open(t, pgtest.URL(t))
	w := storetest.Start(t, s, "run")
	large := fmt.Appendf(nil, `{"text":"%s"}`, strings.Repeat("a", 4<<20))
	for _, data := range [][]byte{large, []byte("{}")} {
		must(t, errors.Join(w.Append([]journal.Event{{Type: "custom", Data: data}}), w.Sync()))
	}
	events, err := s.Read(t.Context(), "run", 0)
	must(t, err)
	for seq := 1; seq <= 3; seq++ {
		e, err := events.Next()
		must(t, err)
		if e.Seq != seq || seq == 2 && len(e.Data) != len(large) {
			t.Fatalf("event %d has the seq %d, and %d bytes", seq, e.Seq, len(e.Data))
		}
	}
}

func TestDeleteSparesARunThatIsNotOver(t *testing.T) {
	url := pgtest.URL(t)
	s := open(t, url)
	storetest.Start(t, s, "running")
	storetest.Submit(t, s, "parked", journal.RunParked{})
	storetest.Submit(t, s, "queued", journal.RunQueued{})
	for _, id := range []string{"running", "parked", "queued"} {
		is(t, s.Delete(t.Context(), id), journal.ErrLocked)
	}
	storetest.Submit(t, s, "failed", journal.RunError{})
	_, err := s.PutBlob(t.Context(), "failed", nil)
	must(t, errors.Join(err, s.Post(t.Context(), "failed", oneMessage)))
	for range 2 {
		must(t, s.Delete(t.Context(), "failed"))
	}
	_, err = s.Summary(t.Context(), "failed")
	is(t, err, fs.ErrNotExist)
	for _, table := range []string{"lines", "blobs", "mail"} {
		if count(t, url, "astralis_"+table+" WHERE run = 'failed'") > 0 {
			t.Errorf("its %s are left", table)
		}
	}
}
