package schema

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func nested(levels int) string {
	return strings.Repeat(`{"type":"object","properties":{"a":`, levels) + "{}" + strings.Repeat("}}", levels)
}

// list joins format, filled with i and i+1, for each i below n.
func list(n int, format string) string {
	var items []string
	for i := range n {
		items = append(items, fmt.Sprintf(format, i, i+1))
	}
	return strings.Join(items, ",")
}

// chain has n definitions of the given form, each of which leads to the next.
func chain(n int, form string) string {
	return fmt.Sprintf(`{"properties":{"a":{"$ref":"#/$defs/0"}},"$defs":{%s,"%d":{"type":"string"}}}`, list(n, `"%[1]d":`+form), n)
}

func TestSchemasPastALimitAreRefused(t *testing.T) {
	const next = `{"$ref":"#/$defs/%[2]d"}`
	for name, c := range map[string]struct{ schema, says string }{
		"deep":          {nested(3000), "128 deep"},
		"deep lists":    {`{"const":` + strings.Repeat("[", 20_000), "128 deep"},
		"wide":          {`{"properties":{` + list(maxParts, `"%[1]d":{}`) + `}}`, "10000 objects"},
		"wide and deep": {strings.Replace(nested(55), "{}", `{"properties":{`+list(9000, `"%[1]d":{}`)+`}}`, 1), "lie deep"},
		"wide in true":  {`{"properties":{` + list(maxParts, `"%[1]d":true`) + `}}`, "10000 objects"},
		"long":          {`{"title":"` + strings.Repeat("x", MaxBytes) + `"}`, "4 MiB"},
		"allOf":         {chain(60, `{"allOf":[`+next+`,`+next+`]}`), "references multiply"},
		"anyOf":         {chain(60, `{"anyOf":[`+next+`,`+next+`]}`), "references multiply"},
		"dynamic":       {chain(60, `{"$ref":"#/$defs/%[2]d","$dynamicRef":"#/$defs/%[2]d"}`), "references multiply"},
		"long names":    {`{"properties":{"` + strings.Repeat("x", maxPath) + `":{}}}`, "shorten them"},
		"huge number":   {`{"multipleOf":1e999999}`, "number"},
	} {
		if _, err := Parse([]byte(c.schema)); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %.200v, want %q", name, err, c.says)
		}
	}
}

func TestSchemasWithinTheLimitsCheckValues(t *testing.T) {
	for name, c := range map[string]struct{ schema, good, bad string }{
		"deep":  {nested(63), `{"a":{}}`, `{"a":{"a":1}}`},
		"chain": {chain(100, `{"$ref":"#/$defs/%[2]d"}`), `{"a":""}`, `{"a":1}`},
		"many values": {
			`{"items":{"$ref":"#/$defs/n"},"$defs":{"n":{"type":"integer"}}}`,
			"[" + strings.Repeat("1,", 150_000) + "1]", `[""]`,
		},
		"a format beside a reference": {`{"$ref":"#/$defs/s","format":"date","$defs":{"s":{}}}`, `"2027-01-02"`, `"soon"`},
		"a property named $ref":       {`{"properties":{"$ref":{"type":"string"}},"examples":[{"$ref":"none"}]}`, `{"$ref":""}`, `{"$ref":1}`},
	} {
		s, err := Parse([]byte(c.schema))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if good, bad := s.Check([]byte(c.good)), s.Check([]byte(c.bad)); good != nil || len(bad) != 1 {
			t.Errorf("%s: the good value gives %q, and the bad one %q", name, good, bad)
		}
	}
}

func TestACheckThatDoublesWithEachLevelOfTheValueEnds(t *testing.T) {
	const branch = `{"properties":{"a/b %":{"$ref":"#"}}}`
	s, err := Parse([]byte(`{"type":"object","allOf":[` + branch + "," + branch + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	deep := strings.Repeat(`{"a/b %":`, 60) + "{}" + strings.Repeat("}", 60)
	if got := s.Check([]byte(deep)); len(got) != 1 || !strings.Contains(got[0], "references multiply") {
		t.Errorf("got %.200q", got)
	}
	if got := s.Check([]byte(`{"a/b %":{}}`)); got != nil {
		t.Errorf("the next check gives %q", got)
	}
}

func TestParsingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if s, err := ParseContext(ctx, []byte(nested(2))); err != nil || !s.Object {
		t.Errorf("got %v, %v", s, err)
	}
	cancel()
	if _, err := ParseContext(ctx, []byte(nested(63))); !errors.Is(err, context.Canceled) {
		t.Errorf("after the cancel, got %v", err)
	}
}
