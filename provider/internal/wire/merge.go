package wire

import (
	"bytes"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// Merge lays the JSON object over on top of the compact object base. Objects that both
// have are merged in turn, and a null in over removes the member.
func Merge(base, over []byte) ([]byte, error) {
	var extra map[string]jsontext.Value
	if err := jsonx.Unmarshal(over, &extra); err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(extra))
	out := append(make([]byte, 0, len(base)+len(over)), '{')
	add := func(name string, value jsontext.Value) {
		if len(out) > 1 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, name) // a decoded name is valid UTF-8
		out = append(append(out, ':'), value...)
	}

	dec := jsontext.NewDecoder(bytes.NewBuffer(base), jsonx.Options)
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		if other, ok := extra[name]; !ok {
			add(name, value)
		} else if value.Kind() == '{' && other.Kind() == '{' {
			if extra[name], err = Merge(value, other); err != nil {
				return nil, err
			}
		}
	}
	for _, name := range names {
		if extra[name].Kind() != 'n' {
			add(name, extra[name])
		}
	}
	return append(out, '}'), nil
}
