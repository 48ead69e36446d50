package jsonx

import (
	"cmp"
	"encoding"
	stdjson "encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	v1 "github.com/go-json-experiment/json/v1"
)

// This file has the rules for exact numbers and dates. They slow the encoder down, so
// only a type that needs them gets them.

var optionsByType sync.Map // reflect.Type to json.Options

// optionsFor returns the dialect for a value, or for a pointer to one.
func optionsFor(v any) json.Options {
	t := reflect.TypeOf(v)
	if known, ok := optionsByType.Load(t); ok {
		return known.(json.Options)
	}
	n := needs{seen: map[reflect.Type]bool{}}
	n.survey(t)
	options := n.options(t)
	optionsByType.Store(t, options)
	return options
}

// needs says what a type holds, at any depth.
type needs struct {
	seen map[reflect.Type]bool

	number, anything, date bool
	// pointerMethods is for a value such as a big.Int, which only a pointer's method can write.
	pointerMethods bool
}

func (n *needs) survey(t reflect.Type) {
	if t == nil || n.seen[t] {
		return
	}
	n.seen[t] = true
	n.number = n.number || t == reflect.TypeFor[stdjson.Number]()
	switch t.Kind() {
	case reflect.Interface:
		n.anything = true
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		n.survey(t.Elem())
	case reflect.Struct:
		n.pointerMethods = n.pointerMethods || needsPointer(t)
		for field := range t.Fields() {
			if field.IsExported() || field.Anonymous {
				n.date = n.date || isDate(field)
				n.survey(field.Type)
			}
		}
	}
}

// needsPointer reports whether a struct would be lost if it were written without its pointer's method.
func needsPointer(t reflect.Type) bool {
	onlyPointerHas := func(method reflect.Type) bool {
		return !t.Implements(method) && reflect.PointerTo(t).Implements(method)
	}
	isOpaque := !slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
	return onlyPointerHas(reflect.TypeFor[encoding.TextMarshaler]()) || isOpaque && onlyPointerHas(reflect.TypeFor[stdjson.Marshaler]())
}

func isDate(field reflect.StructField) bool {
	return slices.Contains(strings.Split(field.Tag.Get("jsonschema"), ","), "format=date")
}

func (n *needs) options(root reflect.Type) json.Options {
	var writers []*json.Marshalers
	var readers []*json.Unmarshalers
	if n.number || n.anything {
		writers = append(writers, json.MarshalToFunc(writeNumber))
	}
	if n.number {
		readers = append(readers, json.UnmarshalFromFunc(readNumber))
	}
	if n.date {
		writers = append(writers, json.MarshalToFunc(dateWriter(root)))
		readers = append(readers, json.UnmarshalFunc(readTime))
	}
	options := Options
	if writers != nil {
		options = json.JoinOptions(options, json.WithMarshalers(json.JoinMarshalers(writers...)))
	}
	if readers != nil {
		options = json.JoinOptions(options, json.WithUnmarshalers(json.JoinUnmarshalers(readers...)))
	}
	if n.pointerMethods {
		options = json.JoinOptions(options, v1.CallMethodsWithLegacySemantics(false))
	}
	return options
}

// The encoder knows its own Number, and would take that of encoding/json for a string.

func writeNumber(enc *jsontext.Encoder, n stdjson.Number) error {
	return v1.Number(n).MarshalJSONTo(enc)
}

// readNumber takes any string too, as earlier releases stored one.
func readNumber(dec *jsontext.Decoder, n *stdjson.Number) error {
	inQuotes, _ := json.GetOption(dec.Options(), json.StringifyNumbers) // as the field's tag may ask
	if dec.PeekKind() == '"' && !inQuotes {
		return errors.ErrUnsupported // so that it is read as a string
	}
	return (*v1.Number)(n).UnmarshalJSONFrom(dec)
}

// readTime takes a date alone as midnight in UTC.
func readTime(data []byte, t *time.Time) error {
	day, err := time.Parse(`"`+time.DateOnly+`"`, string(data))
	if err != nil {
		return t.UnmarshalJSON(data)
	}
	*t = day
	return nil
}

// dateWriter writes only the date of a time whose field, in a value of type root, is tagged as one.
func dateWriter(root reflect.Type) func(*jsontext.Encoder, time.Time) error {
	return func(enc *jsontext.Encoder, t time.Time) error {
		if !nextIsDate(enc, root) {
			return errors.ErrUnsupported // so that it is written as usual
		}
		return enc.WriteToken(jsontext.String(t.Format(time.DateOnly)))
	}
}

// nextIsDate reports whether the last field on the way to the encoder's next value is tagged as a date.
func nextIsDate(enc *jsontext.Encoder, t reflect.Type) (date bool) {
	for name := range enc.StackPointer().Tokens() {
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		switch t.Kind() {
		case reflect.Slice, reflect.Array, reflect.Map:
			t = t.Elem()
		case reflect.Struct:
			fields := reflect.VisibleFields(t)
			i := slices.IndexFunc(fields, func(field reflect.StructField) bool { return FieldName(field) == name })
			if i < 0 {
				return false
			}
			t = fields[i].Type
			date = isDate(fields[i])
		default:
			return false
		}
	}
	return date
}

// FieldName returns a field's name in JSON. An embedded struct has none, unless its tag gives one.
func FieldName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	t := field.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if field.Anonymous && t.Kind() == reflect.Struct {
		return name
	}
	return cmp.Or(name, field.Name)
}
