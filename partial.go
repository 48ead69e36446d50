package astralis

import (
	"reflect"
	"strings"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
)

// A Partial reads the answer of an [Infer] or [Agent] step from its deltas, while that is
// being written. It follows one step at a time, so give each parallel step its own. The
// zero Partial is ready, and is not safe for concurrent use.
type Partial[T any] struct {
	stepID string
	reply  int

	value T
	text  strings.Builder // if T is string
	json  jsonx.Prefix    // otherwise
	// read is the length of json when it was last read, and decoded what that gave.
	read    int
	decoded string
}

// rereadShare is by what share of its length an answer must grow to be read again. To read
// it after every delta would be quadratic.
const rereadShare = 32

// Add takes the next delta, of any kind, and reports whether Value has changed. A
// withdrawal, or a part of another reply, begins anew.
func (p *Partial[T]) Add(d Delta) (changed bool) {
	isText := reflect.TypeFor[T]() == reflect.TypeFor[string]()
	isPart := d.Kind == DeltaAnswer && !isText || d.Kind == DeltaText && isText
	isCurrent := d.StepID == p.stepID && d.Reply == p.reply
	if isPart && !isCurrent || d.Kind == DeltaWithdrawn && isCurrent {
		changed = p.text.Len() > 0 || p.decoded != ""
		*p = Partial[T]{stepID: d.StepID, reply: d.Reply}
	}
	switch {
	case !isPart:
		return changed
	case isText:
		p.text.WriteString(d.Text)
		p.value = any(p.text.String()).(T)
		return true
	}
	p.json.Write(d.Text)
	return p.reread() || changed
}

// reread decodes the answer so far if that is due, and reports whether it has a new value.
func (p *Partial[T]) reread() bool {
	grown := p.json.Len() - p.read
	if grown < p.read/rereadShare && !p.json.Done() {
		return false
	}
	p.read = p.json.Len()
	s, err := schema.For[T]()
	if err != nil { // the step has failed for that
		return false
	}
	text := s.SoFar(&p.json)
	var value T
	if string(text) == p.decoded || s.Store(text, &value) != nil {
		return false
	}
	p.decoded = string(text)
	p.value = value
	return true
}

// Value returns the answer so far, which is not validated. Fields that have not come are
// zero, and free text may stop short. A number, date or enum appears only when it is whole.
// A later Add does not change a value that was returned.
func (p *Partial[T]) Value() T { return p.value }
