package secrets

import (
	"bytes"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/astralis-go/astralis/internal/sys/posix"
	"github.com/astralis-go/astralis/internal/sys/walk"
	"github.com/astralis-go/astralis/internal/text/search"
)

const maxFileSize = 1 << 20

// A stamp tells whether a file or a folder has changed.
type stamp struct {
	posix.Stamp      // zero if nothing is there
	sure        bool // any later change makes it differ
}

func stampOf(name string) stamp {
	now := time.Now()
	stat, _ := posix.StatOf(name)
	return stamp{stat.Stamp, !stat.IsRecent(now)}
}

// stillHolds reports whether nothing can have changed between s and now.
func (s stamp) stillHolds(now stamp) bool { return s.sure && s == now }

func isRegular(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// readFile returns the start of a file, or nothing.
func readFile(name string) []byte {
	// Some secret managers put a pipe there, and reading that would prompt the user.
	if !isRegular(name) {
		return nil
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil // nor can a tool read it
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileSize))
	return data
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// textOf returns the start of a file that a walk has met, or "" if it is not text.
func textOf(e walk.Entry) string {
	const probe = 8 << 10
	if !e.Type.IsRegular() {
		return ""
	}
	file, err := e.Open()
	if err != nil {
		return "" // as above
	}
	defer file.Close()
	data := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(data)
	data.Reset()
	n, _ := data.ReadFrom(io.LimitReader(file, probe))
	if search.IsBinary(data.Bytes()) {
		return ""
	}
	if n == probe {
		_, _ = data.ReadFrom(io.LimitReader(file, maxFileSize-probe)) // what came is still worth a look
	}
	return data.String()
}
