//go:build unix

package chaos_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/astralis-go/astralis/internal/dev/pgtest"
	"github.com/astralis-go/astralis/postgres"
	"github.com/astralis-go/astralis/service"
)

var (
	runs  = flag.Int("runs", 30, "how many runs the trial has")
	kills = flag.Int("kills", 4, "how many times a replica is killed")
	seed  = flag.Uint64("seed", 1, "chooses whom to kill and when, and how each run is answered")
)

const (
	lease = time.Second
	// patience is how long a run may take. Only one that is stuck comes near it.
	patience = 3 * time.Minute
)

// A trial is two replicas, their database, and the customers and the operator that use them.
type trial struct {
	*testing.T
	url     string
	world   ledger
	log     *os.File // of all the replicas
	store   *postgres.Store
	service *service.Service[Order, string]

	// fleet is held by whoever kills or pauses a replica.
	fleet    sync.Mutex
	replicas [2]*exec.Cmd

	mu     sync.Mutex
	counts map[string]int
}

func TestChaos(t *testing.T) {
	database := pgtest.Start(t, "fsync=on")
	tr := newTrial(t, database.URL()+"&lease="+lease.String())
	random := rand.New(rand.NewPCG(*seed, 0))
	pauseAt, crashAt := *kills/3, *kills*2/3

	var customers sync.WaitGroup
	defer customers.Wait()
	next := pausedOrder + 1
	for round := range *kills {
		if round == pauseAt {
			tr.pauseReplica(func() { customers.Go(func() { tr.customer(pausedOrder, onTime) }) })
		}
		first := next
		for ; next < (round+1)**runs / *kills; next++ {
			order, manner := next, manner(random.IntN(manners))
			customers.Go(func() { tr.customer(order, manner) })
		}
		if first < next { // there is then work to cut short
			tr.await("a replica to take up a run", func() bool { return len(tr.world.lines(first, "call")) > 0 })
		}
		time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		if round == crashAt {
			database.Restart(t)
			tr.count("crashes of the database")
		}
		tr.fleet.Lock()
		tr.replace(random.IntN(len(tr.replicas)))
		tr.fleet.Unlock()
		tr.count("random kills")
		time.Sleep(time.Duration(random.IntN(600)) * time.Millisecond)
	}
	customers.Wait()

	tr.stopReplicas()
	for order := range *runs {
		tr.audit(order)
	}
	for _, what := range slices.Sorted(maps.Keys(tr.counts)) {
		t.Logf("%5d %s", tr.counts[what], what)
	}
}

func newTrial(t *testing.T, url string) *trial {
	tr := &trial{T: t, url: url, world: ledger(t.TempDir()), counts: map[string]int{}}
	var err error
	tr.store, err = postgres.Open(t.Context(), url)
	tr.must(err)
	t.Cleanup(tr.store.Close)
	tr.service = service.New(tr.store, fulfil(tr.world), service.Options{})
	tr.log, err = os.OpenFile(filepath.Join(t.TempDir(), "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	tr.must(err)
	t.Cleanup(func() {
		tr.stopReplicas()
		tr.log.Close()
		said, _ := os.ReadFile(tr.log.Name())
		if t.Failed() || strings.Contains(string(said), "DATA RACE") {
			t.Errorf("the replicas said:\n%s", said)
		}
	})
	for i := range tr.replicas {
		tr.replace(i)
	}
	return tr
}

// replace kills a replica, if it has been started, and starts another in its place.
func (tr *trial) replace(i int) {
	tr.kill(i)
	replica := exec.Command(os.Args[0])
	replica.Env = append(os.Environ(), databaseVariable+"="+tr.url, ledgerVariable+"="+string(tr.world))
	replica.Stderr = tr.log
	_, err := replica.StdinPipe()
	if err == nil {
		err = replica.Start()
	}
	if err != nil {
		tr.Error(err)
		return
	}
	tr.replicas[i] = replica
}

func (tr *trial) kill(i int) {
	replica := tr.replicas[i]
	if replica == nil {
		return
	}
	tr.replicas[i] = nil
	_ = replica.Process.Kill() // its status tells if it had ended
	if _ = replica.Wait(); replica.ProcessState.Exited() {
		tr.Errorf("replica %d ended by itself: %v", replica.Process.Pid, replica.ProcessState)
	}
}

func (tr *trial) stopReplicas() {
	for i := range tr.replicas {
		tr.kill(i)
	}
}

// indexOf returns which replica has a process id, or -1.
func (tr *trial) indexOf(pid int) int {
	return slices.IndexFunc(tr.replicas[:], func(r *exec.Cmd) bool { return r != nil && r.Process.Pid == pid })
}

// pauseReplica starts the order that stops its replica, until the other has taken the run
// over and made its charge. The first then has time to act on all that it held.
func (tr *trial) pauseReplica(start func()) {
	tr.fleet.Lock()
	defer tr.fleet.Unlock()
	start()
	tr.await("the paused replica's run to move", func() bool { return len(tr.world.lines(pausedOrder, reserve)) > 0 })
	pid, err := strconv.Atoi(tr.world.lines(pausedOrder, "call")[0])
	tr.must(err)
	tr.must(tr.world.add(pausedOrder, "go", "on"))
	tr.must(tr.replicas[tr.indexOf(pid)].Process.Signal(syscall.SIGCONT))
	time.Sleep(lease / 2)
	tr.count("pauses past a lease")
}

func (tr *trial) count(what string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.counts[what]++
}

func (tr *trial) must(err error) {
	tr.Helper()
	if err != nil {
		tr.Fatal(err)
	}
}

func (tr *trial) await(what string, done func() bool) {
	tr.Helper()
	ctx, cancel := context.WithTimeout(tr.Context(), patience)
	defer cancel()
	for !done() {
		if err := wait(ctx, 5*time.Millisecond); err != nil {
			tr.must(fmt.Errorf("waited in vain for %s: %w", what, err))
		}
	}
}

func wait(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
