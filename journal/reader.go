package journal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/store/runfile"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

const byteOrderMark = "\uFEFF"

// Read reads a whole journal.
func Read(r io.Reader) (*Run, error) {
	run, events := new(Run), NewReader(r)
	for {
		e, err := events.Next()
		switch {
		case errors.Is(err, io.EOF) && len(run.Events) == 0:
			return nil, errors.New("not a journal: it holds no event")
		case errors.Is(err, io.EOF):
			run.Torn = events.Torn()
			return run, nil
		case err == nil:
			err = run.Add(e)
		}
		if err != nil {
			return nil, err
		}
	}
}

// A Reader streams the events of a journal.
type Reader struct {
	source  io.Reader
	in      *bufio.Reader
	pending []byte // what has been read since the last event
	damage  error  // what is wrong with pending, if it holds a whole line
	line    int    // how many whole lines have been read
	seq     int    // that of the last event
}

// NewReader returns a reader of the journal in r. A line may have 1 GiB, or 128 MiB
// if r can't seek.
func NewReader(r io.Reader) *Reader {
	size := 64 << 10
	if text, inMemory := r.(*bytes.Reader); inMemory {
		size = min(size, text.Len()+1) // or the buffer would be most of the cost of a short run
	}
	return &Reader{source: r, in: bufio.NewReaderSize(r, size)}
}

// Next returns the next event, or [io.EOF]. After that it may be called again,
// to follow a journal that is growing. A torn last line is skipped; damage
// anywhere else is an error that names the line.
func (r *Reader) Next() (*Event, error) {
	for {
		chunk, err := r.readLine()
		if r.damage != nil && len(bytes.TrimSpace(chunk)) > 0 {
			return nil, r.damage
		}
		r.pending = append(r.pending, chunk...)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if r.damage == nil {
			if e, err := r.parse(err == nil); e != nil || err != nil {
				return e, err
			}
		}
		if err != nil {
			return nil, io.EOF
		}
	}
}

// parse takes an event from the pending bytes, or returns nil if they hold none. A
// whole line that is no event is noted as damage, which is an error once more follows it.
func (r *Reader) parse(wholeLine bool) (*Event, error) {
	line := r.line + 1
	if wholeLine {
		r.line++
	}
	text := trimLine(r.pending)
	if len(text) == 0 {
		r.pending = r.pending[:0]
		return nil, nil
	}
	e, err := parseLine(text)
	if err != nil {
		if wholeLine {
			r.damage = fmt.Errorf("line %d is not a journal event: %w", line, err)
		}
		return nil, nil
	}
	switch {
	case e.Type == "" || e.Data == nil || r.seq == 0 && e.Type != TypeRunStart:
		return nil, fmt.Errorf("line %d is not a journal event: a journal starts with run_start, and each line has a type and data", line)
	case e.Seq != r.seq+1:
		return nil, fmt.Errorf("line %d has seq %d where %d is due: lines were removed, repeated or reordered", line, e.Seq, r.seq+1)
	case r.seq == 0:
		if err := checkStart(e); err != nil {
			return nil, err
		}
	}
	r.seq++
	r.pending = r.pending[:0]
	return e, nil
}

func trimLine(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))
}

// checkStart refuses a journal with an unsafe id, or of a later format.
func checkStart(first *Event) error {
	if err := checkID(first.RunID); err != nil {
		return err
	}
	var start struct {
		FormatVersion int `json:"formatVersion"`
	}
	if err := jsonx.Unmarshal(first.Data, &start); err != nil {
		return fmt.Errorf("run_start is damaged: %w", err)
	}
	if start.FormatVersion > FormatVersion {
		return fmt.Errorf("the journal has format %d, and this astralis reads up to %d: update astralis", start.FormatVersion, FormatVersion)
	}
	return nil
}

// checkID refuses a journal whose id would lead out of the folder of any file that is named after it.
func checkID(runID string) error {
	if slices.Contains(strings.Split(runID, "/"), "..") {
		return runfile.CheckID(runID)
	}
	return nil
}

// Torn returns the unfinished last line, once Next has returned [io.EOF].
func (r *Reader) Torn() []byte {
	if len(r.pending) == 0 {
		return nil
	}
	return r.pending
}
