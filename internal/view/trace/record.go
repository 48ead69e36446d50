// Package trace keeps the shape of a run without its content: times, counts,
// usage and outcomes. It sums those up for one run, and over many.
package trace

import (
	"time"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/view/feed"
	"github.com/astralis-go/astralis/journal"
)

// Each stretch of a run that one process records lies between these two.
const (
	typeStart journal.Type = "trace_start"
	typeEnd   journal.Type = "trace_end"
)

const formatVersion = 1

// A record is one line of a trace: an event, with only its facts.
type record struct {
	Seq    int          `json:"seq,omitzero"`
	Time   time.Time    `json:"ts,omitzero"`
	Type   journal.Type `json:"type"`
	StepID string       `json:"stepId,omitzero"`
	feed.Facts

	RunID         string `json:"runId,omitzero"`
	FormatVersion int    `json:"formatVersion,omitzero"`
}

// maxName bounds each text of a record, and so the record.
const maxName = 256

func recordOf(e *journal.Event) record {
	var f feed.Feed // what can't be read stays unknown
	r := record{Seq: e.Seq, Time: e.Time, Type: e.Type, StepID: e.StepID, Facts: f.Facts(e)}
	switch e.Type {
	case journal.TypeToolBlocked:
		r.Tool = "" // a model may have made it up
	case journal.TypeRunResumed:
		r.Model = "" // as the user typed it, and not yet known to be one
	}
	for _, text := range []*string{(*string)(&r.Type), &r.StepID, &r.Kind, &r.Model, &r.Stop, &r.Tool, &r.By} {
		if len(*text) > maxName {
			*text = clip.Line(*text, maxName)
		}
	}
	return r
}

func (r record) line() []byte {
	text, _ := jsonx.Marshal(r) // plain data
	return append(text, '\n')
}
