// Package pdf checks a PDF, counts its pages and finds its text, without rendering it.
package pdf

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"iter"
)

// MediaType is that of a PDF.
const MediaType = "application/pdf"

// MaxBytes is the size of the largest PDF that any provider takes in a request.
const MaxBytes = 50_000_000

// PageWeight is the length of a text that costs about as many tokens as a page, which a
// model gets both as a picture and as text.
const PageWeight = 8000

// maxUnpacked bounds the memory and the time that a small file can claim.
const maxUnpacked = 64 << 20

// Is reports whether data starts as a PDF does. The first sixteen bytes are enough.
func Is(data []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(data, "\uFEFF \t\r\n"), []byte("%PDF-"))
}

// Pages returns how many pages a PDF has, or an error that says why it can't be sent.
// The count is for estimates: it is 0 if the pages can't be found, as in an encrypted
// file, and a page that was edited in place may be counted twice.
func Pages(data []byte) (int, error) {
	if len(data) > MaxBytes {
		return 0, fmt.Errorf("a PDF may have at most %d MB", MaxBytes/1_000_000)
	}
	if !bytes.Contains(data, []byte("%%EOF")) {
		return 0, errors.New("the PDF has no end, so it was probably cut short")
	}
	pages := countPages(data)
	room := int64(maxUnpacked)
	for packed := range objectStreams(data) {
		r, err := zlib.NewReader(bytes.NewReader(packed))
		if err != nil {
			continue
		}
		objects, _ := io.ReadAll(io.LimitReader(r, room)) // what came before any damage still counts
		room -= int64(len(objects))
		pages += countPages(objects)
	}
	return pages, nil
}

func countPages(objects []byte) (n int) {
	for range ofType(objects, "/Page") {
		n++
	}
	return n
}

// objectStreams yields the streams into which newer PDFs pack their objects.
func objectStreams(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		unread := len(data) // so that no byte is searched twice
		for rest := range ofType(data, "/ObjStm") {
			if len(rest) > unread {
				continue
			}
			_, rest, _ = bytes.Cut(rest, []byte("stream"))
			stream, rest, _ := bytes.Cut(rest, []byte("endstream"))
			unread = len(rest)
			if !yield(bytes.TrimLeft(stream, "\r\n")) {
				return
			}
		}
	}
}

// ofType yields all that follows each place where a dictionary says that it has the given type.
func ofType(data []byte, name string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(data) > 0 {
			_, data, _ = bytes.Cut(data, []byte("/Type"))
			rest, found := bytes.CutPrefix(bytes.TrimLeft(data, " \t\r\n"), []byte(name))
			if found && endsName(rest) && !yield(rest) {
				return
			}
		}
	}
}

func endsName(rest []byte) bool {
	return len(rest) == 0 || bytes.ContainsAny(rest[:1], " \t\r\n/>")
}
