package changes

import (
	"bytes"
	"crypto/sha256"
	"io"
	"io/fs"
	"sync"

	"github.com/astralis-go/astralis/internal/sys/posix"
)

// A memory is what a tree knew before it was told to forget. It spares the next
// baseline the reading of files that have not changed.
type memory struct {
	top   *node
	index *index
}

var readBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// cleanFile returns the finished node of a source file that is exactly its blob in git, and nil for
// any other entry. Most of a large baseline is such files, and they need neither a finding nor a copy.
func (s *scanner) cleanFile(fd posix.File, parent *finding, name string, st posix.Stat) *node {
	entry := s.index.entryIn(parent.path, name)
	if entry == "" || !st.Mode.IsRegular() || st.Size > maxSourceSize || st.Links > 1 || st.IsRecent(s.started) {
		return nil
	}
	old := parent.remembered.child(name)
	if old != nil && old.inGit && !old.unsure && old.stamp == st.Stamp && s.memory.index.entryIn(parent.path, name) == entry {
		old.name = entry.name()
		return old
	}
	file, err := fd.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	buffer := readBuffers.Get().(*bytes.Buffer)
	defer readBuffers.Put(buffer)
	buffer.Grow(int(st.Size))
	data := buffer.AvailableBuffer()[:st.Size]
	if _, err := io.ReadFull(file, data); err != nil || !entry.matches(data) {
		return nil
	}
	n := newNode(entry.name()) // the two share the name's memory
	n.setVersion(Version{Kind: Regular, Mode: st.Mode &^ fs.ModeType, Size: st.Size}, st.Stamp)
	n.sum = sha256.Sum256(data)
	n.inGit = true
	return n
}
