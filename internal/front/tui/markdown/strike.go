package markdown

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// struck is text between two pairs of tildes.
type struck struct{ ast.Emphasis }

// strikeParser finds struck text. Goldmark's own takes a single tilde too, as in
// "~5 to ~10", and its package compiles regular expressions whenever the process starts.
type strikeParser struct{}

func (strikeParser) Trigger() []byte { return []byte{'~'} }

func (p strikeParser) Parse(_ ast.Node, block text.Reader, context parser.Context) ast.Node {
	const tildes = 2
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	if before == '~' {
		return nil
	}
	delimiter := parser.ScanDelimiter(line, before, tildes, p)
	if delimiter == nil || delimiter.OriginalLength != tildes {
		return nil
	}
	delimiter.Segment = segment.WithStop(segment.Start + tildes)
	block.Advance(tildes)
	context.PushDelimiter(delimiter)
	return delimiter
}

func (strikeParser) IsDelimiter(b byte) bool { return b == '~' }

func (strikeParser) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (strikeParser) OnMatch(int) ast.Node { return new(struck) }
