// Package textfile reads text as editors save it.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The most that is read of a file, and of a pipe or a device, which may never end.
const (
	MaxFileBytes   = 512 << 20
	MaxStreamBytes = 64 << 20
)

// ErrTooLarge is text that is over a limit.
var ErrTooLarge = errors.New("too large")

// Read returns a file's text, cleaned as by [Clean].
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return ReadFile(f)
}

// ReadFile is [Read] for a file that is open.
func ReadFile(f *os.File) ([]byte, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	tooLarge := fmt.Errorf("%s is %w: a file may have %d MiB, and a pipe or a device %d", f.Name(), ErrTooLarge, MaxFileBytes>>20, MaxStreamBytes>>20)
	if info.Size() > MaxFileBytes {
		return nil, tooLarge
	}
	text, err := ReadUpTo(f, max(int(info.Size()), MaxStreamBytes))
	if errors.Is(err, ErrTooLarge) {
		return nil, tooLarge
	}
	return text, err
}

// ReadUpTo is [Read] for a stream of at most limit bytes.
func ReadUpTo(r io.Reader, limit int) ([]byte, error) {
	// The parts are joined only at the end, so a refusal takes no more memory than the limit.
	const partBytes = 1 << 20
	var parts [][]byte
	for size := 0; size <= limit; {
		part, err := io.ReadAll(io.LimitReader(r, partBytes))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
		size += len(part)
		if len(part) < partBytes && size <= limit {
			return Clean(bytes.Join(parts, nil))
		}
	}
	return nil, ErrTooLarge
}

// Clean decodes by the byte order mark, if there is one, drops it, and turns
// CRLF into LF.
func Clean(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}
