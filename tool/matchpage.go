package tool

import (
	"bytes"
	"fmt"

	"github.com/astralis-go/astralis/internal/redact"
	"github.com/astralis-go/astralis/internal/search"
)

const maxShownLine = 500

// A matchPage writes matches and their context until it is full.
type matchPage struct {
	skip, limit, before, after int
	secrets                    []string

	text            bytes.Buffer
	shown, cutLines int
	full            bool
	lastStart       int // where the last match, with the lines before it, starts in text
	lastCutLines    int // and cutLines at that point

	name      string
	unseen    int // matches yet to come in this file
	line      int
	lastShown int
	owed      int       // lines still to show after the last match
	recent    []excerpt // lines that a match would show before it
}

func (p *matchPage) begin(t tally) {
	p.name, p.unseen, p.line, p.lastShown, p.owed, p.recent = displayName(t.path), t.matches, 0, -1, 0, nil
}

// take reports whether it wants more of the file.
func (p *matchPage) take(s *scanner, block []byte) bool {
	from := 0
	for start, matchEnd := range s.Lines(block) {
		p.passOver(block[from:start])
		line, size := search.FirstLine(block[start:])
		from = start + size
		if p.match(line, matchEnd); p.full {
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

func (p *matchPage) match(line []byte, matchEnd int) {
	p.line++
	p.unseen--
	recent := p.recent
	p.recent = nil
	if p.skip > 0 {
		p.skip--
		return
	}
	if p.full = p.full || p.shown == p.limit; p.full {
		return
	}
	p.shown++
	p.lastStart, p.lastCutLines, p.owed = p.text.Len(), p.cutLines, p.after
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
	if p.before+p.after > 0 && p.text.Len() > 0 && number != p.lastShown+1 {
		p.text.WriteString("--\n")
	}
	fmt.Fprintf(&p.text, "%s%c%d%c%s\n", p.name, separator, number, separator, e.text)
	p.lastShown = number
	if e.cut {
		p.cutLines++
	}
	if p.text.Len() > maxPageBytes && p.shown > 1 {
		p.text.Truncate(p.lastStart)
		p.shown, p.cutLines, p.full = p.shown-1, p.lastCutLines, true
	}
}

// An excerpt is a line, or the part of a long one that is shown.
type excerpt struct {
	text string
	cut  bool
}

func (p *matchPage) clip(line []byte, focus int) excerpt {
	if len(line) <= maxShownLine {
		return excerpt{text: string(line)}
	}
	from := max(0, min(focus-maxShownLine/2, len(line)-maxShownLine))
	from, to := redact.Widen(p.secrets, line, runeStart(line, from), runeStart(line, from+maxShownLine))
	return excerpt{fmt.Sprintf("%s [only bytes %d-%d of this line's %d]", line[from:to], from+1, to, len(line)), true}
}
