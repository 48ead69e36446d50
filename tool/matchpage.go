package tool

import (
	"bytes"
	"fmt"

	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/search"
)

const maxShownLine = 500

// A matchPage writes matches and their context until it is full.
type matchPage struct {
	skip, limit, before, after int
	room                       int
	secrets                    []string

	text            bytes.Buffer
	size            int // of text, once it is made UTF-8
	shown, cutLines int
	full            bool
	lastStart       int // where the last match, with the lines before it, starts in text
	lastCutLines    int // and cutLines at that point

	matchFile
}

// A matchFile is how far a page has got in one file.
type matchFile struct {
	name      string
	notebook  bool
	unseen    int // matches yet to come
	line      int
	lastShown int
	owed      int       // lines still to show after the last match
	recent    []excerpt // lines that a match would show before it
}

// take goes through a block of whole lines, and reports whether it wants more of the file.
func (p *matchPage) take(s *scanner, block []byte) bool {
	from := 0
	for start, matchEnd := range s.Lines(block) {
		p.passOver(block[from:start])
		line, size := search.FirstLine(block[start:])
		from = start + size
		p.match(line, matchEnd)
		if p.full {
			return false
		}
	}
	p.passOver(block[from:])
	return !p.full && (p.owed > 0 || p.unseen > 0)
}

// passOver takes lines that do not match.
func (p *matchPage) passOver(lines []byte) {
	for ; p.owed > 0 && len(lines) > 0; p.owed-- {
		line, size := search.FirstLine(lines)
		p.line++
		p.write(p.line, '-', p.clip(line, 0))
		lines = lines[size:]
	}
	if len(lines) == 0 {
		return
	}
	p.line += bytes.Count(lines[:len(lines)-1], []byte("\n")) + 1
	tail := len(lines)
	for i := 0; i < p.before && tail > 0; i++ {
		tail = bytes.LastIndexByte(lines[:tail-1], '\n') + 1
	}
	for line := range bytes.Lines(lines[tail:]) {
		line, _ = search.FirstLine(line)
		p.recent = append(p.recent, p.clip(line, 0))
	}
	p.recent = p.recent[max(0, len(p.recent)-p.before):]
}

// match takes a line that matches, and shows it with the lines before it if it belongs on this page.
func (p *matchPage) match(line []byte, matchEnd int) {
	p.line++
	p.unseen--
	recent := p.recent
	p.recent = nil
	if p.skip > 0 {
		p.skip--
		return
	}
	if p.full || p.shown == p.limit {
		p.full = true
		return
	}
	p.shown++
	p.lastStart = p.text.Len()
	p.lastCutLines = p.cutLines
	p.owed = p.after
	for i, earlier := range recent {
		p.write(p.line-len(recent)+i, '-', earlier)
	}
	p.write(p.line, ':', p.clip(line, matchEnd))
}

// write adds a line, or takes back the whole match that it belongs to if the
// page would overflow.
func (p *matchPage) write(number int, separator byte, e excerpt) {
	if p.full {
		return
	}
	start := p.text.Len()
	if p.before+p.after > 0 && start > 0 && number != p.lastShown+1 {
		p.text.WriteString("--\n")
	}
	fmt.Fprintf(&p.text, "%s%c%d%c%s\n", p.name, separator, number, separator, e.text)
	p.size += shownSize(string(p.text.Bytes()[start:]))
	p.lastShown = number
	if e.cut {
		p.cutLines++
	}
	if p.size > p.room && p.shown > 1 {
		p.text.Truncate(p.lastStart)
		p.size = shownSize(p.text.String())
		p.shown--
		p.cutLines = p.lastCutLines
		p.full = true
	}
}

// An excerpt is a line, or the part of a long one that is shown.
type excerpt struct {
	text string
	cut  bool
}

// clip returns the part of a line that is around an offset.
func (p *matchPage) clip(line []byte, focus int) excerpt {
	from := max(0, min(focus-maxShownLine/2, len(line)-maxShownLine))
	to := min(from+maxShownLine, len(line))
	if len(line) > maxShownLine {
		from, to = redact.Widen(p.secrets, line, runeStart(line, from), runeStart(line, to))
	}
	e := excerpt{text: string(line[from:to]), cut: len(line) > maxShownLine}
	if p.notebook {
		e.text = hideBase64(e.text, p.secrets)
	}
	if e.cut {
		e.text += fmt.Sprintf(" [only bytes %d-%d of this line's %d]", from+1, to, len(line))
	}
	return e
}
