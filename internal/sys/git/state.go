package git

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// maxFile bounds what a command can make us read into memory.
const maxFile = 1 << 30

// A folder is a git folder, as one of its worktrees uses it. No link leads out of it.
type folder struct {
	*os.Root
	worktree string // the subfolder of a linked worktree, or ""
}

// open opens the repository's git folder, or a copy of it.
func (r Repository) open(dir string) (folder, error) {
	root, err := os.OpenRoot(dir)
	return folder{root, r.Worktree}, err
}

// pathOf returns where in the folder the named file is.
func (f folder) pathOf(name string) string {
	if isShared(name) {
		return name
	}
	return path.Join(f.worktree, name)
}

// A state holds the mirrored files of a folder.
type state struct {
	// files has their text by name. A packed ref is there as if it were a file.
	files map[string]string
	// indexTime goes with the index, since git trusts no entry that is as new as that.
	indexTime time.Time
}

// read returns the folder's state.
func (f folder) read() (state, error) {
	s := state{files: map[string]string{}}
	if info, err := f.Lstat(f.pathOf(index)); err == nil {
		s.indexTime = info.ModTime()
	}
	trees := "refs refs/bisect refs/rewritten refs/worktree logs/HEAD logs/refs/heads rebase-merge sequencer"
	for _, top := range append(strings.Fields(topFiles+" "+trees), stashLog, keptLog) {
		if err := readTree(f.Root, f.pathOf(top), top, s.files); err != nil {
			return s, err
		}
	}
	// These come last, since git packs a ref before it removes the file.
	packed, err := f.readFile(packedRefs)
	for line := range strings.Lines(packed) {
		id, ref, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if _, loose := s.files[ref]; !loose && isID(id) && isRef(ref) && isShared(ref) {
			s.files[ref] = id + "\n"
		}
	}
	return s, unlessMissing(err)
}

// readTree adds the mirrored files at or below a name, which is at a path in parent. It
// opens each folder once, since a path from the top would be resolved anew for every ref.
func readTree(parent *os.Root, file, name string, files map[string]string) error {
	info, err := parent.Lstat(file)
	if err != nil {
		return unlessMissing(err)
	}
	if !info.IsDir() {
		if !isMirrored(name) {
			return nil
		}
		text, err := readPlain(parent, file, info)
		if err == nil {
			files[name] = text
		}
		return unlessMissing(err)
	}
	dir, err := parent.OpenRoot(file)
	if err != nil {
		return unlessMissing(err)
	}
	defer dir.Close()
	entries, err := fs.ReadDir(dir.FS(), ".")
	for _, entry := range entries {
		child := name + "/" + entry.Name()
		if isShared(child) == isShared(name) { // the others are one worktree's own, and are read from there
			if err := readTree(dir, entry.Name(), child, files); err != nil {
				return err
			}
		}
	}
	return unlessMissing(err)
}

// readFile returns the text of a regular file, by its path in the folder.
func (f folder) readFile(file string) (string, error) {
	info, err := f.Lstat(file)
	if err != nil {
		return "", err
	}
	return readPlain(f.Root, file, info)
}

func readPlain(parent *os.Root, file string, info fs.FileInfo) (string, error) {
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		return "", fmt.Errorf("%q is not a plain file", file)
	}
	data, err := parent.ReadFile(file)
	return string(data), err
}

// write puts a state in an empty folder. It packs the refs, since there may be thousands.
func (f folder) write(s state) error {
	var packed strings.Builder
	packed.WriteString("# pack-refs with: sorted \n")
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if id := s.id(name); id != "" && isRef(name) && isShared(name) {
			packed.WriteString(id + " " + name + "\n")
		} else if err := f.writeFile(f.pathOf(name), s.files[name]); err != nil {
			return err
		}
	}
	return errors.Join(f.writeFile(packedRefs, packed.String()), unlessMissing(f.Chtimes(f.pathOf(index), time.Time{}, s.indexTime)))
}

func (f folder) writeFile(file, text string) error {
	if err := f.MkdirAll(path.Dir(file), 0o777); err != nil {
		return err
	}
	return f.WriteFile(file, []byte(text), 0o666)
}

// value returns the object or the ref that HEAD or a ref names, or "".
func (s state) value(name string) string {
	return strings.TrimPrefix(strings.TrimSpace(s.files[name]), "ref: ")
}

// id returns the object that HEAD or a ref names directly, or "".
func (s state) id(name string) string {
	if value := s.value(name); isID(value) {
		return value
	}
	return ""
}

// changedSince returns the names of the files that differ from those of an earlier state, in order.
func (s state) changedSince(before state) (names []string) {
	for name, text := range s.files {
		if old, ok := before.files[name]; !ok || old != text {
			names = append(names, name)
		}
	}
	for name := range before.files {
		if !s.has(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// set makes a file as it is in another state.
func (s state) set(name string, other state) {
	delete(s.files, name)
	if other.has(name) {
		s.files[name] = other.files[name]
	}
}

func (s state) has(name string) bool {
	_, ok := s.files[name]
	return ok
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
