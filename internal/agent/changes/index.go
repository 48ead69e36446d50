package changes

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// An index is what git's index says of a tree. The nil index has nothing.
type index struct {
	// folders has every folder that git tracks anything beneath, with its files in order.
	folders map[Path][]indexEntry
	files   int
}

// An indexEntry is a file's name, a NUL, and the id of its blob as raw bytes. It is
// one string to save memory. The empty one stands for a file that git does not track.
type indexEntry string

func (e indexEntry) name() string {
	name, _, _ := strings.Cut(string(e), "\x00")
	return name
}

func (e indexEntry) id() string {
	_, id, _ := strings.Cut(string(e), "\x00")
	return id
}

// blob returns git's name for the blob.
func (e indexEntry) blob() string { return hex.EncodeToString([]byte(e.id())) }

// matches reports whether the blob has exactly the given bytes. Neither a clean status nor the
// times in the index would prove it, as git converts line ends and runs filters.
func (e indexEntry) matches(data []byte) bool {
	if e == "" {
		return false
	}
	header := strconv.AppendInt(append(make([]byte, 0, 32), "blob "...), int64(len(data)), 10)
	hash := sha1.New()
	if len(e.id()) == sha256.Size {
		hash = sha256.New()
	}
	hash.Write(append(header, 0))
	hash.Write(data)
	return string(hash.Sum(header[:0])) == e.id()
}

// readIndex returns an empty index if git can't say: everything is then copied.
func (r repository) readIndex(ctx context.Context) *index {
	ix := &index{folders: map[Path][]indexEntry{}}
	if r.stream(ctx, nil, ix.add, "ls-files", "--stage", "-z") != nil {
		return new(index)
	}
	for dir, entries := range ix.folders {
		ix.folders[dir] = slices.Clone(entries) // without the room to grow
	}
	return ix
}

// add takes a line of git ls-files, which come sorted.
func (ix *index) add(line []byte) {
	about, path, _ := bytes.Cut(line, []byte("\t")) // MODE BLOB STAGE, and then the path
	_, about, _ = bytes.Cut(about, []byte(" "))
	blob, _, _ := bytes.Cut(about, []byte(" "))
	slash := bytes.LastIndexByte(path, '/')
	entry := append(make([]byte, 0, 128), path[slash+1:]...)
	entry, err := hex.AppendDecode(append(entry, 0), blob)
	if err != nil {
		return
	}
	dir := Path(path[:max(slash, 0)])
	for above := dir.parent(); above != "" && !ix.hasFolder(above); above = above.parent() {
		ix.folders[above] = nil
	}
	ix.folders[dir] = append(ix.folders[dir], indexEntry(entry))
	ix.files++
}

func (ix *index) has(path Path) bool { return ix.hasFolder(path) || ix.entry(path) != "" }

func (ix *index) hasFolder(path Path) bool {
	if ix == nil {
		return false
	}
	_, found := ix.folders[path]
	return found
}

func (ix *index) entry(path Path) indexEntry { return ix.entryIn(path.parent(), path.base()) }

func (ix *index) entryIn(dir Path, name string) indexEntry {
	if ix == nil {
		return ""
	}
	entries := ix.folders[dir]
	i, found := slices.BinarySearchFunc(entries, name, func(e indexEntry, name string) int { return strings.Compare(e.name(), name) })
	if !found {
		return ""
	}
	return entries[i]
}
