package astralis

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/astralis-go/astralis/internal/store"
	"github.com/astralis-go/astralis/internal/sys/atomicfile"
	"github.com/astralis-go/astralis/internal/sys/filelock"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/textfile"
	"github.com/astralis-go/astralis/journal"
)

// A Memory is a folder of values that outlive a run, with a file KEY.json for
// each key. A key has 1 to 128 letters, digits, '.', '_' and '-', and starts
// with a letter or digit. Values are validated as they are read and written.
type Memory struct{ Dir string }

var memoryKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`) })

// remembered is the result of a read, as the journal stores it.
type remembered[T any] struct {
	Found bool `json:"found"`
	Value *T   `json:"value,omitempty"`
}

// value returns what was read, or the zero value.
func (r remembered[T]) value() T { return *cmp.Or(r.Value, new(T)) }

// MemoryRead returns the value of a key, and whether it has one.
func MemoryRead[T any](ctx context.Context, name string, m Memory, key string) (value T, found bool, err error) {
	got, err := inMemory(ctx, name, m, key, nil, true, func(ctx context.Context, path string) (remembered[T], error) {
		return readMemory[T](ctx, path, key)
	})
	return got.value(), got.Found, err
}

// MemoryWrite replaces the value of a key, all at once. To change a value that
// another run may be changing too, use [MemoryUpdate].
func MemoryWrite[T any](ctx context.Context, name string, m Memory, key string, value T) error {
	_, err := inMemory(ctx, name, m, key, &value, true, func(ctx context.Context, path string) (done struct{}, err error) {
		return done, withLock(ctx, path, func() error { return writeMemory(ctx, path, key, value) })
	})
	return err
}

// MemoryUpdate replaces the value of a key with what update makes of it, and
// returns that. Update is given the zero value if the key has none. No other
// write to the key, from any process, comes in between.
func MemoryUpdate[T any](ctx context.Context, name string, m Memory, key string, update func(T) (T, error)) (T, error) {
	return inMemory(ctx, name, m, key, nil, false, func(ctx context.Context, path string) (value T, err error) {
		err = withLock(ctx, path, func() error {
			old, err := readMemory[T](ctx, path, key)
			if err != nil {
				return err
			}
			if value, err = update(old.value()); err != nil {
				return err
			}
			return writeMemory(ctx, path, key, value)
		})
		return value, err
	})
}

// inMemory runs body as a memory step, with the path of the key's file. Written is the
// value of a write, or nil.
func inMemory[T any](ctx context.Context, name string, m Memory, key string, written any, repeatable bool, body func(ctx context.Context, path string) (T, error)) (T, error) {
	return inStep(ctx, journal.KindMemory, name, func(ctx context.Context, s *step) (zero T, err error) {
		if err := s.checkMemoryUse(key, written); err != nil {
			return zero, err
		}
		if !repeatable { // an update, whose function may use any earlier result
			if err := s.checkOutdated(false); err != nil {
				return zero, err
			}
		}
		return runEffect(ctx, s, repeatable, func(ctx context.Context) (T, error) {
			path, err := m.path(key)
			if err != nil {
				return zero, err
			}
			return body(ctx, path)
		})
	})
}

// checkMemoryUse checks a replaying step against the key on record and, unless written
// is nil, against the value that it wrote.
func (s *step) checkMemoryUse(key string, written any) error {
	if !s.replaying.Load() {
		return nil
	}
	last := lastIndex(s.past.Events, func(e *journal.Event) bool {
		return e.Type == journal.TypeMemoryRead || e.Type == journal.TypeMemoryWrite
	})
	var was journal.MemoryRead // a write has the same fields
	if last < 0 || jsonx.Unmarshal(s.past.Events[last].Data, &was) != nil {
		return nil
	}
	if was.Key != key {
		return s.redoOrDiverge("it uses the key %q in place of %q", key, was.Key)
	}
	if text, _ := jsonx.Marshal(written); written != nil && store.Hash(text) != was.SHA256 {
		return s.redoOrDiverge("it writes another value to %q", key)
	}
	return nil
}

// path returns the file of a key. It refuses a bad key, and a symbolic link.
func (m Memory) path(key string) (string, error) {
	if m.Dir == "" {
		return "", misconfigured("the memory has no folder: set Memory.Dir")
	}
	if !memoryKey().MatchString(key) {
		return "", misconfigured("the memory key %q must have 1 to 128 letters, digits, '.', '_' and '-', and start with a letter or digit", key)
	}
	path := filepath.Join(m.Dir, key+".json")
	for _, p := range []string{filepath.Dir(path), path, lockFile(path)} {
		if info, err := os.Lstat(p); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return "", misconfigured("%s is a symbolic link, which memory does not follow: name the real folder", p)
		}
	}
	return path, nil
}

func lockFile(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock")
}

// withLock calls f while no other goroutine or process may write the value at path.
func withLock(ctx context.Context, path string, f func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	release, err := filelock.Acquire(ctx, lockFile(path))
	if err != nil {
		return err
	}
	defer release()
	return f()
}

// readMemory records a memory_read, and returns the validated value, if there is one.
func readMemory[T any](ctx context.Context, path, key string) (got remembered[T], err error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return got, record(ctx, journal.MemoryRead{Key: key})
	}
	if err != nil {
		return got, err
	}
	if err := record(ctx, journal.MemoryRead{Key: key, Found: true, SHA256: store.Hash(bytes.TrimSpace(text))}); err != nil {
		return got, err
	}
	value, err := decode[T]("the value in "+path, text)
	return remembered[T]{true, &value}, err
}

// writeMemory validates a value, replaces the file with it, and records a memory_write.
func writeMemory[T any](ctx context.Context, path, key string, value T) error {
	text, err := encode("the value for "+key, value)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(path, append(text, '\n'), 0o600); err != nil {
		return err
	}
	return record(ctx, journal.MemoryWrite{Key: key, SHA256: store.Hash(text)})
}
