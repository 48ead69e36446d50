package search_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/text/search"
)

// agree checks that the lines found are those that package regexp matches.
func agree(t interface{ Fatalf(string, ...any) }, expr, text string) {
	re, err := regexp.Compile(expr)
	if err != nil {
		return
	}
	var got, want []int
	for at := 0; at < len(text); {
		line, _, ended := strings.Cut(text[at:], "\n")
		size := len(line) + 1
		if ended {
			line = strings.TrimSuffix(line, "\r")
		}
		if re.MatchString(line) {
			want = append(want, at)
		}
		at += size
	}
	if pattern, err := search.Compile(expr); err == nil { // one that needs a line break matches nothing
		for start := range pattern.Matcher().Lines([]byte(text)) {
			got = append(got, start)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q in %.300q: got lines at %v, want %v", expr, text, got, want)
	}
}

func join(most int, parts ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, most), func(s []string) string { return strings.Join(s, "") })
}

func TestAgreesWithRegexp(t *testing.T) {
	exprs := join(6, "a", "ab", "S", "k", "Z", "é", "ſ", " ", "(?i)", "(?i:sk)", "(ab|Zs)", "(a|)", "[ab]", "[^a]", "[Kk]", `\w`, `\pL`, ".", "\ufffd",
		"*", "+", "?", "{2}", "|", "^", "$", `\b`, `\B`, "(?m)")
	texts := join(60, "a", "ab", "A", "b", "s", "S", "ſ", "k", "\u212a", "Z", "z", "é", "É", "\xff", " ", "\n", "\n", "\r\n", strings.Repeat("-", 37))
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			agree(t, exprs.Draw(t, "expr"), texts.Draw(t, "text"))
		}
	})
}

func TestRunsOfClassesAgreeWithRegexp(t *testing.T) {
	exprs := join(7, "[a-z]", "[a-z]{3}", "[a-z]{15}", `\d`, `\d\d`, `(\w\d)`, `([a-z]+\d)`, `\s`, `\w`, "(?i:[a-z])", "(?i:a)", "1", ".", "+", "?", "{2,}", "|", `\b`, "$")
	texts := join(60, "a", "abc", "abcdefgh", "A", "1", "12", "a1", "\u212a", " ", "\n", "\r\n")
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			agree(t, exprs.Draw(t, "expr"), texts.Draw(t, "text"))
		}
	})
}

func TestMoreStatesThanAreKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := make([]byte, 40_000)
	for i := range text {
		if text[i] = "ab"[random.IntN(2)]; i%500 == 0 {
			text[i] = '\n'
		}
	}
	agree(t, "a[ab]{20}$", string(text))
}

func FuzzAgreesWithRegexp(f *testing.F) {
	f.Add(`(?i)\w+ShortWrite\b`, "x\nio.ErrſhortWrite\r\n")
	f.Add(`errors\.New\(.*(timeout|deadline)`, `errors.New("a deadline")`)
	f.Fuzz(func(t *testing.T, expr, text string) { agree(t, expr, text) })
}

func TestBlocksAreWholeLines(t *testing.T) {
	long := strings.Repeat("x", search.MaxLineBytes)
	many := strings.Repeat("a line\n", 30_000)
	for _, c := range []struct {
		source io.Reader
		want   string
		cut    int
	}{
		{strings.NewReader(many + "end"), many + "end", 0},
		{iotest.DataErrReader(iotest.HalfReader(strings.NewReader(many))), many, 0},
		{strings.NewReader("a\n" + long + "lost\nb\n"), "a\n" + long + "b\n", 1},
		{strings.NewReader(long + long + "lost"), long, 1},
		{strings.NewReader("\ufeff"), "", 0},
		{strings.NewReader("\xfe\xff" + strings.Repeat("\x00a\x00\n", 50_000)), strings.Repeat("a\n", 50_000), 0},
	} {
		var r search.Reader
		var got []byte
		for r.Reset(c.source); ; {
			block, err := r.Next()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			got = append(got, block...)
			if len(block) > 0 && !bytes.HasSuffix(block, []byte("\n")) && len(block) != len(long) && len(got) != len(c.want) {
				t.Fatalf("a block ends within a line, at %d", len(got))
			}
		}
		if string(got) != c.want || r.CutLines != c.cut {
			t.Errorf("got %d bytes and %d cut lines, want %d and %d", len(got), r.CutLines, len(c.want), c.cut)
		}
	}
}
