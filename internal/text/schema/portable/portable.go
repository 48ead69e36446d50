// Package portable rewrites the schema of a tool's arguments so that no provider refuses it.
package portable

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

const (
	// spareBytes is how much a schema may grow by the parts that it uses more than once.
	spareBytes = 16 << 10
	// maxDepth counts schemas within schemas. Deeper ones are left open.
	maxDepth = 32
	// maxParts bounds the schemas that are merged into one. The rest are left out.
	maxParts = 64
)

// Schema returns the schema of a tool's arguments in the part of JSON Schema that
// every provider takes: an object with properties, and no references. What that part
// can't say is put in a description or left out, so arguments are still to be checked
// against the original. A plain schema comes back as it was, less its white space.
func Schema(text []byte) json.RawMessage {
	tidy := jsontext.Value(text).Clone()
	if tidy.Format(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) != nil {
		tidy = jsontext.Value("{}")
	}
	p := porter{
		document: gjson.ParseBytes(tidy),
		first:    map[string]string{"#": "the whole object of arguments"},
		open:     map[string]bool{"#": true},
		members:  map[int]map[string]gjson.Result{},
	}
	root := p.port(p.document, "", 0)
	flatten(root)
	root.take("enum")
	root.take("const")
	root.set("type", `"object"`)
	root.fill("properties", "{}")
	declareRequired(root)
	return json.RawMessage(root.String())
}

// A porter makes one schema portable.
type porter struct {
	document gjson.Result
	// first says where each reference was first written out, and open which are being written.
	first map[string]string
	open  map[string]bool
	// copied counts the bytes that references have led to.
	copied int
	// members indexes the objects and lists that references pass through, by their offset.
	members map[int]map[string]gjson.Result
}

// port returns the portable form of a schema, which is that of the property at path.
func (p *porter) port(schema gjson.Result, path string, depth int) *object {
	out := newObject()
	if !schema.IsObject() || depth > maxDepth {
		return out
	}
	portEach := func(schemas gjson.Result) (ported []string) {
		for _, one := range schemas.Array() {
			ported = append(ported, p.port(one, path, depth+1).String())
		}
		return ported
	}
	var parts []*object // which a value must all fit
	for key, value := range schema.ForEach {
		switch keyword := key.Str; {
		case keyword == "$ref":
			parts = append(parts, p.follow(value.Str, path, depth))
		case keyword == "allOf":
			for _, part := range portEach(value) {
				parts = append(parts, parseObject(part))
			}
		case keyword == "anyOf", keyword == "oneOf":
			out.set("anyOf", list(portEach(value)))
		case keyword == "prefixItems", keyword == "items" && value.IsArray():
			out.set("prefixItems", list(portEach(value)))
		case keyword == "items", keyword == "additionalProperties" && value.IsObject():
			out.set(keyword, p.port(value, path, depth+1).String())
		case keyword == "properties" && value.IsObject():
			out.set(keyword, p.portProperties(value, path, depth).String())
		default:
			copyKeyword(out, keyword, value)
		}
	}
	// What was left out is now among the additional properties.
	if schema.Get("patternProperties").Exists() {
		out.take("additionalProperties")
	}
	if schema.Get("properties.$ref").Exists() {
		out.take("additionalProperties")
		describe(out, `It also has the property "$ref".`)
	}
	describeBounds(out)
	describePattern(out)
	for _, part := range parts[:min(len(parts), maxParts)] {
		merge(out, part)
	}
	complete(out)
	return out
}

func (p *porter) portProperties(properties gjson.Result, path string, depth int) *object {
	out := newObject()
	for name, schema := range properties.ForEach {
		// Some servers take a property called $ref for a reference.
		if schema.Type != gjson.False && name.Str != "$ref" {
			below := strings.TrimPrefix(fmt.Sprintf("%s.%.64s", path, name.Str), ".")
			out.set(name.Str, p.port(schema, below, depth+1).String())
		}
	}
	return out
}

// follow writes out what a reference leads to. If that holds the reference, or has
// been repeated too often, it only says where it was written before.
func (p *porter) follow(reference, path string, depth int) *object {
	target := p.find(reference)
	where, repeated := p.first[reference]
	room := spareBytes
	if !repeated {
		room += 2 * len(p.document.Raw)
	}
	if p.open[reference] || p.copied > room {
		out := newObject()
		copyKeyword(out, "type", p.find(reference+"/type"))
		if repeated {
			describe(out, "It has the same form as "+where+".")
		}
		return out
	}
	if !repeated {
		p.first[reference] = cmp.Or(path, p.first["#"])
	}
	p.copied += len(target.Raw)
	p.open[reference] = true
	defer delete(p.open, reference)
	return p.port(target, path, depth+1)
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// find returns the part of the document that a JSON pointer names, if any.
func (p *porter) find(reference string) gjson.Result {
	pointer, err := url.PathUnescape(reference)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return gjson.Result{}
	}
	at := p.document
	for _, step := range steps[1:] {
		if at.Type != gjson.JSON {
			return gjson.Result{}
		}
		if p.members[at.Index] == nil {
			p.members[at.Index] = map[string]gjson.Result{}
			for key, value := range at.ForEach {
				p.members[at.Index][key.String()] = value
			}
		}
		at = p.members[at.Index][unescapePointer.Replace(step)]
	}
	return at
}
