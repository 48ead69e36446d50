package tool

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/redact"
)

const (
	maxBashText = 30 << 10 // of both streams together, for the model
	minBashText = 200      // however little room the model has
	maxLiveText = 1 << 20  // of each stream, for a person
	// margin is kept beyond each end of a stream that may be shown, so that a secret
	// that lies across the cut is still known.
	margin   = 32 << 10
	keptSize = maxBashText + margin
	// clipNotesSize covers the notes that joinOutput adds.
	clipNotesSize = 300
)

// A capture takes one stream of a command. It shows it live without its colours,
// and keeps the two ends of what was last drawn. Only what may be shown is redacted,
// and that comes last, since dropping text can join the halves of a secret.
type capture struct {
	io.Writer
	live    liveStream
	kept    rawEnds
	file    outputFile
	lines   *clip.LineWriter
	secrets func() redact.Set
}

func newCapture(stream Stream, call Call, secrets func() redact.Set) *capture {
	c := &capture{secrets: secrets, file: outputFile{secrets: secrets}}
	if call.Output != nil {
		c.live.screen = screen{show: func(text string) { call.Output(stream, text) }}
		c.live.redacting = redact.NewWriter(&c.live.screen, secrets)
	}
	c.lines = clip.NewLineWriter(io.MultiWriter(&c.kept, &c.file))
	c.Writer = clip.NewPlainWriter(io.MultiWriter(&c.live, c.lines))
	return c
}

// finish returns the ends of the stream, once it is over.
func (c *capture) finish() ends {
	if c.live.redacting != nil {
		_ = c.live.redacting.Flush() // a screen does not fail
		c.live.screen.emit(c.live.screen.unfinished)
	}
	_ = c.lines.Flush() // neither kept nor file fails
	c.file.close()
	e := c.kept.redacted(c.secrets())
	e.file = &c.file
	return e
}

// A liveStream shows the start of a stream to a person.
type liveStream struct {
	total     int64
	redacting *redact.Writer // to the screen; nil if no more is to be shown
	screen    screen
}

func (l *liveStream) Write(data []byte) (int, error) {
	room := maxLiveText - l.total
	l.total += int64(len(data))
	if l.redacting == nil {
		return len(data), nil
	}
	_, err := l.redacting.Write(data[:min(len(data), int(room))])
	if l.total > maxLiveText {
		l.screen.show("\n[more output is not shown]\n")
		l.redacting = nil // what it holds back may be half of a secret
	}
	return len(data), err
}

// A screen shows a stream in whole characters.
type screen struct {
	show       func(string)
	unfinished []byte // the start of a character, which the next write completes
}

func (s *screen) Write(data []byte) (int, error) {
	text := slices.Concat(s.unfinished, data)
	whole := wholeRunes(text)
	s.emit(whole)
	s.unfinished = text[len(whole):]
	return len(data), nil
}

func (s *screen) emit(text []byte) {
	if len(text) > 0 {
		s.show(validText(text))
	}
}

// rawEnds holds the two ends of a stream as they came.
type rawEnds struct {
	total      int64
	head, tail []byte // the first keptSize bytes, and at least as many of the last that follow them
}

func (k *rawEnds) Write(data []byte) (int, error) {
	k.total += int64(len(data))
	n := min(len(data), keptSize-len(k.head))
	k.head = append(k.head, data[:n]...)
	k.tail = append(k.tail, data[n:]...)
	if len(k.tail) > 4*keptSize {
		k.tail = append(k.tail[:0], k.tail[len(k.tail)-keptSize:]...)
	}
	return len(data), nil
}

// redacted returns the ends with their secrets hidden, and without their margins.
func (k *rawEnds) redacted(secrets redact.Set) ends {
	if k.total <= 2*keptSize {
		whole := []byte(secrets.Text(string(k.head) + string(k.tail)))
		return ends{total: int64(len(whole)), head: whole, tail: whole}
	}
	head := secrets.Part(string(k.head), 0, maxBashText)
	tail := secrets.Part(string(k.tail[len(k.tail)-keptSize:]), margin, keptSize)
	middle := k.total - 2*maxBashText
	return ends{total: int64(len(head)+len(tail)) + middle, head: []byte(head), tail: []byte(tail)}
}

// ends are the start and the end of a stream, for the model. Of a short one, each is the whole.
type ends struct {
	total      int64
	head, tail []byte
	file       *outputFile // which has the rest
}

// text returns at most about limit bytes of the stream, and how many it left out.
// The end gets the larger share, since that is where failures are summed up.
func (e ends) text(limit int) (string, int64) {
	if e.total <= int64(limit) {
		return validText(e.head), 0
	}
	head := wholeRunes(e.head[:min(len(e.head), limit/3)])
	tail := e.tail[max(0, len(e.tail)-limit*2/3):]
	for i := 1; i < utf8.UTFMax && !utf8.RuneStart(tail[0]); i++ {
		tail = tail[1:]
	}
	// Cut between lines, unless that costs too much.
	if i := bytes.LastIndexByte(head, '\n'); i > len(head)/2 {
		head = head[:i+1]
	}
	if i := bytes.IndexByte(tail, '\n'); i >= 0 && i < len(tail)/2 {
		tail = tail[i+1:]
	}
	omitted := e.total - int64(len(head)+len(tail))
	note := fmt.Sprintf("%d bytes left out; %s", omitted, e.file.whereabouts())
	return appendNotes(validText(head), []string{note}) + validText(tail), omitted
}

// joinOutput returns about limit bytes of stdout and then stderr. Mixing two pipes
// in their order of arrival would give different text from one run to the next.
func joinOutput(stdout, stderr ends, limit int) (string, int64) {
	share := func(other ends) int { return limit - int(min(other.total, int64(limit/2))) }
	text, omitted := stdout.text(share(stderr))
	if stderr.total == 0 {
		return text, omitted
	}
	errText, errOmitted := stderr.text(share(stdout))
	return appendNotes(text, []string{"stderr"}) + errText, omitted + errOmitted
}

// wholeRunes returns text less a character that is cut off at its end.
func wholeRunes(text []byte) []byte {
	if last := runeStart(text, len(text)-1); last >= 0 && !utf8.FullRune(text[last:]) {
		return text[:last]
	}
	return text
}

func validText(text []byte) string { return strings.ToValidUTF8(string(text), "\uFFFD") }
