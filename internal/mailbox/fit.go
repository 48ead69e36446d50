package mailbox

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/journal"
)

// Fit reads a decision as the answer to a question, or lists why it is none.
//
// A question with a schema takes a value that fits it, or a no. Any other takes a yes or a
// no, which as a value is true, false, or an object with "approved" and perhaps "note".
func Fit(q journal.Question, d journal.Decision) (_ journal.Decision, violations []string) {
	switch {
	case q.Schema == nil:
		return asYesOrNo(d)
	case d.Value == "" && d.Approved:
		return d, []string{"the question needs a value that fits its schema, and a yes is none"}
	case d.Value == "":
		return d, nil
	}
	s, err := schema.Parse(q.Schema)
	if err != nil {
		return d, []string{"the question's schema can't be read: " + err.Error()}
	}
	d.Approved = true
	return d, s.Check([]byte(d.Value))
}

func asYesOrNo(d journal.Decision) (_ journal.Decision, violations []string) {
	if d.Value == "" {
		return d, nil
	}
	value := jsontext.Value(d.Value)
	d.Value = ""
	var verdict struct {
		Approved bool   `json:"approved"`
		Note     string `json:"note,omitempty"`
	}
	if kind := value.Kind(); kind == 't' || kind == 'f' {
		d.Approved = kind == 't'
		return d, nil
	}
	if fits(value, &verdict) {
		d.Approved, d.Note = verdict.Approved, verdict.Note
		return d, nil
	}
	return d, []string{`the question takes true, false, or an object such as {"approved": true, "note": "why"}`}
}

func fits[T any](value []byte, into *T) bool {
	s, err := schema.For[T]()
	return err == nil && s.Decode(value, into) == nil
}

// checkForm refuses an answer that could fit no question.
func checkForm(answer Answer) error {
	var violation string
	switch size := len(answer.To) + len(answer.Value) + len(answer.Note) + len(answer.Edited); {
	case size > maxAnswerBytes:
		violation = fmt.Sprintf("it has %d bytes, and the limit is %d", size, maxAnswerBytes)
	case answer.Value != "" && !jsontext.Value(answer.Value).IsValid():
		violation = `it is not JSON; text needs quotes, as in '"yes"'`
	default:
		return nil
	}
	return &InvalidError{To: answer.To, Violations: []string{violation}}
}

// CheckSecrets refuses an answer that holds one of the secrets. Mail is stored as it is, and
// with the secret taken out the answer would be another.
func CheckSecrets(answer Answer, secrets []string) error {
	if _, found := redact.New(secrets...).JSON([]byte(gist(answer.Decision))); found {
		return &InvalidError{To: answer.To, Violations: []string{"it holds one of your keys, which would be stored where others can read it"}}
	}
	return nil
}

// sameAnswer reports whether a decision says what an earlier one did, whoever gives it.
func sameAnswer(was, now journal.Decision) bool {
	if was.Value == "" || now.Value == "" {
		var wasNot, nowNot []string
		was, wasNot = asYesOrNo(was)
		now, nowNot = asYesOrNo(now)
		if wasNot != nil || nowNot != nil {
			return false
		}
	}
	return redact.Matches(gist(was), gist(now))
}

// gist returns what a decision says, whatever the layout of its JSON.
func gist(d journal.Decision) string {
	d.Approver = ""
	if d.Value != "" {
		value := jsontext.Value(d.Value)
		_ = value.Canonicalize(jsontext.CanonicalizeRawInts(false)) // otherwise it is compared as it is
		d.Value, d.Approved = journal.JSON(value), true
	}
	text, _ := jsonx.Marshal(d) // its value has been checked
	return string(text)
}
