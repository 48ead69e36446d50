package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/redact"
	"github.com/astralis-go/astralis/internal/search"
)

// Read returns the tool "read", which gives a range of a text file's lines, or
// an image. Like every file tool, it needs a [PathRule] and works in its Root.
func Read() Tool {
	return fileTool("read", readsFile,
		"Read a text file, up to 1024 lines or 32 KB a call, or view an image (PNG, JPEG, GIF, WebP). "+
			"In every tool, paths are relative to the workspace.", read)
}

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitzero" jsonschema:"minimum=0" jsonschema_description:"First line, from 1"`
	Limit  int    `json:"limit,omitzero" jsonschema:"minimum=0" jsonschema_description:"Number of lines"`
}

const (
	maxImageBytes   = 3_750_000 // 5 MB in base64, beyond which a provider may refuse the whole conversation
	maxCountedBytes = 16 << 20  // larger files are not read to the end just to count their lines
)

var readers = sync.Pool{New: func() any { return new(search.Reader) }}

func read(ctx context.Context, at place, args readArgs) (Result, error) {
	f, info, err := at.open()
	if err != nil {
		return Result{}, err
	}
	defer f.Close()
	if info.IsDir() {
		return Result{}, errors.New("it is a folder; list it with ls")
	}
	head := make([]byte, 16)
	n, _ := f.ReadAt(head, 0) // any error recurs below
	if mediaType := imageType(head[:n]); mediaType != "" {
		return readImage(at, f, mediaType)
	}

	r := readers.Get().(*search.Reader)
	defer readers.Put(r)
	r.Reset(f)
	lines := lineRange{secrets: at.secrets, first: max(args.Offset, 1), limit: min(cmp.Or(args.Limit, maxPageItems), maxPageItems)}
	for !lines.more || info.Size() <= maxCountedBytes {
		block, err := r.Next()
		if errors.Is(err, io.EOF) {
			lines.page.Total = &lines.seen
			break
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return Result{}, err
		}
		lines.take(block)
	}
	return lines.result(at, info.Size())
}

// A lineRange keeps the wanted lines of the blocks that pass through it.
type lineRange struct {
	first, limit int
	secrets      []string
	text         strings.Builder
	page         Page
	seen         int
	more         bool // a line after the last one kept has been seen
	cutBytes     int  // the length of the line that is kept only in part
}

func (r *lineRange) take(block []byte) {
	for line := range bytes.Lines(block) {
		switch r.seen++; {
		case r.seen < r.first || r.more:
		case r.page.Shown == r.limit || r.cutBytes > 0 || r.page.Shown > 0 && r.text.Len()+len(line) > maxPageBytes:
			r.more = true
		case len(line) > maxPageBytes:
			r.cutBytes, r.page.CutLines = len(line), 1
			_, end := redact.Widen(r.secrets, line, 0, runeStart(line, maxPageBytes))
			line = line[:end]
			fallthrough
		default:
			r.text.Write(line)
			r.page.Shown++
		}
	}
}

func (r *lineRange) result(at place, size int64) (Result, error) {
	r.page.Path = at.path
	var notes []string
	if r.cutBytes > 0 {
		length := fmt.Sprint(r.cutBytes)
		if r.cutBytes == search.MaxLineBytes {
			length = "at least " + length
		}
		notes = append(notes, fmt.Sprintf("Line %d of %s has %s bytes; all after the first %d are left out. Use grep to see around any text in it.",
			r.first, displayName(at.path), length, r.text.Len()))
	}
	switch {
	case r.more:
		r.page.NextOffset = r.first + r.page.Shown
		whole := fmt.Sprintf("a file of %d MB", size/1e6)
		if r.page.Total != nil {
			whole = fmt.Sprint(r.seen)
		}
		notes = append(notes, fmt.Sprintf("Showing lines %d-%d of %s. Go on with offset=%d.", r.first, r.page.NextOffset-1, whole, r.page.NextOffset))
	case r.seen == 0:
		notes = append(notes, "The file is empty.")
	case r.page.Shown == 0:
		notes = append(notes, fmt.Sprintf("The offset is past the last line, which is %d.", r.seen))
	}
	return r.page.result(r.text.String(), notes...)
}

func imageType(head []byte) string {
	switch magic := string(head); {
	case strings.HasPrefix(magic, "\x89PNG\r\n\x1a\n"):
		return "image/png"
	case strings.HasPrefix(magic, "\xff\xd8\xff"):
		return "image/jpeg"
	case (strings.HasPrefix(magic, "GIF87a") || strings.HasPrefix(magic, "GIF89a")) && search.IsBinary(head):
		return "image/gif"
	case strings.HasPrefix(magic, "RIFF") && strings.Index(magic, "WEBPVP8") == 8:
		return "image/webp"
	}
	return ""
}

func readImage(at place, f io.Reader, mediaType string) (Result, error) {
	data, err := io.ReadAll(io.LimitReader(f, maxImageBytes+1))
	if err != nil {
		return Result{}, err
	}
	if len(data) > maxImageBytes {
		return Result{}, fmt.Errorf("an image may have at most %d bytes; read a smaller copy", maxImageBytes)
	}
	result, err := Page{Path: at.path}.result("", fmt.Sprintf("%s is an image: %s, %d bytes.", displayName(at.path), mediaType, len(data)))
	result.Images = []Image{{MediaType: mediaType, Data: data}}
	return result, err
}
