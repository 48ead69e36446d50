package changes

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/astralis-go/astralis/internal/sys/filelock"
	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/process"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

const (
	defaultStoreLimit = 4 << 30
	blockSize         = 4096 // the least that a file costs on disk
)

var errDropped = errors.New("its copy is no longer in the store")

// A store keeps contents under their hashes, and drops the least recently used
// when it is full. Objects appear by rename, so only counting needs a lock.
type store struct {
	dir   string
	limit int64

	// Objects are first written under a name with draftPrefix, which is chosen when one is needed.
	drafting    sync.Once
	draftPrefix string
	endDrafting func()

	mu     sync.Mutex
	credit int64 // bytes counted as used and not yet written
}

func newStore(opts Options) *store {
	return &store{dir: opts.Store, limit: cmp.Or(opts.StoreLimit, defaultStoreLimit)}
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func onDisk(size int64) int64 { return (size/blockSize + 1) * blockSize }

func (s *store) objects() string { return filepath.Join(s.dir, "objects") }

func (s *store) object(hash string) string { return filepath.Join(s.objects(), hash[:2], hash[2:]) }

func (s *store) counter() string { return filepath.Join(s.dir, "used") }

// close ends the writing of objects.
func (s *store) close() {
	if s.endDrafting != nil {
		s.endDrafting()
	}
}

// put stores data under its hash. If the store has it already, it is only marked as used.
// Objects are not synced, since get checks their hashes.
func (s *store) put(hash string, data []byte) error {
	name := s.object(hash)
	info, err := os.Stat(name)
	if err == nil && info.Size() == int64(len(data)) && os.Chtimes(name, time.Time{}, time.Now()) == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if err := s.reserve(onDisk(int64(len(data)))); err != nil {
		return err
	}
	s.drafting.Do(func() {
		s.draftPrefix = "new-" + rand.Text()[:8] + "-"
		s.endDrafting = process.SweepIfKilled(s.objects(), s.draftPrefix+"*")
	})
	f, err := os.CreateTemp(filepath.Dir(name), s.draftPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name()) // it is there only after a failure
	_, err = f.Write(data)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), name)
}

// writePrivate writes a file that only the user can read, and the folders above it.
func writePrivate(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o600)
}

// get returns an object's bytes, checked against its hash, which may come from anyone's journal.
func (s *store) get(hash string) ([]byte, error) {
	if !isHex(hash) {
		return nil, fmt.Errorf("%q is not a hash", hash)
	}
	data, err := os.ReadFile(s.object(hash))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errDropped
	case err == nil && hashOf(data) != hash:
		return nil, errors.New("its copy in the store is damaged")
	}
	return data, err
}

func isHex(name string) bool {
	_, err := hex.DecodeString(name)
	return err == nil && name != ""
}

func (s *store) putJSON(v any) (string, error) {
	data, err := jsonx.Marshal(v)
	if err != nil {
		return "", err
	}
	hash := hashOf(data)
	return hash, s.put(hash, data)
}

func (s *store) getJSON(hash string, v any) error {
	data, err := s.get(hash)
	if err != nil {
		return err
	}
	return jsonx.Unmarshal(data, v)
}

// lock keeps other processes from counting or removing objects.
func (s *store) lock() (unlock func(), err error) {
	return filelock.Acquire(context.Background(), filepath.Join(s.dir, "lock"))
}

// reserve counts size bytes as used. The shared count is raised in batches and
// ahead of writing, so a crash can only leave it too high, which pruning mends.
func (s *store) reserve(size int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if size <= s.credit {
		s.credit -= size
		return nil
	}
	if size > s.limit/4 {
		return errors.New("it is too large for the store")
	}
	unlock, err := s.lock()
	if err != nil {
		return err
	}
	defer unlock()

	batch := max(size, s.limit/4096)
	text, _ := os.ReadFile(s.counter()) // a missing count is taken again, like a torn one
	used, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil || used+batch > s.limit {
		if used, err = s.prune(s.limit * 3 / 4); err != nil {
			return err
		}
	}
	if err := os.WriteFile(s.counter(), strconv.AppendInt(nil, used+batch, 10), 0o600); err != nil {
		return err
	}
	s.credit += batch - size
	return nil
}

// An object is a file of the store.
type object struct {
	name string
	size int64
	used time.Time
}

func (s *store) list() (objects []object, err error) {
	err = filepath.WalkDir(s.objects(), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := entry.Info(); err == nil { // else another process has just renamed it
			objects = append(objects, object{name, onDisk(info.Size()), info.ModTime()})
		}
		return nil
	})
	return objects, err
}

// prune removes the oldest objects until at most keep bytes are used.
func (s *store) prune(keep int64) (used int64, err error) {
	objects, err := s.list()
	for _, o := range objects {
		used += o.size
	}
	slices.SortFunc(objects, func(a, b object) int { return a.used.Compare(b.used) })
	for _, o := range objects {
		if used > keep && os.Remove(o.name) == nil {
			used -= o.size
		}
	}
	return used, err
}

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
		if !call.Open && !call.Unchecked {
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
