package astralis

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
)

// This file has types for the fields of an answer.

// OneOf is embedded in a struct of which exactly one field is set. Each field is a
// pointer with omitempty, so the JSON is an object with one property, which names the
// alternative.
type OneOf = schema.OneOf

// A Date is a day with no time or zone, written as 2006-01-02 in JSON, as text and by
// package fmt. One that was read is at midnight in UTC.
type Date struct{ time.Time }

// JSONSchema gives the schema of a date.
func (Date) JSONSchema() json.RawMessage { return []byte(`{"type":"string","format":"date"}`) }

// String returns the date as 2006-01-02.
func (d Date) String() string { return d.Format(time.DateOnly) }

// AppendText implements [encoding.TextAppender].
func (d Date) AppendText(b []byte) ([]byte, error) { return d.AppendFormat(b, time.DateOnly), nil }

// MarshalText implements [encoding.TextMarshaler].
func (d Date) MarshalText() ([]byte, error) { return d.AppendText(nil) }

// MarshalJSON implements [json.Marshaler].
func (d Date) MarshalJSON() ([]byte, error) { return jsonx.AppendString(nil, d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Date) UnmarshalText(text []byte) error {
	day, err := time.Parse(time.DateOnly, string(text))
	if err != nil {
		return fmt.Errorf("%.40q is not a date such as 2006-01-02", text)
	}
	d.Time = day
	return nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (d *Date) UnmarshalJSON(data []byte) error {
	var text *string
	if err := jsonx.Unmarshal(data, &text); err != nil || text == nil {
		return err
	}
	return d.UnmarshalText([]byte(*text))
}
