package markdown_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/astralis-go/astralis/internal/front/tui/markdown"
	"github.com/astralis-go/astralis/internal/settings/theme"
)

func page(width int) *theme.Page {
	colours, _ := theme.New(theme.Dark, colorprofile.TrueColor)
	return &theme.Page{Theme: colours, Width: width}
}

func TestLayout(t *testing.T) {
	for _, c := range []struct{ name, source, want string }{
		{"blank lines", "\n\na\r\n\r\n\r\nb\n\n", "a\n\nb"},
		{"emphasis", `*a* **b** snake_case_name 2 * 3 \*c\*`, "a b snake_case_name 2 * 3 *c*"},
		{"HTML is text", "a <b>Vec<T></b>", "a <b>Vec<T></b>"},
		{"code keeps its marks", "`a*b*\\_c`", `a*b*\_c`},
		{"a link shows its address", "[docs](https://a.example)", "docs (https://a.example)"},
		{"a heading", "a\n## b\n#c", "a\n\nb\n#c"},
		{"an item hangs", "10. one two three four five six seven\n  - [x] done", "10. one two three four five\n    six seven\n  ☑ done"},
		{"a quote", "> one two three four five six seven", "│ one two three four five six\n│ seven"},
		{"a fence in a fence", "````md\n```\n# a\n```\n````\nb", "```\n# a\n```\n\nb"},
		{"an open fence", "```go\n\tx := 1", "    x := 1"},
		{"long code is one row", "- a\n  ```\n  one two three four five six seven\n  ```", "• a\n\none two three four five six seven"},
		{"struck text", "~~a~~ ~5 to ~10 ~~~", "a ~5 to ~10 ~~~"},
		{"entities", "a &amp; b &#27; `&lt;`", "a & b &#27; &lt;"},
		{"a closed heading", "# a #\n# C#", "a\n\nC#"},
		{"an alert", "> [!NOTE]\n> a", "│ Note\n│ a"},
		{"a table with no outer bars", "a | b\n--|--\n1 | 2", "a  b\n─  ─\n1  2"},
		{"a table", "| a | n |\n|---|--:|\n| x\\|y | 100 |\n| z |", "a      n\n───  ───\nx|y  100\nz"},
		{"a wide table", "|a|b|c|d|\n|-|-|-|-|\n|123456789|123456789|123456789|123456789|", "a: 123456789\nb: 123456789\nc: 123456789\nd: 123456789"},
		{"not a table", "| a", "| a"},
	} {
		if got := ansi.Strip(strings.Join(markdown.Render(page(30), "", c.source), "\n")); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
}

func TestAStringKeepsItsColourAcrossLines(t *testing.T) {
	p := page(80)
	s := markdown.New(p, "")
	s.Write("```python\nx = '''\n")
	if got, want := s.Write("if in a string\n"), p.Code.Fill(p.Literal.Render("if in a string"), p.Width); !slices.Equal(got, []string{want}) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStruckTextIsStruckOrKeepsItsMarks(t *testing.T) {
	p := page(80)
	if got := markdown.Render(p, "", "~~a~~"); !slices.Equal(got, []string{p.Struck.Render("a")}) {
		t.Errorf("got %q", got)
	}
	if got := markdown.Render(&theme.Page{Width: 80}, "", "~~a~~"); !slices.Equal(got, []string{"~~a~~"}) {
		t.Errorf("with no styles, got %q", got)
	}
}

func TestCodeBlocksAreAsTheyWereWritten(t *testing.T) {
	got := markdown.CodeBlocks("```make\r\na:\r\n\tb\r\n```\n1. ```\n   c\n   ```\n> ~~~\n> > d\n> ~~~\n````\n```\nopen")
	if want := []string{"a:\n\tb", "c", "> d", "```\nopen"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHowTextArrivesDoesNotMatter(t *testing.T) {
	pieces := []string{"\n", "\n", "\r\n", " ", "\t", "word", "日本語", "é", "**", "~~", "&amp;", "`", "```", "```go", "|", "|-|-|", "- ", "1. ", "> ", "# ", "---", "[a](b)", "\x1b]0;", "\u009b", strings.Repeat("long", 12)}
	rapid.Check(t, func(t *rapid.T) {
		parts, p := rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "parts"), page(rapid.IntRange(40, 100).Draw(t, "width"))
		s := markdown.New(p, "  ")
		var rows []string
		for _, part := range parts {
			rows = append(rows, s.Write(part)...)
			s.Pending()
		}
		rows = append(rows, s.Close()...)
		got, want := ansi.Strip(strings.Join(rows, "\n")), ansi.Strip(strings.Join(markdown.Render(p, "  ", strings.Join(parts, "")), "\n"))
		if got != want {
			t.Fatalf("in parts:\n%s\nwhole:\n%s", got, want)
		}
		for _, row := range rows {
			if strings.ContainsFunc(strings.ReplaceAll(row, "\x1b[", ""), unicode.IsControl) {
				t.Fatalf("a control character is left in %q", row)
			}
		}
	})
}

func TestALineWithNoEndIsStillPrinted(t *testing.T) {
	s := markdown.New(page(80), "")
	rows := s.Write(strings.Repeat("語", 50_000))
	if held := len(s.Pending()); held > 60 {
		t.Errorf("%d rows are held back", held)
	}
	if n := strings.Count(strings.Join(append(rows, s.Close()...), ""), "語"); n != 50_000 {
		t.Errorf("%d characters came out", n)
	}
}

func BenchmarkStream(b *testing.B) {
	const part = "Some **bold** text, with `code`, that is long enough to be wrapped at the edge of the window.\n\n```go\nfunc f(x int) string { return \"y\" }\n```\n"
	b.SetBytes(int64(len(part)))
	s := markdown.New(page(80), "  ")
	for b.Loop() {
		s.Write(part)
	}
}
