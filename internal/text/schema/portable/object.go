package portable

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// An object is a JSON object that keeps the order of its members, since a model
// writes properties in the order given. Each value is JSON text.
type object struct {
	names  []string
	values map[string]string
}

func newObject() *object { return &object{values: map[string]string{}} }

// parseObject returns an empty object if the text is anything but an object.
func parseObject(text string) *object {
	o := newObject()
	if parsed := gjson.Parse(text); parsed.IsObject() {
		for name, value := range parsed.ForEach {
			o.set(name.Str, value.Raw)
		}
	}
	return o
}

func (o *object) has(name string) bool { return o.values[name] != "" }

// get returns a member's value, or the empty text.
func (o *object) get(name string) string { return o.values[name] }

func (o *object) set(name, value string) {
	if !o.has(name) {
		o.names = append(o.names, name)
	}
	o.values[name] = value
}

// fill sets a member unless it is there.
func (o *object) fill(name, value string) {
	if !o.has(name) {
		o.set(name, value)
	}
}

// take removes a member and returns its value.
func (o *object) take(name string) string {
	value := o.values[name]
	delete(o.values, name)
	o.names = slices.DeleteFunc(o.names, func(other string) bool { return other == name })
	return value
}

func (o *object) all() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, name := range o.names {
			if !yield(name, o.values[name]) {
				return
			}
		}
	}
}

func (o *object) String() string {
	members := make([]string, 0, len(o.names))
	for name, value := range o.all() {
		members = append(members, quote(name)+":"+value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func quote(text string) string { return string(jsonx.AppendString(nil, text)) }

// elements returns the JSON of each element of a list, or that of a single value.
func elements(text string) (values []string) {
	for _, value := range gjson.Parse(text).Array() {
		values = append(values, value.Raw)
	}
	return values
}

func list(values []string) string { return "[" + strings.Join(values, ",") + "]" }

// distinct returns the first of each value, in order.
func distinct(values []string) (kept []string) {
	seen := map[string]bool{}
	for _, value := range values {
		if !seen[value] {
			kept = append(kept, value)
		}
		seen[value] = true
	}
	return kept
}
