package tool

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/redact"
)

const (
	maxBashText = 30 << 10 // of both streams together, for the model
	maxLiveText = 1 << 20  // of each stream, for a person
)

// A capture takes one stream of a command. It redacts it, shows it live, and
// keeps its two ends.
type capture struct {
	*redact.Writer
	kept
}

func newCapture(stream Stream, call Call, secrets redact.Set) *capture {
	c := &capture{kept: kept{stream: stream, output: call.Output}}
	c.Writer = secrets.Writer(writerFunc(c.add))
	return c
}

func (c *capture) finish() {
	_ = c.Flush() // a writerFunc does not fail
	c.emit(c.unfinished)
}

type writerFunc func([]byte)

func (f writerFunc) Write(data []byte) (int, error) {
	f(data)
	return len(data), nil
}

type kept struct {
	total      int64
	head, tail []byte // the first maxBashText bytes, and at least as many of the last

	stream     Stream
	output     func(Stream, string)
	unfinished []byte // the start of a character, which the next write completes
}

func (k *kept) add(data []byte) {
	k.show(data)
	k.total += int64(len(data))
	k.head = append(k.head, data[:min(len(data), maxBashText-len(k.head))]...)
	if k.tail = append(k.tail, data...); len(k.tail) > 4*maxBashText {
		k.tail = append(k.tail[:0], k.tail[len(k.tail)-maxBashText:]...)
	}
}

func (k *kept) show(data []byte) {
	if k.output == nil {
		return
	}
	room := int(maxLiveText - k.total)
	text := slices.Concat(k.unfinished, data[:min(len(data), room)])
	whole := wholeRunes(text)
	k.emit(whole)
	k.unfinished = text[len(whole):]
	if len(data) > room {
		k.output(k.stream, "\n[more output is not shown]\n")
		k.output = nil
	}
}

func (k *kept) emit(text []byte) {
	if k.output != nil && len(text) > 0 {
		k.output(k.stream, validText(text))
	}
}

// text returns at most about limit bytes of the stream, and how many it left out.
// The end gets the larger share, since that is where failures are summed up.
func (k *kept) text(limit int) (string, int64) {
	if k.total <= int64(limit) {
		return validText(k.head), 0
	}
	head, tail := wholeRunes(k.head[:limit/3]), k.tail[len(k.tail)-limit*2/3:]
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
	omitted := k.total - int64(len(head)+len(tail))
	note := fmt.Sprintf("%d bytes left out; to see them, filter the output or send it to a file", omitted)
	return appendNotes(validText(head), []string{note}) + validText(tail), omitted
}

// joinOutput returns stdout and then stderr. Mixing them in their order of
// arrival would give different text from one run to the next.
func joinOutput(stdout, stderr *capture) (string, int64) {
	share := func(other *capture) int { return maxBashText - int(min(other.total, maxBashText/2)) }
	text, omitted := stdout.text(share(stderr))
	if stderr.total == 0 {
		return text, omitted
	}
	errText, errOmitted := stderr.text(share(stdout))
	return appendNotes(text, []string{"stderr"}) + errText, omitted + errOmitted
}

// wholeRunes returns text less a character that is cut off at its end.
func wholeRunes(text []byte) []byte {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return text[:i]
		}
	}
	return text
}

func validText(text []byte) string { return strings.ToValidUTF8(string(text), "\uFFFD") }
