package search

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLineBytes is how much of one line a [Reader] returns.
const MaxLineBytes = 8 << 20

// ErrBinary means that a file is not text.
var ErrBinary = errors.New("it is a binary file")

// IsBinary applies git's test to the start of a file.
func IsBinary[Text string | []byte](text Text) bool {
	return bytes.IndexByte([]byte(text[:min(len(text), 8000)]), 0) >= 0
}

// A Reader cuts a text file into blocks of whole lines, in bounded memory. It
// drops a byte order mark, and turns UTF-16 into UTF-8.
type Reader struct {
	// CutLines counts the lines that were longer than MaxLineBytes.
	CutLines int

	source   io.Reader
	buf      []byte
	from, to int  // buf[from:to] has been read but not returned
	begun    bool // the start of the file has been looked at
	cut      bool // the rest of a long line is being skipped
	err      error
}

// Reset starts on a new file, keeping the buffer.
func (r *Reader) Reset(source io.Reader) {
	if r.buf == nil {
		r.buf = make([]byte, 64<<10)
	}
	*r = Reader{source: source, buf: r.buf}
}

// Next returns a block that is valid until the next call, or [io.EOF], or
// [ErrBinary]. A block is empty while the rest of a long line is being skipped.
func (r *Reader) Next() ([]byte, error) {
	for {
		if r.err != nil {
			rest := r.buf[r.from:r.to]
			r.from = r.to
			if len(rest) > 0 && errors.Is(r.err, io.EOF) {
				return rest, nil
			}
			return nil, r.err
		}
		r.to = copy(r.buf, r.buf[r.from:r.to])
		r.from = 0
		if r.to == MaxLineBytes {
			r.CutLines++
			r.from, r.cut = r.to, true
			return r.buf, nil
		}
		if r.to == len(r.buf) {
			r.buf = append(make([]byte, 0, 2*r.to), r.buf...)[:2*r.to]
		}
		searched := r.to
		r.fill()
		if r.cut {
			end := bytes.IndexByte(r.buf[:r.to], '\n')
			if end < 0 {
				r.from = r.to
				return nil, nil
			}
			r.from, r.cut = end+1, false
		}
		searched = max(searched, r.from)
		if end := bytes.LastIndexByte(r.buf[searched:r.to], '\n'); end >= 0 {
			block := r.buf[r.from : searched+end+1]
			r.from += len(block)
			return block, nil
		}
	}
}

// fill reads once more. The first time, it also acts on a byte order mark or on binary data.
func (r *Reader) fill() {
	var n int
	n, r.err = r.source.Read(r.buf[r.to:])
	r.to += n
	if r.begun {
		return
	}
	r.begun = true
	switch head := r.buf[:r.to]; {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")):
		whole := io.MultiReader(bytes.NewReader(bytes.Clone(head)), r.source)
		r.Reset(transform.NewReader(whole, unicode.BOMOverride(transform.Nop)))
	case IsBinary(head):
		r.to, r.err = 0, ErrBinary
	case bytes.HasPrefix(head, []byte("\ufeff")):
		r.from = len("\ufeff")
	}
}
