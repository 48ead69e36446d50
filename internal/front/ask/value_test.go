package ask_test

import (
	"io"
	"strings"
	"testing"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/front/ask"
	"github.com/astralis-go/astralis/internal/text/schema"
)

type order struct {
	Count int           `json:"count" jsonschema:"minimum=1"`
	Size  string        `json:"size" jsonschema:"enum=small,enum=large"`
	Note  string        `json:"note"`
	Gift  *bool         `json:"gift"`
	By    astralis.Date `json:"by,omitzero"`
	Parts []order       `json:"parts,omitempty"`
}

// fills requires that typing the lines gives a value of type T that fits, and is the wanted one.
func fills[T any](t *testing.T, want string, lines ...string) {
	t.Helper()
	s, err := schema.For[T]()
	if err != nil {
		t.Fatal(err)
	}
	var prompts []string
	got, err := ask.FormFor(s.JSON).FillIn(func(prompt string) (string, error) {
		if prompts = append(prompts, prompt); len(prompts) > len(lines) {
			return "", io.EOF
		}
		return lines[len(prompts)-1], nil
	})
	if err != nil || string(got) != want || len(prompts) != len(lines) || s.Check(got) != nil {
		t.Errorf("got %s, %v; want %s\n%s\n%s", got, err, want, strings.Join(prompts, "\n"), s.JSON)
	}
}

func TestAFormGivesAValueOfAnyType(t *testing.T) {
	fills[string](t, `"by post"`, "", "by post")
	fills[string](t, `"42"`, "42")
	fills[bool](t, "true", "perhaps", "yes")
	fills[[]int](t, "[1, 2]", "1, 2", `["1"]`, "[1, 2]")
	fills[order](t, `{"count":2,"size":"large","note":"","gift":null}`, "0", "2", "huge", "Large", "", "", "", "")
	fills[order](t, `{"count":1,"size":"small","note":"hi","gift":false,"by":"2030-01-02","parts":[]}`, "1", "small", "hi", "no", "soon", "2030-01-02", "[]")
	whole := `{"count": 3, "size": "small", "note": "", "gift": true}`
	fills[order](t, whole, whole)
}
