package redact_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/text/redact"
)

func TestWriterIgnoresHowTextIsSplit(t *testing.T) {
	secrets := []string{"password", "password@db/shop", "line one\nline two", "abababab", "sk-12345-s"}
	set := redact.New(secrets...)
	pieces := append([]string{"pass", " ", "\n", "ab", "line one", "@db"}, secrets...)
	checkAnySplit(t, set, pieces)
}

func TestWriterFindsKeysAndLabelsHoweverTheyAreSplit(t *testing.T) {
	pieces := []string{"SORT_KEY=created_at\n", "created_at ", "x:bookstore@db ", "password: bookstores ", "Building...", " ", "\n"}
	for key := range sampleKeys() {
		pieces = append(pieces, " "+key+" ")
	}
	for _, key := range privateKeys(t) {
		pieces = append(pieces, key, inJSON(key), keyForms["grep"](key), "\n"+key[strings.Index(key, "\n"):])
	}
	checkAnySplit(t, byShape(words...), pieces)
}

func TestWriterHidesALongKeyThatComesALineAtATime(t *testing.T) {
	var got strings.Builder
	w := byShape().Writer(&got)
	begin := title("BEGIN", "PGP PRIVATE KEY BLOCK") + "\n"
	_, _ = w.Write([]byte(begin))
	for range 200 {
		_, _ = w.Write([]byte(word(64) + "\n"))
	}
	if err := w.Flush(); err != nil || got.String() != begin+strings.Repeat(private+"\n", 200) {
		t.Errorf("got %q, %v", &got, err)
	}
}

func TestWriterPassesOnAtOnceWhatCannotBeASecret(t *testing.T) {
	var got strings.Builder
	const text = "commit 3f786850e387550fdab836ed7e6dc881de23001b\nBuilding..."
	_, _ = byShape(words...).Writer(&got).Write([]byte(text))
	if got.String() != text {
		t.Errorf("got %q", &got)
	}
}

func checkAnySplit(t *testing.T, set redact.Set, pieces []string) {
	t.Helper()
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
