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

// decode validates text against the schema of T, and returns its value. The error calls it what.
func decode[T any](what string, text []byte) (value T, err error) {
	s, err := schemaOf[T]()
	if err == nil {
		err = misfit(what, text, s.Decode(text, &value))
	}
	return value, err
}

// encode is the reverse of decode.
func encode[T any](what string, value T) (json.RawMessage, error) {
	s, err := schemaOf[T]()
	if err != nil {
		return nil, err
	}
	text, err := toJSON(what, value)
	if err != nil {
		return nil, err
	}
	return text, misfit(what, text, s.Check(text))
}

// misfit returns the error for text that violates its schema, or nil if there is no violation.
func misfit(what string, text []byte, violations []string) error {
	if violations == nil {
		return nil
	}
	return &SchemaValidationError{What: what, Violations: violations, Raw: asJSON(text)}
}

// asJSON returns text if it is JSON, and otherwise a JSON string that holds it.
func asJSON(text []byte) json.RawMessage {
	if jsontext.Value(text).IsValid(jsonx.Options) {
		return text
	}
	return jsonx.AppendString(nil, string(text))
}

// toJSON encodes a value, which the error calls what.
func toJSON(what string, value any) (json.RawMessage, error) {
	text, err := jsonx.Marshal(value)
	return text, notJSON(what, err)
}

// notJSON returns the error for a value that could not go through JSON, or nil for nil.
func notJSON(what string, err error) error {
	if err == nil {
		return nil
	}
	return misconfigured("%s can't be stored as JSON: %v", what, err)
}
