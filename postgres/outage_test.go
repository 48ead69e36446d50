package postgres_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	neturl "net/url"
	"sync/atomic"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/dev/pgtest"
	"github.com/astralis-go/astralis/internal/dev/storetest"
	"github.com/astralis-go/astralis/journal"
)

func TestAnEffectKeepsItsResultThroughACrashOfTheServer(t *testing.T) {
	server := pgtest.Start(t, "synchronous_commit=off", "wal_writer_delay=10s") // the store must ask for more
	url := server.URL()
	s := open(t, url+"&lease=1h")
	acting, crashed := make(chan struct{}), make(chan struct{})
	workflow := astralis.Define("w", func(ctx context.Context, _ struct{}) (int, error) {
		return astralis.Do(ctx, "effect", func(context.Context) (int, error) {
			close(acting) // a second call would panic
			<-crashed
			return 7, nil
		})
	})
	idle := storetest.Start(t, open(t, url+"&lease=1h"), "idle")
	pgtest.Exec(t, url, `UPDATE astralis_runs SET renewed = now() - interval '2h'`) // as after a long outage
	w, err := s.Create(t.Context(), "run")
	must(t, err)
	ended := make(chan error)
	go func() {
		_, err := workflow.Run(t.Context(), struct{}{}, astralis.Options{Journal: w})
		ended <- errors.Join(err, w.Close())
	}()
	<-acting
	server.Crash()
	close(crashed)
	server.Restart(t)
	must(t, <-ended)

	other := open(t, url)
	storetest.Takes(t, other, "") // the holder of "idle" has had no chance to renew
	must(t, idle.Sync())
	w, run, err := other.Open(t.Context(), "run")
	must(t, err)
	defer w.Close()
	result, err := workflow.Resume(t.Context(), "", astralis.Options{Journal: w, Past: run})
	if result.Output != 7 || err != nil || len(run.Events) != 4 {
		t.Errorf("the run has %d events, and replays as %d, %v", len(run.Events), result.Output, err)
	}
}

func TestAStatementWhoseReplyIsLostTakesEffectOnce(t *testing.T) {
	ctx := t.Context()
	direct := pgtest.URL(t)
	url, replies := lossy(t, direct)
	s := open(t, url+"&lease=1h")
	replies.Store(1)

	storetest.Submit(t, s, "submitted", journal.RunQueued{})
	is(t, s.Submit(ctx, "submitted", func(*journal.Writer) error { return nil }), fs.ErrExist)
	must(t, storetest.Start(t, s, "run").Close())
	must(t, s.Post(ctx, "run", oneMessage))
	w, run, err := s.Open(ctx, "run")
	must(t, err)
	must(t, w.Close())
	if n := count(t, direct, "astralis_mail"); n != 1 || len(run.Events) != 1 {
		t.Errorf("the run has %d messages and %d events", n, len(run.Events))
	}
	if replies.Load() < 20 {
		t.Errorf("only %d replies were seen", replies.Load())
	}
}

func TestAfterAnOutageNoLeaseIsTakenOverAtOnce(t *testing.T) {
	direct := pgtest.URL(t)
	url, replies := lossy(t, direct)
	s := open(t, url+"&lease=1h")
	storetest.Start(t, open(t, direct), "run")
	expire(t, direct)
	replies.Store(1)
	storetest.Takes(t, s, "")
	if count(t, direct, "astralis_runs WHERE term = '0'") != 0 {
		t.Fatal("the try whose reply was lost should have taken the run")
	}
	expire(t, direct)
	replies.Store(0)
	storetest.Takes(t, s, "")
	storetest.Takes(t, open(t, direct), "", "run")
}

func TestAConnectionThatHasBecomeReadOnlyIsReplaced(t *testing.T) {
	url := pgtest.URL(t)
	admin := url + "&default_transaction_read_only=off"
	w, err := open(t, url+"&lease=1h").Create(t.Context(), "run")
	must(t, err)
	rollbacks := count(t, admin, `pg_stat_database, generate_series(1, xact_rollback)`)
	pgtest.Exec(t, admin, `ALTER DATABASE postgres SET default_transaction_read_only = on`)
	synced := make(chan error)
	go func() { synced <- w.Sync() }()
	eventually(t, func() bool {
		return count(t, admin, `pg_stat_database, generate_series(1, xact_rollback)`) > rollbacks+1
	})
	pgtest.Exec(t, admin, `ALTER DATABASE postgres RESET default_transaction_read_only`)
	must(t, <-synced)
}

// lossy returns a URL that leads to the same database. While the count of replies is not
// 0, every other one is lost with its connection, once the statement has been committed.
func lossy(t *testing.T, url string) (_ string, replies *atomic.Int64) {
	address, err := neturl.Parse(url)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	replies = new(atomic.Int64)
	go func(server string) {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, server, replies)
		}
	}(address.Host)
	address.Host = listener.Addr().String()
	return address.String(), replies
}

func relay(client net.Conn, address string, replies *atomic.Int64) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	buffer := make([]byte, 64<<10)
	for {
		n, err := server.Read(buffer)
		isResult := bytes.Contains(buffer[:n], []byte("SELECT 1\x00"))
		if err != nil || isResult && replies.Load() > 0 && replies.Add(1)%2 == 0 {
			return
		}
		_, _ = client.Write(buffer[:n])
	}
}
