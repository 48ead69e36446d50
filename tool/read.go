package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/astralis-go/astralis/internal/text/pdf"
	"github.com/astralis-go/astralis/internal/text/picture/imagefile"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/search"
)

// Read returns the tool "read", which gives a range of a text file's lines, an image
// or a PDF. Like every file tool, it needs a [PathRule] and works in its Root.
func Read() Tool {
	return fileTool("read",
		"Read a text file, up to 1024 lines or 32 KB a call, or view a PNG, JPEG, GIF, WebP or PDF. "+
			"In every tool, paths start at the workspace or /.", read)
}

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitzero" jsonschema:"minimum=0" jsonschema_description:"First line, from 1"`
	Limit  int    `json:"limit,omitzero" jsonschema:"minimum=0" jsonschema_description:"Number of lines"`
}

// maxCountedBytes is the size of the largest file that is read to the end just to count its lines.
const maxCountedBytes = 16 << 20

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
	if pdf.Is(head[:n]) {
		return readPDF(ctx, at, f, args)
	}

	var r search.Reader
	r.Reset(f)
	lines := newLineRange(at, args)
	for !lines.more || info.Size() <= maxCountedBytes {
		block, err := r.Next()
		if errors.Is(err, io.EOF) {
			lines.page.Total = &lines.seen
			break
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return Result{}, err
		}
		lines.take(block)
	}
	return lines.result(info.Size())
}

// A lineRange keeps the wanted lines of the blocks that pass through it.
type lineRange struct {
	at           place
	first, limit int
	notes        []string // for the result, whatever lines it has

	text     strings.Builder
	size     int // of text, once it is made UTF-8
	page     Page
	seen     int
	more     bool // a line after the last one kept has been seen
	cutBytes int  // the length of the line that is kept only in part
	inBase64 bool // the last line kept was one of a notebook's that hold nothing else
}

func newLineRange(at place, args readArgs) *lineRange {
	return &lineRange{at: at, first: max(args.Offset, 1), limit: pageSize(args.Limit, maxPageItems)}
}

func (r *lineRange) take(block []byte) {
	for line := range bytes.Lines(block) {
		r.seen++
		switch {
		case r.seen < r.first || r.more:
		case r.page.Shown == r.limit || r.cutBytes > 0:
			r.more = true
		case isNotebook(r.at.path):
			r.keep(r.withoutBase64(string(line)))
		default:
			r.keep(string(line))
		}
	}
}

// withoutBase64 returns a line of a notebook as it is shown. Where base64 is spread
// over many lines, the first stands for them all, and the rest are empty.
func (r *lineRange) withoutBase64(line string) string {
	continues := r.inBase64
	r.inBase64 = isBase64Line(line)
	switch {
	case r.inBase64 && continues:
		return ""
	case r.inBase64:
		return base64Marker + "\n"
	}
	return hideBase64(line, r.at.secrets)
}

// keep adds a line if there is room. Of a first line that is too long, it adds the start.
func (r *lineRange) keep(line string) {
	size := shownSize(line)
	if r.size+size > r.at.room(r.notes...) {
		if r.page.Shown > 0 {
			r.more = true
			return
		}
		r.cutBytes = len(line)
		r.page.CutLines = 1
		line = r.startOf(line, r.at.room(r.cutNote(maxPageBytes)))
	}
	r.text.WriteString(line)
	r.size += size
	r.page.Shown++
}

// startOf returns as much of a line as fits the room, and splits no character or secret.
func (r *lineRange) startOf(line string, room int) string {
	end := min(len(line), room)
	for shownSize(line[:runeStart(line, end)]) > room {
		end = end * 3 / 4
	}
	_, end = redact.Widen(r.at.secrets, line, 0, runeStart(line, end))
	return line[:end]
}

func (r *lineRange) cutNote(keptBytes int) string {
	length := fmt.Sprint(r.cutBytes)
	if r.cutBytes == search.MaxLineBytes {
		length = "at least " + length
	}
	return fmt.Sprintf("Line %d of %s has %s bytes; all after the first %d are left out. Use grep to see around any text in it.",
		r.first, r.at, length, keptBytes)
}

// result returns the page of a file of that size, with notes on what it leaves out.
func (r *lineRange) result(size int64) (Result, error) {
	r.page.Path = r.at.recorded(r.at.path)
	notes := r.notes
	if r.cutBytes > 0 {
		notes = append(notes, r.cutNote(r.text.Len()))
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

// imageType returns the type of the image that starts with head, or "".
func imageType(head []byte) string {
	mediaType := imagefile.MediaType(head)
	if mediaType == "image/gif" && !search.IsBinary(head) {
		return "" // a text that starts with "GIF89a"
	}
	return mediaType
}

// readImage hands over an image as it is. The engine checks and scales it.
func readImage(at place, f io.Reader, mediaType string) (Result, error) {
	data, err := io.ReadAll(io.LimitReader(f, imagefile.MaxBytes+1))
	if err != nil {
		return Result{}, err
	}
	if len(data) > imagefile.MaxBytes {
		return Result{}, fmt.Errorf("an image may have at most %d MiB; read a smaller copy", imagefile.MaxBytes>>20)
	}
	page := Page{Path: at.recorded(at.path)}
	result, err := page.result("", fmt.Sprintf("%s is an image: %s, %d bytes.", at, mediaType, len(data)))
	result.Images = []Image{{MediaType: mediaType, Data: data}}
	return result, err
}
