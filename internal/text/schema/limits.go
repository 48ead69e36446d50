package schema

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// The limits on a schema that is given as text. The time to compile one grows with
// the cube of its depth, and with the square of the number of its parts.
const (
	MaxBytes = 4 << 20
	maxDepth = 128
	maxPath  = 4096
	maxParts = 10_000
	// maxLevels bounds the depths of all the parts, added up.
	maxLevels = 100_000
)

// ErrTooLarge is a schema of more than [MaxBytes].
var ErrTooLarge = fmt.Errorf("a JSON Schema may have at most %d MiB: shorten its descriptions and lists of values, or split it", MaxBytes>>20)

// survey holds a schema to the limits, and returns where its dynamic anchors are, as
// the fragments of URLs. It leaves malformed JSON for the decoder to report.
func survey(text []byte) (anchors []string, _ error) {
	if len(text) > MaxBytes {
		return nil, ErrTooLarge
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(text), jsonx.Options)
	var parts, levels int
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return anchors, nil
		}
		switch token.Kind() {
		case '{':
			parts++
			levels += dec.StackDepth()
			if len(dec.StackPointer()) > maxPath {
				return nil, fmt.Errorf("the names that lead to a part of a JSON Schema may have at most %d bytes in all: shorten them", maxPath)
			}
		case 't', 'f':
			parts++ // each may be a schema
			levels += dec.StackDepth()
		case '0':
			if _, err := strconv.ParseFloat(token.String(), 64); err != nil {
				return nil, fmt.Errorf("the number at %s in the JSON Schema is out of range: use one below 1e308", dec.StackPointer())
			}
		case '"':
			if token.String() == "$dynamicAnchor" && isName(dec) {
				anchors = append(anchors, "#"+url.PathEscape(string(dec.StackPointer().Parent())))
			}
		}
		switch {
		case dec.StackDepth() > maxDepth:
			return nil, fmt.Errorf("a JSON Schema may nest objects and lists at most %d deep: flatten it, or move parts to $defs and name them with $ref", maxDepth)
		case levels > maxLevels:
			return nil, errors.New("the JSON Schema has too many parts that lie deep: move them to $defs and name them with $ref")
		case parts > maxParts:
			return nil, fmt.Errorf("a JSON Schema may hold at most %d objects and booleans: put what repeats in $defs, or split it", maxParts)
		}
	}
}

// isName reports whether the token that was just read is the name of a property.
func isName(dec *jsontext.Decoder) bool {
	kind, tokens := dec.StackIndex(dec.StackDepth())
	return kind == '{' && tokens%2 == 1
}
