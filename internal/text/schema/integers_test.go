package schema_test

import (
	"slices"
	"testing"

	"github.com/astralis-go/astralis/internal/text/schema"
)

func TestAnIntegerMayBeWrittenAsAFloat(t *testing.T) {
	type counts struct {
		Whole []int64 `json:"whole"`
		Text  string  `json:"text"`
		Part  float64 `json:"part"`
	}
	s, err := schema.For[counts]()
	if err != nil {
		t.Fatal(err)
	}
	var got counts
	violations := s.Decode([]byte(`{"whole": [9007199254740993.0, 3.0, -1e3], "text": "2.0", "part": 0.5}`), &got)
	if violations != nil || !slices.Equal(got.Whole, []int64{9007199254740993, 3, -1000}) || got.Text != "2.0" || got.Part != 0.5 {
		t.Error(got, violations)
	}
	for _, number := range []string{"3.5", "9007199254740993.1", "1e30"} {
		if s.Decode([]byte(`{"whole": [`+number+`], "text": "", "part": 0}`), &got) == nil {
			t.Errorf("%s became %v", number, got.Whole)
		}
	}
}
