package store

import (
	"cmp"
	"container/heap"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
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
	// newestFirst has every entry once sorted is true, which it is from the first search on.
	newestFirst []*entry
	sorted      bool
	// unsettled has the ids of the runs that may change without a word: those that have a
	// writer, which may die, and those that the system could not read just then.
	unsettled map[string]bool
	// diverged has the runs that other code may take further.
	diverged map[string]*entry
	// timers has, for each workflow, the runs that are or will be due.
	timers map[string]*timers
}

type entry struct {
	journal.Summary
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
		x.sorted = false
		x.unsettled = map[string]bool{}
		x.diverged = map[string]*entry{}
		x.timers = map[string]*timers{}
	}
	ids = slices.AppendSeq(ids, maps.Keys(x.unsettled))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		x.read(id)
	}
	return nil
}

// read brings the entry of a run up to date.
func (x *index) read(id string) {
	path := x.dir.Path(id)
	delete(x.unsettled, id)
	if isLocked(path) { // first, or a writer that ends meanwhile would leave its last events unread
		x.unsettled[id] = true
	}
	e := x.runs[id]
	if e != nil {
		x.unschedule(e)
	}
	summary, err := journal.Peek(path)
	if mayPass(err) {
		x.unsettled[id] = true
	}
	valid := err == nil && summary.ID == id
	if e != nil && (!valid || !e.Began.Equal(summary.Began)) {
		x.remove(e)
		e = nil
	}
	if !valid {
		return
	}
	if e == nil {
		e = &entry{Summary: summary, slot: -1}
		x.add(e)
	}
	e.Summary = summary
	if !x.unsettled[id] && !summary.Remote {
		x.schedule(e)
	}
}

func (x *index) add(e *entry) {
	x.runs[e.ID] = e
	if x.sorted {
		x.newestFirst = slices.Insert(x.newestFirst, x.placeOf(e), e)
	}
}

func (x *index) remove(e *entry) {
	delete(x.runs, e.ID)
	if x.sorted {
		i := x.placeOf(e)
		x.newestFirst = slices.Delete(x.newestFirst, i, i+1)
	}
}

// placeOf returns where in newestFirst an entry is, or would be.
func (x *index) placeOf(e *entry) int {
	i, _ := slices.BinarySearchFunc(x.newestFirst, e, newerFirst)
	return i
}

// mayPass reports whether an error of reading is the system's, such as too many open files.
func mayPass(err error) bool {
	_, ofSystem := errors.AsType[syscall.Errno](err)
	return ofSystem && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission)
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
		mail, err := runfile.ReadMail(filepath.Dir(e.Path)) // Take reports the error, once the run is due
		if mayPass(err) {
			x.unsettled[e.ID] = true
		}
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
		x.newestFirst = slices.SortedFunc(maps.Values(x.runs), newerFirst)
		x.sorted = true
	}
	page := x.newestFirst
	if q.After != "" {
		last := x.runs[q.After]
		if last == nil {
			return nil, fmt.Errorf("run %s: %w", q.After, fs.ErrNotExist)
		}
		page = page[x.placeOf(last)+1:]
	}
	for _, e := range page {
		if !q.matches(&e.Summary) {
			continue
		}
		if _, err := os.Stat(e.Path); err != nil {
			defer x.read(e.ID) // nobody says when a run is deleted; this changes the page, so it waits
			continue
		}
		found = append(found, e.Summary)
		if len(found) == q.Limit {
			break
		}
	}
	return found, nil
}

func (q *Query) matches(s *journal.Summary) bool {
	ofWorkflow := q.Workflow == "" || s.Workflow == q.Workflow
	inStatus := len(q.Statuses) == 0 || slices.Contains(q.Statuses, s.Status)
	return ofWorkflow && inStatus && strings.HasPrefix(s.ID, q.Prefix)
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
