package journal

import (
	"reflect"
	"testing"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

const plainLine = `{"seq":17,"ts":"2027-01-02T05:53:24.762119Z","runId":"20270102-055324-7488fae1f","type":"step_end","stepId":"1.1","data":{"kind":"infer","output":{"a":["é\n"]}}}`

func TestPlainLinesAreReadAsADecoderWould(t *testing.T) {
	if e := parsePlain([]byte(plainLine)); e == nil || string(e.AppendLine(nil)) != plainLine+"\n" {
		t.Fatalf("got %v", e)
	}
	for at := range len(plainLine) {
		for _, with := range []string{"", "0", "+", " ", ",", `"`, `\`, "}", "\xff", "\t", `\u0041`, `},"seq":{`} {
			for cut := range 2 {
				line, want := []byte(plainLine[:at]+with+plainLine[at+cut:]), new(Event)
				if got := parsePlain(line); got != nil && (jsonx.Unmarshal(line, want) != nil || !reflect.DeepEqual(got, want)) {
					t.Errorf("%s\ngot  %v\nwant %v", line, got, want)
				}
			}
		}
	}
}

func BenchmarkParseLine(b *testing.B) {
	line := []byte(plainLine)
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			parsePlain(line)
		}
	})
	b.Run("decoder", func(b *testing.B) {
		for b.Loop() {
			_ = jsonx.Unmarshal(line, new(Event))
		}
	})
}
