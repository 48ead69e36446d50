package config

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/suggest"
)

// Schema is the JSON Schema of the file, for editors. It is derived from [Config].
//
//go:generate go test -run TestSchema -update
//go:embed schema.json
var Schema string

// A node is a part of [Schema]. The file is checked against it token by token,
// because a general validator knows no line numbers and is slow to start.
type node struct {
	Type             string           `json:"type"`
	AnyOf            []*node          `json:"anyOf"` // a type, or null
	Properties       map[string]*node `json:"properties"`
	Required         []string         `json:"required"`
	Additional       *node            `json:"additionalProperties"`
	Items            *node            `json:"items"`
	Enum             []string         `json:"enum"`
	MinLength        int              `json:"minLength"`
	MinItems         int              `json:"minItems"`
	Minimum          *float64         `json:"minimum"`
	ExclusiveMinimum *float64         `json:"exclusiveMinimum"`
}

var rootNode = sync.OnceValue(func() (root *node) {
	_ = jsonx.Unmarshal([]byte(strings.ReplaceAll(Schema, `"additionalProperties": false`, `"additionalProperties": null`)), &root) // it is generated
	return root
})

// check reads the value at key, which must fit n.
func (p *parser) check(n *node, key string) error {
	if len(n.AnyOf) > 0 && p.dec.PeekKind() != 'n' {
		n = n.AnyOf[0]
	}
	if n.Type == "" {
		return p.dec.SkipValue()
	}
	token, err := p.dec.ReadToken()
	if err != nil {
		return err
	}
	p.offsets[key] = p.dec.InputOffset()
	want, got := typeNames[n.Type], typeNames[kindTypes[token.Kind()]]
	switch {
	case want != got && (n.Type != "integer" || token.Kind() != '0'):
		return p.fault(key, fmt.Sprintf("want %s, got %s", want, got), conversion(n.Type, token))
	case n.Type == "object":
		return p.checkObject(n, key)
	case n.Type == "array":
		return p.checkArray(n, key)
	case n.Type == "string":
		return p.checkString(n, key, token.String())
	case n.Type != "boolean":
		return p.checkNumber(n, key, token.String())
	}
	return nil
}

func (p *parser) checkObject(n *node, key string) error {
	missing := slices.Clone(n.Required)
	for p.dec.PeekKind() != '}' {
		token, err := p.dec.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		inner := strings.TrimPrefix(key+"."+name, ".")
		child := cmp.Or(n.Properties[name], n.Additional)
		if child == nil {
			p.offsets[inner] = p.dec.InputOffset()
			return p.fault(inner, "unknown key", keyAdvice(name, slices.Sorted(maps.Keys(n.Properties))))
		}
		if err := p.check(child, inner); err != nil {
			return err
		}
		missing = slices.DeleteFunc(missing, func(m string) bool { return m == name })
	}
	if len(missing) > 0 {
		return p.fault(key, "missing "+strings.Join(missing, " and "), fmt.Sprintf("add %q, %s", missing[0], typeNames[n.Properties[missing[0]].Type]))
	}
	_, err := p.dec.ReadToken()
	return err
}

func (p *parser) checkArray(n *node, key string) error {
	count := 0
	for ; p.dec.PeekKind() != ']'; count++ {
		if err := p.check(n.Items, fmt.Sprintf("%s[%d]", key, count)); err != nil {
			return err
		}
	}
	if count < n.MinItems {
		return p.fault(key, "the list is empty", "add an item")
	}
	_, err := p.dec.ReadToken()
	return err
}

func (p *parser) checkString(n *node, key, value string) error {
	if n.Enum != nil && !slices.Contains(n.Enum, value) {
		return p.fault(key, fmt.Sprintf("unknown value %.80q", value), advice(value, n.Enum))
	}
	if len(strings.TrimSpace(value)) < n.MinLength {
		return p.fault(key, "the string is empty", "give it a value")
	}
	return nil
}

func (p *parser) checkNumber(n *node, key, text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if n.Type == "integer" {
		_, err = wholeNumber(text)
	}
	switch {
	case err != nil:
		return p.fault(key, fmt.Sprintf("want %s, got %.40s", typeNames[n.Type], text), "")
	case n.Minimum != nil && value < *n.Minimum:
		return p.fault(key, fmt.Sprintf("want at least %v, got %v", *n.Minimum, value), "")
	case n.ExclusiveMinimum != nil && value <= *n.ExclusiveMinimum:
		return p.fault(key, fmt.Sprintf("want more than %v, got %v", *n.ExclusiveMinimum, value), "")
	}
	return nil
}

// wholeNumber reads an integer, which a program may have saved as 8192.0 or 2e6.
func wholeNumber(text string) (int, error) {
	if value, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(value) < 1<<53 {
		text = strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.Atoi(text)
}

// kindTypes gives the schema's type for each kind of token.
var kindTypes = map[jsontext.Kind]string{'{': "object", '[': "array", '"': "string", '0': "number", 't': "boolean", 'f': "boolean", 'n': "null"}

// typeNames gives the words for each type in a message.
var typeNames = map[string]string{
	"object": "an object", "array": "a list", "string": "a string", "number": "a number",
	"integer": "a whole number", "boolean": "true or false", "null": "null",
}

// conversion says how to turn a value into one of the wanted type, if that is plain.
func conversion(want string, got jsontext.Token) string {
	switch {
	case got.Kind() == 'n':
		return "give it a value, or remove the key"
	case want == "array":
		return "put it in square brackets"
	case want == "string" && got.Kind() != '{' && got.Kind() != '[':
		return "put it in quotes"
	case got.Kind() == '"' && jsontext.Value(got.String()).IsValid():
		return "remove the quotes"
	}
	return ""
}

func keyAdvice(name string, known []string) string {
	if slices.Contains(known, "apiKeyEnv") && slices.Contains([]string{"apikey", "api_key", "key", "token"}, strings.ToLower(name)) {
		return `keep the key in an environment variable, and name that in "apiKeyEnv"`
	}
	if slices.Contains(known, "mcpServers") && slices.Contains(serverLists, fold(name)) {
		return `list MCP servers under "mcpServers"`
	}
	return advice(name, known)
}

func advice(name string, known []string) string {
	if nearest := suggest.Nearest(name, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of: " + strings.Join(known, ", ")
}
