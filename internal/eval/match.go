package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// match compares an output with the fields that are expected of it. Answer is
// what it has in those places, which is what repeats must agree on.
func match(want, got json.RawMessage, path string) (answer string, misses []string) {
	descend := func(want, got json.RawMessage, path string) {
		part, missed := match(want, got, path)
		answer += part + ","
		misses = append(misses, missed...)
	}
	fields, gotFields := fieldsOf(want), fieldsOf(got)
	items, gotItems := itemsOf(want), itemsOf(got)
	switch {
	case want == nil:
		return string(got), nil
	case fields != nil && (gotFields != nil || got == nil):
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			descend(fields[name], gotFields[name], strings.TrimPrefix(path+"."+name, "."))
		}
	case len(items) > 0 && len(items) == len(gotItems):
		for i := range items {
			descend(items[i], gotItems[i], fmt.Sprintf("%s[%d]", path, i))
		}
	default:
		answer = string(got)
		if !sameValue(want, got) {
			misses = []string{fmt.Sprintf("%s is %s, not %s", cmp.Or(path, "the output"), clip.Line(cmp.Or(answer, "missing"), 80), clip.Line(string(want), 80))}
		}
	}
	return answer, misses
}

// sameValue compares scalars, and empty arrays. A missing value equals a zero
// one, since that is what omitempty leaves out.
func sameValue(want, got json.RawMessage) bool {
	switch kind := jsontext.Value(want).Kind(); {
	case got == nil:
		return slices.ContainsFunc([]string{`null`, `false`, `0`, `""`, `[]`}, func(zero string) bool { return sameValue(want, []byte(zero)) })
	case kind != jsontext.Value(got).Kind():
		return false
	case kind == '0':
		a, _, errA := big.ParseFloat(string(want), 10, 256, big.ToNearestEven)
		b, _, errB := big.ParseFloat(string(got), 10, 256, big.ToNearestEven)
		return errA == nil && errB == nil && a.Cmp(b) == 0
	case kind == '"':
		var a, b string
		return jsonx.Unmarshal(want, &a) == nil && jsonx.Unmarshal(got, &b) == nil && norm.NFC.String(a) == norm.NFC.String(b)
	}
	return len(itemsOf(want))+len(itemsOf(got)) == 0
}

func fieldsOf(value json.RawMessage) (fields map[string]json.RawMessage) {
	_ = jsonx.Unmarshal(value, &fields) // only an object has any
	return fields
}

func itemsOf(value json.RawMessage) (items []json.RawMessage) {
	_ = jsonx.Unmarshal(value, &items) // only an array has any
	return items
}
