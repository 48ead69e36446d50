package changes

import (
	"os"
	"slices"
	"time"

	"github.com/astralis-go/astralis/internal/sys/posix"
)

// A Use is one run's use of the store.
type Use struct {
	Records      []Record
	Began, Ended time.Time
}

// Release deletes the copies that were made or last used for runs that are gone,
// unless one that is kept needs them. It returns how many bytes that frees. It spares
// whatever has been used since busySince, which a run that is going may count on.
func Release(opts Options, gone []Use, kept []Record, busySince time.Time, dryRun bool) (freed int64, err error) {
	s := newStore(opts)
	if _, err := os.Stat(s.objects()); err != nil {
		return 0, nil // nothing has been saved
	}
	unlock, err := s.lock()
	if err != nil {
		return 0, err
	}
	defer unlock()

	needed := s.neededBy(kept)
	var theirRecords []Record
	for _, use := range gone {
		theirRecords = append(theirRecords, use.Records...)
	}
	theirs := s.neededBy(theirRecords)
	objects, err := s.list()
	for _, o := range objects {
		usedThen := func(use Use) bool {
			return !o.used.Before(use.Began.Add(-posix.ClockTick)) && !o.used.After(use.Ended)
		}
		switch {
		case needed[o.name], !o.used.Before(busySince.Add(-posix.ClockTick)):
		case !theirs[o.name] && !slices.ContainsFunc(gone, usedThen):
		case dryRun || os.Remove(o.name) == nil:
			freed += o.size
		}
	}
	if !dryRun {
		_ = os.Remove(s.counter()) // the next run counts again
	}
	return freed, err
}

// neededBy returns the names of the objects without which records could not be undone or shown.
func (s *store) neededBy(records []Record) map[string]bool {
	needed := map[string]bool{}
	// need reports whether the object is new to the list.
	need := func(hash string) bool {
		if !isHex(hash) || needed[s.object(hash)] {
			return false
		}
		needed[s.object(hash)] = true
		return true
	}
	for _, call := range readHistory(s, records).calls {
		need(call.Rest)
		for _, c := range call.Changes {
			need(c.Before.Hash)
			need(c.After.Hash)
		}
		if !call.Open {
			continue
		}
		// What it changed is not known yet, so it needs all that was there.
		needed[s.heartbeatFile(call.Call)] = true
		files := slices.Clone(call.Files)
		for hash := call.Snapshot; need(hash); {
			var part snapshot
			_ = s.getJSON(hash, &part) // what is lost is not needed
			files = append(files, part.Files...)
			hash = part.Parent
		}
		for _, f := range files {
			need(f.Version.Hash)
		}
	}
	return needed
}
