package tool

import (
	"bytes"
	"slices"

	"github.com/astralis-go/astralis/internal/text/redact"
)

// An outputReader takes a job's output from its capture, a part at a time. One redactor
// sees all the parts, so a secret that lies across two of them is still hidden.
type outputReader struct {
	from      *capture
	redacting *redact.Writer // to clean
	clean     bytes.Buffer
}

func newOutputReader(from *capture) *outputReader {
	r := &outputReader{from: from}
	r.redacting = redact.NewWriter(&r.clean, from.secrets)
	return r
}

// next returns the ends of what has come since the part before. Last says that the stream is over.
func (r *outputReader) next(last bool) ends {
	_ = r.from.lines.Flush() // a capture does not fail
	raw := r.from.kept
	r.from.kept = rawEnds{}
	if last {
		r.from.finish()
	}
	if raw.total <= 2*keptSize {
		whole := r.redact(slices.Concat(raw.head, raw.tail), last)
		return ends{total: int64(len(whole)), head: whole, tail: whole, file: &r.from.file}
	}
	head := r.redact(raw.head, false)
	end := raw.tail[len(raw.tail)-keptSize:]
	r.redact(end[:margin], false) // it may begin in the middle of a secret
	tail := r.redact(end[margin:], last)
	middle := raw.total - keptSize - maxBashText
	return ends{total: int64(len(head)+len(tail)) + middle, head: head, tail: tail, file: &r.from.file}
}

// redact returns text with its secrets hidden. Unless it is the last, an ending that may
// be the start of a secret is held back for the next.
func (r *outputReader) redact(text []byte, last bool) []byte {
	_, _ = r.redacting.Write(text) // a buffer does not fail
	if last {
		_ = r.redacting.Flush()
	}
	clean := r.clean.Bytes()
	r.clean = bytes.Buffer{}
	return clean
}
