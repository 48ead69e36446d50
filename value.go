package astralis

import (
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
)

// schemaOf is [schema.For] with the error that a step returns.
func schemaOf[T any]() (*schema.Schema, error) {
	s, err := schema.For[T]()
	if err != nil {
		return nil, misconfigured("%v", err)
	}
	return s, nil
}

// decode validates text, which the error calls what, and returns its value.
func decode[T any](s *schema.Schema, what string, text []byte) (value T, err error) {
	if violations := s.Decode(text, &value); violations != nil {
		err = &SchemaValidationError{What: what, Violations: violations, Raw: asJSON(text)}
	}
	return value, err
}

// encode is the reverse of decode.
func encode[T any](s *schema.Schema, what string, value T) (json.RawMessage, error) {
	text, err := jsonx.Marshal(value)
	if err != nil {
		return nil, notJSON(what, err)
	}
	if violations := s.Check(text); violations != nil {
		return nil, &SchemaValidationError{What: what, Violations: violations, Raw: text}
	}
	return text, nil
}

// asJSON returns text if it is JSON, and otherwise a JSON string that holds it.
func asJSON(text []byte) json.RawMessage {
	if jsontext.Value(text).IsValid(jsonx.Options) {
		return text
	}
	return jsonx.AppendString(nil, string(text))
}

// notJSON returns the error for a value, named by what, that could not be encoded.
func notJSON(what string, err error) error {
	return misconfigured("%s can't be stored as JSON: %v", what, err)
}
