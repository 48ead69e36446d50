package portable

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxName      = 64
	alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

// ToolName returns a name that every provider takes for a tool: the given one if it
// will do, and otherwise one like it that is not taken.
func ToolName(name string, taken func(string) bool) string {
	legal := legalName(name, "_-")
	if first := legal[0]; first == '-' || '0' <= first && first <= '9' { // Gemini refuses these
		legal = "_" + legal
	}
	return freeName(name, legal, taken)
}

// legalName joins the runs of letters, digits and marks that a name has.
func legalName(name, marks string) string {
	legal := alphanumeric + marks
	runs := strings.FieldsFunc(name, func(r rune) bool { return !strings.ContainsRune(legal, r) })
	if len(runs) == 0 {
		return "_"
	}
	return strings.Join(runs, "_")
}

// freeName returns legal, with a hash of the name if it would be too long or stand for two.
func freeName(name, legal string, taken func(string) bool) string {
	for len(legal) > maxName || legal != name && taken(legal) {
		sum := sha256.Sum256([]byte(name + legal))
		suffix := fmt.Sprintf("_%x", sum[:3])
		legal = legal[:min(len(legal), maxName-len(suffix))] + suffix
	}
	return legal
}

// A Renaming gives new names to some of a tool's parameters.
type Renaming map[string]string

// RenameParameters renames the parameters, such as $filter, whose names Claude refuses.
// It takes what [Schema] returns. Nested properties may have any name, and keep it.
func RenameParameters(schema json.RawMessage) (json.RawMessage, Renaming) {
	root := parseObject(string(schema))
	properties := parseObject(root.get("properties"))
	renaming, given := Renaming{}, map[string]bool{}
	taken := func(name string) bool { return properties.has(name) || given[name] }
	renamed := newObject()
	for name, property := range properties.all() {
		legal := freeName(name, legalName(name, "_.-"), taken)
		if legal != name {
			renaming[name] = legal
			given[legal] = true
			described := parseObject(property)
			describe(described, "Elsewhere it is called "+quote(name)+".")
			property = described.String()
		}
		renamed.set(legal, property)
	}
	if len(renaming) == 0 {
		return schema, nil
	}
	root.set("properties", renamed.String())
	if required := elements(root.get("required")); len(required) > 0 {
		for i, name := range required {
			if legal, ok := renaming[gjson.Parse(name).Str]; ok {
				required[i] = quote(legal)
			}
		}
		root.set("required", list(required))
	}
	return json.RawMessage(root.String()), renaming
}

// Reverse returns the renaming that undoes this one.
func (r Renaming) Reverse() Renaming {
	reverse := make(Renaming, len(r))
	for from, to := range r {
		reverse[to] = from
	}
	return reverse
}

// Apply renames the members of a JSON object, and changes no other byte.
// Any other text comes back as it is.
func (r Renaming) Apply(arguments string) string {
	if len(r) == 0 || !json.Valid([]byte(arguments)) {
		return arguments
	}
	var out strings.Builder
	copied := 0
	for name := range gjson.Parse(arguments).ForEach {
		if to, ok := r[name.Str]; ok && name.Type == gjson.String {
			out.WriteString(arguments[copied:name.Index] + quote(to))
			copied = name.Index + len(name.Raw)
		}
	}
	return out.String() + arguments[copied:]
}
