package portable

import (
	"strings"

	"github.com/tidwall/gjson"
)

// This file has the rules of [Schema] for schemas that are made of others.

// merge adds to a schema a part that a value must also fit. Where both have a
// keyword, the schema's own stands.
func merge(schema, part *object) {
	for keyword, value := range part.all() {
		switch {
		case !schema.has(keyword):
			schema.set(keyword, value)
		case keyword == "description" && value != schema.get(keyword):
			describe(schema, gjson.Parse(value).Str)
		case keyword == "required":
			schema.set(keyword, list(distinct(append(elements(schema.get(keyword)), elements(value)...))))
		case keyword == "properties":
			properties := parseObject(schema.get(keyword))
			for name, property := range parseObject(value).all() {
				both := parseObject(properties.get(name))
				merge(both, parseObject(property))
				complete(both)
				properties.set(name, both.String())
			}
			schema.set(keyword, properties.String())
		}
	}
}

// flatten makes one object of a choice between objects. It has the properties of all
// and requires what all require, and its description says which belong together.
func flatten(schema *object) {
	branches := elements(schema.take("anyOf"))
	if len(branches) == 0 {
		return
	}
	properties := parseObject(schema.get("properties"))
	forms := map[string][]string{} // of each property that only branches have
	requiredBy := map[string]int{}
	var names, required, choices []string
	for _, text := range branches {
		branch := parseObject(text)
		flatten(branch)
		for name, form := range parseObject(branch.get("properties")).all() {
			if !properties.has(name) {
				names = append(names, name)
				forms[name] = append(forms[name], form)
			}
		}
		for _, name := range elements(branch.get("required")) {
			if requiredBy[name]++; requiredBy[name] == len(branches) {
				required = append(required, name)
			}
		}
		if choice := choiceOf(branch); choice != "" {
			choices = append(choices, choice)
		}
	}
	for _, name := range distinct(names) {
		properties.set(name, anyOf(forms[name]))
	}
	schema.set("properties", properties.String())
	if required = distinct(append(elements(schema.get("required")), required...)); len(required) > 0 {
		schema.set("required", list(required))
	}
	if len(choices) > 1 && len(choices) == len(branches) {
		describe(schema, "Give one of these sets of properties: "+strings.Join(choices, "; or ")+".")
	}
}

// choiceOf names a branch's properties, as in `kind="file", path, mode (optional)`.
func choiceOf(branch *object) string {
	required := newObject()
	for _, name := range gjson.Parse(branch.get("required")).Array() {
		required.set(name.Str, "{}")
	}
	properties := parseObject(branch.get("properties"))
	for name, open := range required.all() {
		properties.fill(name, open)
	}
	var words []string
	for name, form := range properties.all() {
		word := name
		if fixed := gjson.Get(form, "const"); fixed.Exists() {
			word += "=" + fixed.Raw
		} else if values := elements(gjson.Get(form, "enum").Raw); len(values) == 1 {
			word += "=" + values[0]
		}
		if !required.has(name) {
			word += " (optional)"
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}

// anyOf returns a schema that takes what any of the given ones takes.
func anyOf(schemas []string) string {
	if schemas = distinct(schemas); len(schemas) == 1 {
		return schemas[0]
	}
	return `{"anyOf":` + list(schemas) + "}"
}

// typeBranches moves a type that stands beside anyOf into the branches, as Moonshot demands.
func typeBranches(schema *object) {
	kind := schema.take("type")
	if kind == "" {
		return
	}
	branches := elements(schema.get("anyOf"))
	for i, text := range branches {
		branch := parseObject(text)
		branch.fill("type", kind)
		complete(branch)
		branches[i] = branch.String()
	}
	schema.set("anyOf", list(branches))
}
