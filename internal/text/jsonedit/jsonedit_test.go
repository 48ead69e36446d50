package jsonedit_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/astralis-go/astralis/internal/text/jsonedit"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

func TestSet(t *testing.T) {
	for before, want := range map[string]string{
		"":                            "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n",
		"// mine":                     "// mine\n{\n  \"a\": {\n    \"b\": 1\n  }\n}\n",
		`{"a": {"b": [0]} }`:          `{"a": {"b": 1} }`,
		"\ufeff{\r\n\t\"a\": {}\r\n}": "\ufeff{\r\n\t\"a\": {\r\n\t\t\"b\": 1\r\n\t}\r\n}",
		"{\n \"a\": {\n  \"x\": 0 // x, }\n }\n}": "{\n \"a\": {\n  \"x\": 0, // x, }\n  \"b\": 1\n }\n}",
		"{\n \"a\": {\n  \"x\": \"//\",\n },\n}":  "{\n \"a\": {\n  \"x\": \"//\",\n  \"b\": 1\n },\n}",
	} {
		got, err := jsonedit.Set([]byte(before), []byte("1"), "a", "b")
		if err != nil || string(got) != want {
			t.Errorf("%q: got %q, %v; want %q", before, got, err, want)
		}
	}
	for _, before := range []string{"[]", "{", `{"a": 1}`} {
		if got, err := jsonedit.Set([]byte(before), []byte("1"), "a", "b"); err == nil {
			t.Errorf("%q: got %q", before, got)
		}
	}
}

func TestDelete(t *testing.T) {
	for before, want := range map[string]string{
		`{"a":1}`:                               `{}`,
		"{\n \"x\": 0, // x\n \"a\": [\n]\n}":   "{\n \"x\": 0 // x\n}",
		"{\r\n \"a\": 1,\r\n \"x\": 0\r\n}":     "{\r\n \"x\": 0\r\n}",
		"{\n \"x\": 0,\n \"a\": 1 /* , */ ,\n}": "{\n \"x\": 0,\n  /* , */ \n}",
	} {
		got, err := jsonedit.Delete([]byte(before), "a")
		if err != nil || string(got) != want {
			t.Errorf("%q: got %q, %v; want %q", before, got, err, want)
		}
	}
	if _, err := jsonedit.Delete([]byte(`{"a":1}`), "a", "b"); !errors.Is(err, jsonedit.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestAnySeriesOfEditsKeepsTheRest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, start := range []string{`/*keep*/{"m":{}}`, "\n {\"m\": {/*keep*/},\r\n}\r\n", "{\n\t\"m\": { // /*keep*/\n\t}\n}\n"} {
		text, want := []byte(start), map[string][]int{}
		for i := range 300 {
			key := string(`a."/`[random.IntN(4)])
			var err error
			if want[key] != nil && random.IntN(2) == 0 {
				text, err = jsonedit.Delete(text, "m", key)
				delete(want, key)
			} else {
				text, err = jsonedit.Set(text, fmt.Appendf(nil, "[%d]", i), "m", key)
				want[key] = []int{i}
			}
			var got map[string]map[string][]int
			err = errors.Join(err, jsonx.Unmarshal(jsonx.Relax(text), &got))
			if err != nil || !reflect.DeepEqual(got["m"], want) || !bytes.Contains(text, []byte("/*keep*/")) {
				t.Fatalf("got %s, %v; want %v", text, err, want)
			}
		}
	}
}
