package markdown

import (
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"github.com/astralis-go/astralis/internal/settings/theme"
)

const (
	// A lexer can't be paused, so earlier lines are read again for their context.
	// That is dropped at a blank line after softContext, and always at hardContext.
	softContext = 20
	hardContext = 120
	// maxCode is the most that is coloured at once. A flood stays plain, and quick.
	maxCode = 16 << 10
)

// A Highlighter colours consecutive lines of code.
type Highlighter struct {
	page    *theme.Page
	lexer   chroma.Lexer
	context []string
}

// ForLanguage returns a highlighter for the language with the given name or file extension.
func ForLanguage(page *theme.Page, name string) *Highlighter {
	h := &Highlighter{page: page}
	if name != "" && page.Keyword != "" {
		h.lexer = lexers.Get(name)
	}
	return h
}

// Lines returns the next lines, which are clean, in colour.
func (h *Highlighter) Lines(lines []string) []string {
	if h.lexer == nil || len(lines) == 0 {
		return lines
	}
	all := slices.Concat(h.context, lines)
	source := strings.Join(all, "\n") + "\n"
	h.context = nil
	if len(source) > maxCode {
		return lines
	}
	tokens, err := h.lexer.Tokenise(nil, source)
	if err != nil {
		return lines
	}
	var out strings.Builder
	var last chroma.TokenType
	for token := range tokens {
		last = token.Type
		parts := h.style(token.Type).Each(strings.Split(token.Value, "\n"))
		out.WriteString(strings.Join(parts, "\n"))
	}
	coloured := strings.Split(out.String(), "\n")
	if len(coloured) < len(all) {
		return lines
	}
	atRest := all[len(all)-1] == "" && last.InCategory(chroma.Text)
	if len(all) < softContext || len(all) < hardContext && !atRest {
		h.context = all
	}
	return coloured[len(all)-len(lines) : len(all)]
}

func (h *Highlighter) style(t chroma.TokenType) theme.Style {
	switch p := h.page; {
	case t.InCategory(chroma.Comment):
		return p.Muted
	case t == chroma.KeywordType, t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameBuiltin, t == chroma.NameTag:
		return p.Name
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord:
		return p.Keyword
	case t.InSubCategory(chroma.LiteralString):
		return p.Literal
	case t.InSubCategory(chroma.LiteralNumber):
		return p.Number
	case t == chroma.GenericInserted:
		return p.Good
	case t == chroma.GenericDeleted:
		return p.Bad
	}
	return ""
}
