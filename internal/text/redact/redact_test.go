package redact_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/text/redact"
)

func manySecrets() (values []string) {
	for i := range 2000 {
		values = append(values, fmt.Sprintf("%08x", uint32(i)*2654435761))
	}
	return values
}

func TestEachOfManySecretsIsFoundAtAnyOffset(t *testing.T) {
	values := manySecrets()
	set := redact.New(values...)
	for i, value := range values {
		before, after := strings.Repeat(" ", i%11), strings.Repeat(" ", i%3)
		if got := set.Text(before + value + after); got != before+redact.Marker+after {
			t.Fatalf("%s gave %q", value, got)
		}
		if got, _ := set.JSON([]byte(`"` + before + value + `"`)); string(got) != `"`+before+redact.Marker+`"` {
			t.Fatalf("%s gave %s", value, got)
		}
	}
}

func BenchmarkText(b *testing.B) {
	set, text := redact.New(manySecrets()...), strings.Repeat("ok  \tgithub.com/example/project\t0.012s\n", 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		set.Text(text)
	}
}

func TestPlaceholdersForKeysAreNotSecrets(t *testing.T) {
	const text = "lm-studio/qwen says anything is NOT_NEEDED, sk-no-key-required"
	set := redact.New("lm-studio", "anything", "NOT_NEEDED", "sk-no-key-required", "anything-4f9a")
	if got, want := set.Text(text+", anything-4f9a"), text+", "+redact.Marker; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
