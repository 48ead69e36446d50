package instructions

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// A span is the bytes of a text from start up to end.
type span struct{ start, end int }

type spans []span

func (s spans) cover(offset int) bool {
	return slices.ContainsFunc(s, func(one span) bool { return one.start <= offset && offset < one.end })
}

// A layout says which parts of some Markdown are not prose.
type layout struct{ codeBlocks, codeSpans, comments spans }

func layoutOf(markdown string) (l layout) {
	document := goldmark.DefaultParser().Parse(text.NewReader([]byte(markdown)))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			if lines := node.Lines(); lines.Len() > 0 {
				l.codeBlocks = append(l.codeBlocks, span{lines.At(0).Start, lines.At(lines.Len() - 1).Stop})
			}
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				l.codeSpans = append(l.codeSpans, span{node.Segment.Start, node.Segment.Stop})
			}
		case *ast.HTMLBlock:
			if node.HTMLBlockType != ast.HTMLBlockType2 {
				break
			}
			start := node.Lines().At(0).Start
			if length := strings.Index(markdown[start:], "-->"); length >= 0 {
				l.comments = append(l.comments, span{start, start + length + len("-->")})
			}
		}
		return ast.WalkContinue, nil
	})
	return l
}

// withoutComments drops the HTML comments that start a line, outside code.
func withoutComments(markdown string) string {
	if !strings.Contains(markdown, "<!--") {
		return markdown
	}
	var kept strings.Builder
	from := 0
	for _, comment := range layoutOf(markdown).comments {
		kept.WriteString(markdown[from:max(from, comment.start)])
		from = comment.end
	}
	return kept.String() + markdown[from:]
}

var (
	// mention is "@" and a path, in which "\ " is a space. The "@" of an address follows a letter.
	mention = regexp.MustCompile("(?:^|[\\s\\pZ(\\[*_\"'>：])@((?:\\\\ |[^\\s\\pZ`()\\[\\]<>|，。、（）])+)")
	// linkAsText is all that git writes for a link to a Markdown file, where it can't make links.
	linkAsText = regexp.MustCompile(`^[\w./-]+\.md$`)
)

// importsIn returns each word that follows an "@" outside code and comments, once.
func importsIn(markdown string) (words []string) {
	if linkAsText.MatchString(markdown) {
		return []string{markdown}
	}
	if !strings.Contains(markdown, "@") {
		return nil
	}
	l := layoutOf(markdown)
	skipped := slices.Concat(l.codeBlocks, l.codeSpans, l.comments)
	seen := map[string]bool{}
	for _, match := range mention.FindAllStringSubmatchIndex(markdown, -1) {
		word := strings.ReplaceAll(markdown[match[2]:match[3]], `\ `, " ")
		if !seen[word] && !skipped.cover(match[2]) {
			seen[word] = true
			words = append(words, word)
		}
	}
	return words
}
