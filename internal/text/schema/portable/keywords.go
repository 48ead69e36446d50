package portable

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// This file has the rules of [Schema] for the keywords that hold no schema.

// maxCount is the highest bound on a length that stays a keyword. llama.cpp repeats a
// rule of its grammar that many times, and gives up on too many.
const maxCount = 1000

// copyKeyword copies a keyword that providers know, if its value is of the right kind.
func copyKeyword(out *object, keyword string, value gjson.Result) {
	fits := false
	switch keyword {
	case "type":
		copyType(out, value)
	case "required":
		names := slices.DeleteFunc(elements(value.Raw), func(name string) bool { return name[0] != '"' || name == `"$ref"` })
		if len(names) > 0 {
			out.set(keyword, list(distinct(names)))
		}
	case "const", "default":
		fits = true
	case "description", "title", "format", "pattern":
		fits = value.Type == gjson.String
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		fits = value.Type == gjson.Number
	case "multipleOf":
		fits = value.Num > 0
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		fits = value.Type == gjson.Number && value.Num >= 0 && value.Num == float64(value.Int())
	case "uniqueItems", "additionalProperties":
		fits = value.IsBool()
	case "enum", "examples":
		fits = value.IsArray() && value.Get("0").Exists()
	}
	if fits {
		out.set(keyword, value.Raw)
	}
}

// typeNames has JSON Schema's types, under their own names and those of programming languages.
var typeNames = map[string]string{
	"object": "object", "dict": "object",
	"array": "array", "list": "array",
	"string": "string", "str": "string",
	"number": "number", "float": "number",
	"integer": "integer", "int": "integer",
	"boolean": "boolean", "bool": "boolean",
	"null": "null",
}

// copyType copies a type or a list of them. One that is unknown leaves the type open.
func copyType(out *object, value gjson.Result) {
	var types []string
	for _, name := range value.Array() {
		known := typeNames[strings.ToLower(name.Str)]
		if known == "" {
			return
		}
		types = append(types, quote(known))
	}
	switch types = distinct(types); {
	case len(types) == 1:
		out.set("type", types[0])
	case len(types) > 1:
		out.set("type", list(types))
	}
}

// describePattern moves a pattern to the description, unless it is one of the plain,
// anchored kind that a server can make a grammar of.
func describePattern(schema *object) {
	if !schema.has("pattern") {
		return
	}
	pattern := gjson.Parse(schema.get("pattern")).Str
	anchored := strings.HasPrefix(pattern, "^") && strings.HasSuffix(pattern, "$")
	_, err := regexp.Compile(pattern)
	if err != nil || !anchored || strings.Contains(pattern, `\`) || strings.Contains(pattern, "(?") {
		schema.take("pattern")
		describe(schema, "It matches the regular expression "+pattern)
	}
}

// describeBounds moves the high bounds on a length to the description.
func describeBounds(schema *object) {
	for _, keyword := range []string{"minLength", "maxLength", "minItems", "maxItems"} {
		if gjson.Parse(schema.get(keyword)).Num > maxCount {
			describe(schema, "Its "+keyword+" is "+schema.take(keyword)+".")
		}
	}
}

// describe adds a sentence to a schema's description.
func describe(schema *object, sentence string) {
	before := gjson.Parse(schema.get("description")).Str
	schema.set("description", quote(strings.TrimSpace(before+"\n"+sentence)))
}

// complete adds what some provider demands and the schema only implies.
func complete(schema *object) {
	for _, keyword := range []string{"anyOf", "prefixItems"} {
		if schema.get(keyword) == "[]" {
			schema.take(keyword)
		}
	}
	if schema.has("properties") {
		flatten(schema)
		declareRequired(schema)
	}
	if schema.has("items") {
		schema.take("anyOf") // the items say more, and each branch would need a copy
	}
	if schema.has("anyOf") {
		typeBranches(schema)
		return
	}
	if implied := impliedType(schema); implied != "" {
		schema.fill("type", quote(implied))
	}
	if strings.Contains(schema.get("type"), `"array"`) {
		schema.fill("items", "{}")
	}
}

// declareRequired lists among a schema's properties each that it requires.
func declareRequired(schema *object) {
	properties := parseObject(schema.get("properties"))
	for _, name := range gjson.Parse(schema.get("required")).Array() {
		properties.fill(name.Str, "{}")
	}
	schema.set("properties", properties.String())
}

// impliedType returns the one type that a schema's other keywords point to, if any.
func impliedType(schema *object) string {
	switch {
	case schema.has("properties"):
		return "object"
	case schema.has("items"), schema.has("prefixItems"):
		return "array"
	}
	var types []string
	for _, value := range append(gjson.Parse(schema.get("enum")).Array(), gjson.Parse(schema.get("const"))) {
		switch {
		case value.Type == gjson.String:
			types = append(types, "string")
		case value.Type == gjson.Number:
			types = append(types, "number")
		case value.IsBool():
			types = append(types, "boolean")
		case value.Exists():
			return ""
		}
	}
	if types = distinct(types); len(types) == 1 {
		return types[0]
	}
	return ""
}
