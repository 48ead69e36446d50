package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/astralis-go/astralis/internal/settings/theme"
)

// inlineParser knows no block but the paragraph, and no HTML, which stays text.
var inlineParser = parser.NewParser(
	parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 1),
		util.Prioritized(parser.NewLinkParser(), 2),
		util.Prioritized(parser.NewAutoLinkParser(), 3),
		util.Prioritized(parser.NewEmphasisParser(), 4),
		util.Prioritized(strikeParser{}, 5),
	),
)

// entities are the common ones. Any other is left as it is, since it could stand for a control character.
var entities = strings.NewReplacer(
	"&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&#39;", "'", "&nbsp;", " ",
	"&ndash;", "–", "&mdash;", "—", "&hellip;", "…", "&rarr;", "→", "&times;", "×", "&copy;", "©",
)

// inline renders the emphasis, code and links of one clean line.
func inline(p *theme.Page, line string) string {
	if line = strings.TrimSpace(line); !strings.ContainsAny(line, "*_`[<\\~&") {
		return line
	}
	source := []byte(line)
	return span(p, source, inlineParser.Parse(text.NewReader(source)))
}

// span renders a node, with all that it holds.
func span(p *theme.Page, source []byte, node ast.Node) string {
	var children strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		children.WriteString(span(p, source, child))
	}
	inner := children.String()
	switch n := node.(type) {
	case *ast.Text:
		if n.IsRaw() {
			return string(n.Value(source))
		}
		return entities.Replace(string(util.UnescapePunctuations(n.Value(source))))
	case *ast.CodeSpan:
		if p.Accent == "" {
			return "`" + inner + "`"
		}
		return p.Accent.Render(inner)
	case *struck:
		if p.Struck == "" {
			return "~~" + inner + "~~"
		}
		return p.Struck.Render(inner)
	case *ast.Emphasis:
		if n.Level == 1 {
			return p.Italic.Render(inner)
		}
		return p.Bold.Render(inner)
	case *ast.AutoLink:
		return p.Underline.Render(string(n.Label(source)))
	case *ast.Link:
		return link(p, inner, string(n.Destination))
	case *ast.Image:
		return link(p, inner, string(n.Destination))
	}
	return inner
}

// link always shows the address, so that a label can't disguise it.
func link(p *theme.Page, label, address string) string {
	if label == address || label == "" {
		return p.Underline.Render(address)
	}
	return p.Underline.Render(label) + p.Muted.Render(" ("+address+")")
}
