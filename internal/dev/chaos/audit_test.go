//go:build unix

package chaos_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/astralis-go/astralis/internal/worker"
	"github.com/astralis-go/astralis/journal"
)

// audit checks an order's effects in the ledger, its output, and that its journal replays.
func (tr *trial) audit(order int) {
	price, code := strconv.Itoa(priceOf(order)), reviewOf(order).Code
	for effect, want := range map[string]string{charge: price, ship: code} {
		if got := tr.world.lines(order, effect); !slices.Equal(got, []string{want}) {
			tr.Errorf("order %d: the ledger has %q for %s, want %q once", order, got, effect, want)
		}
	}
	keys := tr.world.lines(order, reserve)
	if len(keys) > 1 {
		tr.count("idempotent effects tried again, with the same key")
	}
	if len(slices.Compact(keys)) != 1 {
		tr.Errorf("order %d: the keys of its reservation are %q, want one", order, keys)
	}

	run, err := worker.Load(tr.Context(), tr.store, idOf(order))
	tr.must(err)
	var lines []byte
	for i, e := range run.Events {
		lines = e.AppendLine(lines)
		if e.Type == journal.TypeRunResumed && run.Events[i-1].Type.RunStatus() == journal.StatusRunning {
			tr.count("takeovers of a run whose replica had gone silent")
		}
	}
	path := filepath.Join(string(tr.world), "journal.jsonl")
	tr.must(os.WriteFile(path, lines, 0o600))
	replayed, err := fulfil("nowhere").Replay(tr.Context(), path)
	stored, getErr := tr.service.Get(tr.Context(), run.ID)
	tr.must(getErr)
	if want := price + " " + code; err != nil || stored.Output != want || replayed.Output != want {
		tr.Errorf("order %d: its output is %q, and replayed it is %q with the error %v; want %q\n%s", order, stored.Output, replayed.Output, err, want, lines)
		return
	}
	tr.count("runs that ended with the right output, and replay")
}
