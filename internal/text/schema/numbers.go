package schema

import (
	"bytes"
	"fmt"
	"iter"
	"math/big"
	"slices"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// This file keeps numbers exact.

// maxDigits is the most characters that a number may have, and its largest exponent.
// Exact arithmetic on 1e999999999 would fill the memory.
const maxDigits = 1000

// parseValue returns data as the validator takes it. Numbers are floats, which is faster, only
// if each is short enough to be the same again.
func parseValue(data []byte) (value any, err error) {
	lenient := jsontext.AllowInvalidUTF8(true)
	if floatsSuffice(data) {
		err = jsonv2.Unmarshal(data, &value, lenient)
		return value, err
	}
	if err := jsonv2.Unmarshal(data, new(jsontext.Value), lenient); err != nil {
		return nil, err
	}
	for dec, number := range numbers(data) {
		if isHuge(number) {
			return nil, fmt.Errorf("the number at %q has over %d digits", dec.StackPointer(), maxDigits)
		}
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(data))
}

// floatsSuffice reports whether data has no run of over 15 digits, and no exponent. It may
// be misled into saying no by what a string holds.
func floatsSuffice(data []byte) bool {
	run := 0
	for _, c := range data {
		switch {
		case '0' <= c && c <= '9' || c == '.':
			run++
		case run > 0 && (c == 'e' || c == 'E'):
			return false
		default:
			run = 0
		}
		if run > 15 {
			return false
		}
	}
	return true
}

func isHuge(number string) bool {
	_, exponent, found := strings.Cut(strings.ToLower(number), "e")
	power, err := strconv.Atoi(exponent)
	return len(number) > maxDigits || found && (err != nil || power > maxDigits || power < -maxDigits)
}

// numbers yields each number of valid JSON, with the decoder that has just read it.
func numbers(data []byte) iter.Seq2[*jsontext.Decoder, string] {
	return func(yield func(*jsontext.Decoder, string) bool) {
		dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsonx.Options)
		for {
			token, err := dec.ReadToken()
			if err != nil || token.Kind() == '0' && !yield(dec, token.String()) {
				return
			}
		}
	}
}

// plainIntegers respells 3.0 and 1e3, which are integers to a schema but not to Go. Where
// the schema takes any number they stay, since a json.Number keeps its spelling.
func (s *Schema) plainIntegers(data []byte) (plain []byte) {
	copied := 0
	for dec, text := range numbers(data) {
		if !strings.ContainsAny(text, ".eE") || isHuge(text) {
			continue
		}
		n, ok := new(big.Rat).SetString(text)
		if !ok || !n.IsInt() || s.of != nil && s.holdsAt(dec.StackPointer(), takesFractions) {
			continue
		}
		end := int(dec.InputOffset())
		plain = append(plain, data[copied:end-len(text)]...)
		plain = n.Num().Append(plain, 10)
		copied = end
	}
	return append(plain, data[copied:]...)
}

func takesFractions(s *jsonschema.Schema) bool {
	return s.Types != nil && slices.Contains(s.Types.ToStrings(), "number")
}
