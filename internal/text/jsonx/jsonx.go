// Package jsonx is the project's one JSON dialect: the rules of encoding/json,
// on its faster successor, except that nil slices and maps are empty rather
// than null, names match by case, and HTML is not escaped.
package jsonx

import (
	"bytes"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	v1 "github.com/go-json-experiment/json/v1"
)

// Options selects the dialect, for code that drives an encoder or decoder itself.
var Options = json.JoinOptions(
	v1.DefaultOptionsV1(),
	v1.ReportErrorsWithLegacySemantics(false),
	json.FormatNilSliceAsNull(false),
	json.FormatNilMapAsNull(false),
	json.MatchCaseInsensitiveNames(false),
	jsontext.EscapeForHTML(false),
	jsontext.EscapeForJS(false),
)

// Marshal encodes v on one line. Equal values give equal bytes.
func Marshal(v any) ([]byte, error) { return json.Marshal(v, optionsFor(v)) }

// Append encodes v onto the end of buf.
func Append(buf *bytes.Buffer, v any) error { return json.MarshalWrite(buf, v, optionsFor(v)) }

// Unmarshal decodes data into v.
func Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v, optionsFor(v)) }

// Print writes v for a person to read, with a final newline.
func Print(w io.Writer, v any) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, optionsFor(v), jsontext.WithIndent("  ")), v)
}

// AppendString appends text as a JSON string. Invalid UTF-8 is replaced, as in [Marshal].
func AppendString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}
