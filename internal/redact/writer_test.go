package redact_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/redact"
)

func TestWriterIgnoresHowTextIsSplit(t *testing.T) {
	secrets := []string{"password", "password@db/shop", "line one\nline two", "abababab", "sk-12345-s"}
	set := redact.New(secrets...)
	pieces := append([]string{"pass", " ", "\n", "ab", "line one", "@db"}, secrets...)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		var got strings.Builder
		w := set.Writer(&got)
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, min(len(rest), 30)).Draw(t, "size")
			_, _ = w.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		if err := w.Flush(); err != nil || got.String() != set.Text(text) {
			t.Fatalf("%q gave %q, %v", text, &got, err)
		}
	})
}
