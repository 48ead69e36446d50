package store

import (
	"cmp"
	"container/heap"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/journal"
)

// setAsideFor is how long a run that can't be read is left alone.
const setAsideFor = time.Minute

// An index is what a [Queue] remembers of its folder.
type index struct {
	dir Dir

	mu      sync.Mutex
	changes runfile.Changes
	runs    map[string]*entry
	// newestFirst has every entry, and some that are gone. It is in order if sorted is true.
	newestFirst []*entry
	sorted      bool
	// locked has the ids of the runs that have a writer, which may die without a word.
	locked map[string]bool
	// diverged has the runs that other code may take further.
	diverged map[string]*entry
	// timers has, for each workflow, the runs that are or will be due.
	timers map[string]*timers
}

type entry struct {
	journal.Summary
	gone bool
	// at is when it is due, if slot is its place among the timers and not -1.
	at   time.Time
	slot int
	// notBefore keeps a run that can't be read from being taken.
	notBefore time.Time
}

// refresh takes in what has changed in the folder. The caller holds x.mu.
func (x *index) refresh() error {
	ids, all, err := x.changes.Next()
	if err != nil {
		return err
	}
	if all {
		if ids, err = x.dir.IDs(); err != nil {
			x.changes.Forget()
			return err
		}
		x.runs = map[string]*entry{}
		x.newestFirst = nil
		x.locked = map[string]bool{}
		x.diverged = map[string]*entry{}
		x.timers = map[string]*timers{}
	}
	ids = slices.AppendSeq(ids, maps.Keys(x.locked))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		x.read(id)
	}
	return nil
}

// read brings the entry of a run up to date.
func (x *index) read(id string) {
	path := x.dir.Path(id)
	delete(x.locked, id)
	if isLocked(path) { // first, or a writer that ends meanwhile would leave its last events unread
		x.locked[id] = true
	}
	e := x.runs[id]
	if e != nil {
		x.unschedule(e)
	}
	summary, err := journal.Peek(path)
	valid := err == nil && summary.ID == id
	if e != nil && (!valid || !e.Began.Equal(summary.Began)) {
		e.gone = true
		delete(x.runs, id)
		e = nil
	}
	if !valid {
		return
	}
	if e == nil {
		e = &entry{slot: -1}
		x.runs[id] = e
		x.newestFirst = append(x.newestFirst, e)
		x.sorted = false
	}
	e.Summary = summary
	if !x.locked[id] && !summary.Remote {
		x.schedule(e)
	}
}

// isLocked reports whether a process on this machine is writing a journal.
func isLocked(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	live, remote := runfile.HasWriter(f)
	return live && !remote
}

func (x *index) schedule(e *entry) {
	if e.Tried != "" {
		x.diverged[e.ID] = e
	}
	count := 0
	if e.Status == journal.StatusParked {
		mail, _ := runfile.ReadMail(filepath.Dir(e.Path)) // Take reports the error, once the run is due
		count = len(mail)
	}
	at, wakes := DueAt(e.Summary, count)
	if !wakes {
		return
	}
	e.at = at
	if e.notBefore.After(at) {
		e.at = e.notBefore
	}
	if x.timers[e.Workflow] == nil {
		x.timers[e.Workflow] = new(timers)
	}
	heap.Push(x.timers[e.Workflow], e)
}

func (x *index) unschedule(e *entry) {
	delete(x.diverged, e.ID)
	if e.slot >= 0 {
		heap.Remove(x.timers[e.Workflow], e.slot)
	}
}

// takeDue returns the ids of runs that are due, and offers them no more until each is given back.
func (x *index) takeDue(w Want) (ids []string, _ error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.refresh(); err != nil {
		return nil, err
	}
	now := time.Now()
	for len(ids) < w.Max {
		e := x.nextDue(w, now)
		if e == nil {
			break
		}
		x.unschedule(e)
		ids = append(ids, e.ID)
	}
	return ids, nil
}

func (x *index) nextDue(w Want, now time.Time) (first *entry) {
	for _, workflow := range w.Workflows {
		if t := x.timers[workflow]; t != nil && t.Len() > 0 {
			e := (*t)[0]
			if !e.at.After(now) && (first == nil || e.at.Before(first.at)) {
				first = e
			}
		}
	}
	if first != nil {
		return first
	}
	for _, e := range x.diverged {
		if slices.Contains(w.Workflows, e.Workflow) && Retries(e.Summary, w.Code) && now.After(e.notBefore) {
			return e
		}
	}
	return nil
}

// giveBack looks again at a run from takeDue.
func (x *index) giveBack(id string, unreadable bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if e := x.runs[id]; e != nil && unreadable {
		e.notBefore = time.Now().Add(setAsideFor)
	}
	x.read(id)
}

func (x *index) find(q Query) (found []journal.Summary, _ error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.refresh(); err != nil {
		return nil, err
	}
	if !x.sorted {
		x.newestFirst = slices.DeleteFunc(x.newestFirst, func(e *entry) bool { return e.gone })
		slices.SortFunc(x.newestFirst, newerFirst)
		x.sorted = true
	}
	page := x.newestFirst
	if q.After != "" {
		last := x.runs[q.After]
		if last == nil {
			return nil, fmt.Errorf("run %s: %w", q.After, fs.ErrNotExist)
		}
		page = page[slices.Index(page, last)+1:]
	}
	for _, e := range page {
		if e.gone || !strings.HasPrefix(e.ID, q.Prefix) || q.Workflow != "" && e.Workflow != q.Workflow || len(q.Statuses) > 0 && !slices.Contains(q.Statuses, e.Status) {
			continue
		}
		if _, err := os.Stat(e.Path); err != nil {
			x.read(e.ID) // nobody says when a run is deleted
			continue
		}
		found = append(found, e.Summary)
		if len(found) == q.Limit {
			break
		}
	}
	return found, nil
}

func newerFirst(a, b *entry) int {
	return cmp.Or(b.Began.Compare(a.Began), cmp.Compare(b.ID, a.ID))
}

// timers is a heap of entries, with the one that is due first on top.
type timers []*entry

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].at.Before(t[j].at) }

func (t timers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].slot, t[j].slot = i, j
}

func (t *timers) Push(value any) {
	e := value.(*entry)
	e.slot = len(*t)
	*t = append(*t, e)
}

func (t *timers) Pop() any {
	e := (*t)[len(*t)-1]
	e.slot = -1
	*t = (*t)[:len(*t)-1]
	return e
}
