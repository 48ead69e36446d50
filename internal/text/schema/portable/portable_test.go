package portable_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/internal/text/schema/portable"
)

// with returns the schema of an object whose one property, a, has the given schema.
func with(property string) string { return `{"type":"object","properties":{"a":` + property + `}}` }

func TestSchema(t *testing.T) {
	const plain = `{"type":"object","properties":{"z":{"type":"string","pattern":"^[a-z]+$"},"a":{"anyOf":[{"type":"integer","minimum":1},{"type":"null"}]}},"required":["z"],"additionalProperties":false}`
	for given, want := range map[string]string{
		plain:      plain,
		``:         `{"type":"object","properties":{}}`,
		with(`{}`): with(`{}`),

		with(`true`):               with(`{}`),
		with(`{"type":"array"}`):   with(`{"type":"array","items":{}}`),
		with(`{"maxLength":5000}`): with(`{"description":"Its maxLength is 5000."}`),
		with(`{"enum":["x"]}`):     with(`{"enum":["x"],"type":"string"}`),
		with(`{"type":"int","required":true,"x-unit":"s"}`):  with(`{"type":"integer"}`),
		with(`{"pattern":"\\d","description":"A day."}`):     with(`{"description":"A day.\nIt matches the regular expression \\d"}`),
		with(`{"type":"string","oneOf":[{"format":"uri"}]}`): with(`{"anyOf":[{"format":"uri","type":"string"}]}`),
		with(`{"$ref":"#/gone"}`):                            with(`{}`),
		with(`{"$ref":"#"}`):                                 with(`{"type":"object","description":"It has the same form as the whole object of arguments."}`),

		`{"type":"object","properties":{"a":{"allOf":[{"$ref":"#/x~1y/1"}],"description":"Mine."}},"x/y":[{},{"type":"string"}]}`: with(`{"description":"Mine.","type":"string"}`),
		`{"type":"object","properties":{"a":{"$ref":"#/$defs/n"}},"$defs":{"n":{"type":"array","items":{"$ref":"#/$defs/n"}}}}`:   with(`{"type":"array","items":{"type":"array","description":"It has the same form as a.","items":{}}}`),

		`{"oneOf":[{"properties":{"kind":{"const":"file"},"path":{}},"required":["kind","path"]},{"properties":{"kind":{"const":"url"},"url":{}},"required":["kind"]}]}`: `{"properties":{"kind":{"anyOf":[{"const":"file","type":"string"},{"const":"url","type":"string"}]},"path":{},"url":{}},"required":["kind"],` +
			`"description":"Give one of these sets of properties: kind=\"file\", path; or kind=\"url\", url (optional).","type":"object"}`,
	} {
		if got := string(portable.Schema([]byte(given))); got != want {
			t.Errorf("from %s\ngot  %s\nwant %s", given, got, want)
		}
	}
}

func TestReferencesDoNotMultiplyASchema(t *testing.T) {
	var defs []string
	for i := range 40 {
		defs = append(defs, fmt.Sprintf(`"d%d":{"properties":{"l":{"$ref":"#/$defs/d%d"},"r":{"$ref":"#/$defs/d%[2]d"}}}`, i, i+1))
	}
	given := `{"$ref":"#/$defs/d0","$defs":{` + strings.Join(defs, ",") + `}}`
	if got := portable.Schema([]byte(given)); len(got) > 64<<10 {
		t.Errorf("%d bytes became %d", len(given), len(got))
	}
}

// randomSchema mixes keywords, with values of the right kind and the wrong one.
func randomSchema(random *rand.Rand, depth int) string {
	if depth == 0 {
		return []string{`true`, `false`, `{}`, `null`, `7`, `{"type":"string"}`}[random.IntN(6)]
	}
	keywords := []string{
		`"type":"object"`, `"type":"array"`, `"type":["null","Array",3]`, `"type":[]`, `"enum":[1,1,"x"]`, `"enum":{}`, `"const":null`,
		`"required":["a","$ref","$b","a",1]`, `"required":true`, `"pattern":"(?<=x)"`, `"maxLength":-1`, `"multipleOf":0`, `"description":[]`,
		`"$ref":"#"`, `"$ref":"#/$defs/d"`, `"$ref":"#/properties/a"`, `"$ref":5`, `"$defs":{"d":S}`, `"properties":{"a":S,"$b":S}`, `"properties":[S]`,
		`"items":S`, `"items":[S]`, `"anyOf":[S,S]`, `"oneOf":[]`, `"oneOf":S`, `"allOf":[S,S]`, `"not":S`, `"additionalProperties":S`,
	}
	var members []string
	for range random.IntN(4) {
		member := keywords[random.IntN(len(keywords))]
		for strings.Contains(member, "S") {
			member = strings.Replace(member, "S", randomSchema(random, depth-1), 1)
		}
		members = append(members, member)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestAnySchemaBecomesAValidOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		given := randomSchema(random, 4)
		got, _ := portable.RenameParameters(portable.Schema([]byte(given)))
		if parsed, err := schema.Parse(got); err != nil || !parsed.Object || strings.Contains(string(got), `"$ref":`) {
			t.Fatalf("from %s\ngot %s: %v", given, got, err)
		}
	}
}

func TestMend(t *testing.T) {
	const good = `{"type":"object","not":{"required":["a"]}}`
	if got, err := portable.Mend([]byte(good)); string(got) != good {
		t.Errorf("a good schema became %s, %v", got, err)
	}
	if got, err := portable.Mend([]byte(with(`{"type":"str"}`))); string(got) != with(`{"type":"string"}`) {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := portable.Mend([]byte(`{"type":"array"}`)); err == nil || !strings.Contains(err.Error(), "not an object") {
		t.Errorf("got %v", err)
	}
}

func TestRenamingChangesOnlyTheNamesAtTheTop(t *testing.T) {
	got, renaming := portable.RenameParameters([]byte(`{"properties":{"$top":{},"filter[id]":{}},"required":["$top"]}`))
	if !strings.Contains(string(got), `"filter_id":{`) || !strings.Contains(string(got), `"required":["top"]`) {
		t.Errorf("got %s", got)
	}
	for sent, want := range map[string]string{
		` { "x": {"top": 1}, "top" : "top", "filter_id":2}`: ` { "x": {"top": 1}, "$top" : "top", "filter[id]":2}`,
		`["top"]`:  `["top"]`,
		`{"top":1`: `{"top":1`,
	} {
		if got := renaming.Reverse().Apply(sent); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
