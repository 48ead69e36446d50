package service

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

func toolNamesUnlike(pattern string) rule {
	legal := regexp.MustCompile(pattern)
	return rule{
		"a tool whose name is repeated or does not match " + pattern,
		func(r *request) bool {
			seen := map[string]bool{}
			return slices.ContainsFunc(r.tools, func(t function) bool {
				repeated := seen[t.name]
				seen[t.name] = true
				return repeated || !legal.MatchString(t.name)
			})
		},
		func(r *request) { r.tools[0].name = "3d view" },
	}
}

// rootRule refuses a tool by the top of its schema.
func rootRule(refuses, example string, broken func(root gjson.Result) bool) rule {
	return rule{
		refuses,
		func(r *request) bool {
			return slices.ContainsFunc(r.tools, func(t function) bool { return broken(gjson.Parse(t.schema)) })
		},
		func(r *request) { r.tools[0].schema = example },
	}
}

// schemaRule refuses a tool by any part of its schema. The example is such a part.
func schemaRule(refuses, example string, broken func(schema gjson.Result) bool) rule {
	var within func(gjson.Result) bool
	within = func(schema gjson.Result) bool {
		return broken(schema) || slices.ContainsFunc(subschemas(schema), within)
	}
	return rootRule(refuses, `{"type":"object","properties":{"a":`+example+`}}`, within)
}

func subschemas(schema gjson.Result) (parts []gjson.Result) {
	for keyword, value := range schema.ForEach {
		switch keyword.Str {
		case "properties", "patternProperties", "$defs", "definitions":
			for _, part := range value.ForEach {
				parts = append(parts, part)
			}
		case "items", "prefixItems", "anyOf", "oneOf", "allOf", "not":
			parts = append(parts, value.Array()...)
		case "additionalProperties":
			if value.IsObject() {
				parts = append(parts, value)
			}
		}
	}
	return parts
}

func hasAny(schema gjson.Result, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return schema.Get(keyword).Exists() })
}

var propertyName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

var (
	rootNotPlain = rootRule("a schema that is not a plain object at the top", `{"type":"object","anyOf":[{}]}`, func(root gjson.Result) bool {
		return root.Get("type").Str != "object" || hasAny(root, "anyOf", "oneOf", "allOf", "enum", "not")
	})
	noProperties = rootRule("a schema with no properties", `{"type":"object"}`, func(root gjson.Result) bool {
		return !root.Get("properties").IsObject()
	})
	oddParameter = rootRule("a parameter whose name does not match "+propertyName.String(), `{"properties":{"$filter":{}}}`, func(root gjson.Result) bool {
		return slices.ContainsFunc(root.Get("properties.@keys").Array(), func(name gjson.Result) bool { return !propertyName.MatchString(name.Str) })
	})
	noItems = schemaRule("an array with no items", `{"type":["string","array"]}`, func(schema gjson.Result) bool {
		return strings.Contains(schema.Get("type").Raw, `"array"`) && !schema.Get("items").IsObject()
	})
	oldDraft = schemaRule("a keyword in the form of an older draft", `{"items":[{}]}`, func(schema gjson.Result) bool {
		return schema.Get("items").IsArray() || schema.Get("exclusiveMinimum").IsBool() || schema.Get("required").IsBool()
	})
	// Services differ in which references they follow, and gateways drop the definitions.
	reference = schemaRule("a reference", `{"$ref":"#/properties/b"}`, func(schema gjson.Result) bool {
		return hasAny(schema, "$ref", "properties.$ref")
	})
	typeBesideAnyOf = schemaRule("a type beside anyOf", `{"type":"string","anyOf":[{}]}`, func(schema gjson.Result) bool {
		return hasAny(schema, "type") && hasAny(schema, "anyOf")
	})
	booleanSchema = schemaRule("true or false as a schema", `true`, gjson.Result.IsBool)
	richPattern   = schemaRule(`a pattern with no anchors, or with a class such as \d`, `{"pattern":"\\S"}`, func(schema gjson.Result) bool {
		pattern := schema.Get("pattern")
		anchored := strings.HasPrefix(pattern.Str, "^") && strings.HasSuffix(pattern.Str, "$")
		return pattern.Exists() && (!anchored || strings.Contains(pattern.Str, `\`))
	})
)
