package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

const (
	// peekSize is mostly enough for the start of a line, up to the data that may be large.
	peekSize = 12 << 10
	// maxPeek is the most of a line that is read.
	maxPeek = 16 << 20
)

// Peek summarises a journal from its first and last lines alone.
func Peek(path string) (Summary, error) { return readFile(path, peek) }

func peek(f *os.File) (Summary, error) {
	live, remote := runfile.HasWriter(f)
	info, err := f.Stat()
	if err != nil {
		return Summary{}, err
	}
	buf := make([]byte, peekSize)
	first, err := peekLine(f, buf, 0, `,"input":`, "}}")
	if err != nil {
		return Summary{}, err
	}
	if err := checkID(first.RunID); err != nil {
		return Summary{}, err
	}
	s := Summary{Path: f.Name(), Bytes: info.Size(), Remote: remote}
	if err := s.Begin(first); err != nil {
		return Summary{}, err
	}
	if last := lastEvent(f, buf, info.Size()); last != nil {
		s.End(last)
	}
	s.Status = s.Status.unlessCrashed(live)
	return s, nil
}

// peekLine parses the line at offset as far as the key stop, and closes it with end.
// It reads into buf, or into a larger buffer if the line needs one.
func peekLine(f *os.File, buf []byte, offset int64, stop, end string) (*Event, error) {
	n, err := f.ReadAt(buf, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	line, _, whole := bytes.Cut(trimLine(buf[:n]), []byte("\n"))
	if head, _, found := bytes.Cut(line, []byte(stop)); found {
		line = append(head, end...)
	} else if !whole && n == len(buf) && n < maxPeek {
		return peekLine(f, make([]byte, 4*n), offset, stop, end)
	}
	e := new(Event)
	if err := jsonx.Unmarshal(line, e); err != nil {
		return nil, fmt.Errorf("not a journal: %w", err)
	}
	return e, nil
}

// lastEvent returns the last whole line without the data that may be large, or nil if that is the first.
func lastEvent(f *os.File, buf []byte, size int64) *Event {
	end := lastNewline(f, buf, size)
	// A last line with no newline counts only if all of it parses. One that is too
	// long to read is taken to be torn.
	if end > 0 && end < size-1 && size-end < maxPeek {
		line, _ := io.ReadAll(io.NewSectionReader(f, end, size-end)) // a short read is a torn line
		e := new(Event)
		if jsonx.Unmarshal(line, e) == nil {
			return e
		}
	}
	for end > 0 {
		start := lastNewline(f, buf, end)
		// Blank lines are skipped, since peekLine would read on into the line after them.
		if end-start > int64(len("\n\r")) {
			e, err := peekLine(f, buf, start, `,"data":`, "}")
			switch {
			case err != nil:
			case e.Type == TypeRunEnd:
				e, err = peekLine(f, buf, start, `,"output":`, "}}")
			case e.Type == TypeRunParked, e.Type == TypeRunInterrupted:
				e, err = peekLine(f, buf, start, "\n", "")
			}
			if err == nil {
				return e
			}
		}
		end = start
	}
	return nil
}

// lastNewline returns the offset of the last newline before end, or 0.
func lastNewline(f *os.File, buf []byte, end int64) int64 {
	for end > 0 {
		start := max(0, end-int64(len(buf)))
		n, _ := f.ReadAt(buf[:end-start], start) // a short read finds an earlier line
		if i := bytes.LastIndexByte(buf[:n], '\n'); i >= 0 {
			return start + int64(i)
		}
		end = start
	}
	return 0
}
