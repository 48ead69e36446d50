package changes

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"
	"runtime/debug"
	"sync"

	"github.com/astralis-go/astralis/internal/sys/posix"
)

// bytesPerFile is how many bytes take as long to read as a file takes to open.
const bytesPerFile = 16 << 10

// Above hugeTree files, the tree is most of the heap. It lasts, so the garbage collector's
// usual room, as much again, would double the memory that the process takes.
const hugeTree = 20_000

var collectSooner = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
})

var readBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// cleanFile returns the finished node of a file that is exactly its blob in git, or nil if that is
// not quickly shown. Most of a large baseline is such files, and they need neither a finding nor a copy.
func (s *scanner) cleanFile(fd posix.File, dir Path, name string, st posix.Stat) *node {
	entry := s.index.entryIn(dir, name)
	if entry == "" || !st.Mode.IsRegular() || st.Size > maxFileSize || st.Links > 1 || st.IsRecent(s.started) {
		return nil
	}
	sum, clean := s.known.find(entry, st.Stamp)
	if !clean {
		s.reading.Add(1 + st.Size/bytesPerFile)
		sum, clean = readSum(fd, entry, st.Size)
	}
	if !clean {
		return nil
	}
	n := newNode(entry.name()) // the two share the name's memory
	n.setVersion(Version{Kind: Regular, Mode: st.Mode, Size: st.Size}, st.Stamp)
	n.sum = sum
	n.inGit = true
	return n
}

// readSum returns the hash of a source file in the folder fd, if it is exactly its blob.
func readSum(fd posix.File, entry indexEntry, size int64) (sum [sha256.Size]byte, clean bool) {
	if size > maxSourceSize { // capture bounds how many of those are in memory at once
		return sum, false
	}
	file, err := fd.Open(entry.name())
	if err != nil {
		return sum, false
	}
	defer file.Close()
	buffer := readBuffers.Get().(*bytes.Buffer)
	defer readBuffers.Put(buffer)
	buffer.Grow(int(size))
	data := buffer.AvailableBuffer()[:size]
	if _, err := io.ReadFull(file, data); err != nil || !entry.matches(data) {
		return sum, false
	}
	return sha256.Sum256(data), true
}
