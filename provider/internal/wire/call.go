package wire

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
)

// NewCallID returns an id for a call that came without one of its own.
func NewCallID() string { return "call_" + rand.Text() }

// HasArguments reports whether any part of a call's arguments has been written.
func (p *Part) HasArguments() bool { return p.text.Len() > 0 }

// IsWhole reports whether a call's arguments so far are a complete object.
func (p *Part) IsWhole() bool {
	return strings.HasSuffix(strings.TrimSpace(p.text.String()), "}") && IsObject(p.arguments())
}

// AwaitsValue reports whether a call's arguments stop where an object could come next.
func (p *Part) AwaitsValue() bool {
	text := strings.TrimSpace(p.text.String())
	return text != "" && strings.ContainsAny(text[len(text)-1:], ":,[")
}

// arguments joins the pieces of a call's arguments. Where that gives no JSON
// only because the server repeated itself, it leaves out the repetition.
func (p *Part) arguments() string {
	all := p.text.String()
	if strings.TrimSpace(all) == "" {
		all = p.Arguments
	}
	switch {
	case strings.TrimSpace(all) == "null":
		return ""
	case gjson.Valid(all):
		return all
	case !p.inParts && IsObject(p.latest):
		return p.latest // each piece held all the arguments so far
	}
	return cmp.Or(soleObject(all), all)
}

// soleObject returns the one object that text holds, apart from copies of it and
// empty objects. It returns nothing if text holds anything else.
func soleObject(text string) string {
	sole := "{}"
	values := jsontext.NewDecoder(strings.NewReader(text))
	for {
		value, err := values.ReadValue()
		switch {
		case errors.Is(err, io.EOF):
			return sole
		case err != nil || value.Kind() != '{':
			return ""
		case sameJSON(sole, "{}"):
			sole = string(value)
		case !sameJSON(string(value), sole) && !sameJSON(string(value), "{}"):
			return ""
		}
	}
}

// IsObject reports whether text is one JSON object.
func IsObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && gjson.Valid(text)
}

// sameJSON reports whether two texts differ only in spacing, escapes and the order of members.
func sameJSON(a, b string) bool {
	x, y := jsontext.Value(a), jsontext.Value(b)
	order := jsontext.ReorderRawObjects(true)
	return a == b || x.Format(order) == nil && y.Format(order) == nil && bytes.Equal(x, y)
}

// distinctCalls drops a call that was sent twice or is blank, and replaces an id
// that is missing or was taken by another call.
func distinctCalls(blocks model.Content) model.Content {
	byID := map[string][]model.Block{}
	kept := blocks[:0]
	for _, b := range blocks {
		if b.Type != model.ToolCall {
			kept = append(kept, b)
			continue
		}
		earlier := byID[b.ID]
		isCopy := func(other model.Block) bool { return other.Name == b.Name && sameJSON(other.Arguments, b.Arguments) }
		if b.Name == "" && b.Arguments == "{}" || slices.ContainsFunc(earlier, isCopy) {
			continue
		}
		if b.ID != "" {
			byID[b.ID] = append(earlier, b)
		}
		if b.ID == "" || len(earlier) > 0 {
			b.ID = NewCallID()
		}
		kept = append(kept, b)
	}
	return kept
}
