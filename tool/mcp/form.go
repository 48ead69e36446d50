package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
)

// A Field is one blank in a [Question]'s form.
type Field struct {
	Name        string
	Title       string
	Description string
	// Type is string, number, integer, boolean, or array for several of the choices.
	Type string
	// Choices, if there are any, are the only values allowed.
	Choices []string
	// Labels, if there are any, are what to show for the choices, one for each.
	Labels   []string
	Required bool
	Default  json.RawMessage

	rules string // the field's JSON Schema, which may bound its length, size or format
}

// Parse returns what a person typed as the field's value: "yes" for a boolean, say, or "a, b" for an
// array. The error says what is wrong with it. No text gives nil, unless the field needs a value.
func (f Field) Parse(text string) (json.RawMessage, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		if f.Required && f.Default == nil {
			return nil, errors.New("it needs a value")
		}
		return nil, nil
	}
	value, err := f.read(text)
	if err != nil {
		return nil, err
	}
	if rules, err := schema.Parse([]byte(f.rules)); err == nil { // the server checks what we can't
		if faults := rules.Check(value); len(faults) > 0 {
			if example, isTime := timeExamples[gjson.Get(f.rules, "format").Str]; isTime {
				return nil, errors.New("write it like " + example)
			}
			return nil, errors.New(strings.Join(faults, "; "))
		}
	}
	return value, nil
}

// timeExamples show the formats whose faults would be told in the terms of Go's layouts.
var timeExamples = map[string]string{"date": "2030-12-31", "date-time": "2030-12-31T18:00:00Z"}

func (f Field) read(text string) (json.RawMessage, error) {
	switch f.Type {
	case "boolean":
		switch strings.ToLower(text) {
		case "y", "yes", "true":
			return json.RawMessage("true"), nil
		case "n", "no", "false":
			return json.RawMessage("false"), nil
		}
		return nil, errors.New("answer yes or no")
	case "integer":
		if text == "null" || json.Unmarshal([]byte(text), new(int64)) != nil {
			return nil, errors.New("it must be a whole number")
		}
		return json.RawMessage(text), nil
	case "number":
		if text == "null" || json.Unmarshal([]byte(text), new(float64)) != nil {
			return nil, errors.New("it must be a number")
		}
		return json.RawMessage(text), nil
	case "array":
		var chosen []string
		for word := range strings.SplitSeq(text, ",") {
			choice, err := f.choice(strings.TrimSpace(word))
			if err != nil {
				return nil, err
			}
			chosen = append(chosen, choice)
		}
		return jsonx.Marshal(chosen)
	}
	choice, err := f.choice(text)
	if err != nil {
		return nil, err
	}
	return jsonx.Marshal(choice)
}

// choice returns the allowed value that text is, or is the label of, in any letter case.
func (f Field) choice(text string) (string, error) {
	if len(f.Choices) == 0 || slices.Contains(f.Choices, text) {
		return text, nil
	}
	shown := f.Choices
	if len(f.Labels) == len(f.Choices) {
		shown = f.Labels
	}
	for _, names := range [][]string{shown, f.Choices} {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, text) }); i >= 0 {
			return f.Choices[i], nil
		}
	}
	return "", fmt.Errorf("choose from %s", strings.Join(shown, ", "))
}

// A property is the part of JSON Schema in which a server describes a field.
type property struct {
	Type        string          `json:"type"`
	Title       string          `json:"title"`
	Description string          `json:"description"`
	Default     json.RawMessage `json:"default"`
	Const       string          `json:"const"`
	Enum        []any           `json:"enum"`
	EnumNames   []string        `json:"enumNames"`
	OneOf       []property      `json:"oneOf"`
	AnyOf       []property      `json:"anyOf"`
	Items       *property       `json:"items"`
}

func (p property) choices() (choices, labels []string) {
	if p.Items != nil {
		return p.Items.choices()
	}
	labels = p.EnumNames
	for _, value := range p.Enum {
		choices = append(choices, fmt.Sprint(value))
	}
	for _, titled := range slices.Concat(p.OneOf, p.AnyOf) {
		choices = append(choices, titled.Const)
		labels = append(labels, titled.Title)
	}
	if len(labels) != len(choices) {
		return choices, nil
	}
	return choices, labels
}

// formFields reads a question's schema. The SDK has lost the order of its properties, so
// the required ones come in the order in which they are required, and the rest by name.
func formFields(requested any) ([]Field, error) {
	data, err := jsonx.Marshal(requested)
	if err != nil {
		return nil, err
	}
	var form struct {
		Properties map[string]json.RawMessage `json:"properties"`
		Required   []string                   `json:"required"`
	}
	if err := json.Unmarshal(data, &form); err != nil {
		return nil, err
	}
	var fields []Field
	for _, name := range slices.Concat(form.Required, slices.Sorted(maps.Keys(form.Properties))) {
		rules, ok := form.Properties[name]
		if !ok {
			continue
		}
		delete(form.Properties, name)
		var p property
		if err := json.Unmarshal(rules, &p); err != nil {
			return nil, err
		}
		if string(p.Default) == "null" {
			p.Default = nil
		}
		choices, labels := p.choices()
		fields = append(fields, Field{
			Name:        name,
			Title:       p.Title,
			Description: p.Description,
			Type:        p.Type,
			Choices:     choices,
			Labels:      labels,
			Required:    slices.Contains(form.Required, name),
			Default:     p.Default,
			rules:       string(rules),
		})
	}
	return fields, nil
}

// formContent returns the values of a form as the SDK takes them, with the defaults filled in.
func formContent(fields []Field, values map[string]json.RawMessage) (map[string]any, error) {
	content := map[string]any{}
	for _, field := range fields {
		data := values[field.Name]
		if len(data) == 0 {
			data = field.Default
		}
		if len(data) == 0 {
			continue
		}
		var value any
		if err := json.Unmarshal(data, &value); err != nil {
			return nil, fmt.Errorf("the value of %q is not JSON: %w", field.Name, err)
		}
		content[field.Name] = value
	}
	return content, nil
}
