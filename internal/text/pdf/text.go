package pdf

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"unicode"
)

// ligatures spells out the letters that a font joins, so that a word can be searched for and copied.
var ligatures = strings.NewReplacer("ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl")

// Text returns the text of each page, in the order in which it is drawn. A page that
// is only a picture has none, and a letter that its font does not name is U+FFFD.
func Text(ctx context.Context, data []byte) ([]string, error) {
	d := parse(data)
	var texts []string
	for _, page := range d.pages() {
		var content []byte
		for _, stream := range d.listOf(page["Contents"]) {
			content = append(content, d.unpack(get[dict](d, stream))...)
			content = append(content, '\n')
		}
		p := pen{document: d, state: state{page: identity(), stretch: 1}}
		p.draw(content, get[dict](d, page["Resources"]), 0)
		texts = append(texts, ligatures.Replace(strings.TrimSpace(p.text.String())))
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if d.isSpent() {
			break
		}
	}
	switch {
	case d.isSpent():
		return nil, errors.New("the PDF unpacks to too much")
	case d.isEncrypted():
		return nil, errors.New("the PDF is encrypted")
	case len(texts) == 0:
		return nil, errors.New("the PDF has no page that can be found")
	}
	return texts, nil
}

// isEncrypted looks for the dictionary that has the hashes of the owner's and the user's passwords.
func (d *document) isEncrypted() bool {
	for _, value := range d.objects {
		if object, ok := value.(dict); ok && object["Filter"] == name("Standard") && object["O"] != nil {
			return true
		}
	}
	return false
}

// A matrix maps a point (x, y) to (ax+cy+e, bx+dy+f).
type matrix struct{ a, b, c, d, e, f float64 }

func identity() matrix { return shift(0, 0) }

func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

// then returns the matrix that applies m and then n.
func (m matrix) then(n matrix) matrix {
	return matrix{
		m.a*n.a + m.b*n.c, m.a*n.b + m.b*n.d,
		m.c*n.a + m.d*n.c, m.c*n.b + m.d*n.d,
		m.e*n.a + m.f*n.c + n.e, m.e*n.b + m.f*n.d + n.f,
	}
}

// A state is what a page can save and restore.
type state struct {
	page matrix
	face *font

	size, leading, letterGap, wordGap, stretch float64
}

// A pen follows a page's operators, and writes down the text that they draw.
type pen struct {
	*document
	state
	saved []state

	// lineStart and at are places in the text's own space. end is where, on the page, the last string ended.
	lineStart, at, end matrix
	text               strings.Builder
}

func (p *pen) draw(content []byte, resources dict, depth int) {
	s := scanner{rest: content, memory: maxOperandMemory}
	var operands []any
	for value, ok := s.next(); ok && p.room > 0; value, ok = s.next() {
		operator, isOperator := value.(keyword)
		switch {
		case !isOperator:
			operands = append(operands[max(0, len(operands)-5):], value)
			continue
		case operator == "ID": // the bytes of an image follow
			_, s.rest, _ = bytes.Cut(s.rest, []byte("EI"))
		case operator == "Do" && len(operands) > 0 && depth < maxDepth:
			p.drawForm(p.resource(resources, "XObject", operands[0]), resources, depth)
		case operator == "Tf" && len(operands) > 1:
			p.face = p.font(p.resource(resources, "Font", operands[0]))
			p.size = get[float64](p.document, operands[1])
		default:
			p.apply(operator, operands)
		}
		operands = operands[:0]
		s.memory = maxOperandMemory
	}
}

func (p *pen) resource(resources dict, kind name, key any) any {
	return get[dict](p.document, resources[kind])[get[name](p.document, key)]
}

// drawForm draws a part of the page that is stored by itself, unless that is an image.
func (p *pen) drawForm(value any, resources dict, depth int) {
	form := get[dict](p.document, value)
	if form["Subtype"] != name("Form") {
		return
	}
	if own := get[dict](p.document, form["Resources"]); own != nil {
		resources = own
	}
	before := p.state
	if placing := get[[]any](p.document, form["Matrix"]); placing != nil {
		p.apply("cm", placing)
	}
	p.draw(p.unpack(form), resources, depth+1)
	p.state = before
}

// apply follows an operator that needs no resource. Most draw no text, and are ignored.
func (p *pen) apply(operator keyword, operands []any) {
	var n [6]float64
	for i := range min(len(operands), len(n)) {
		n[i], _ = operands[i].(float64)
	}
	switch operator {
	case "q":
		p.saved = append(p.saved[max(0, len(p.saved)-maxDepth):], p.state)
	case "Q":
		if last := len(p.saved) - 1; last >= 0 {
			p.state = p.saved[last]
			p.saved = p.saved[:last]
		}
	case "cm":
		p.page = matrix{n[0], n[1], n[2], n[3], n[4], n[5]}.then(p.page)
	case "BT":
		p.startLine(identity())
	case "Tm":
		p.startLine(matrix{n[0], n[1], n[2], n[3], n[4], n[5]})
	case "TD":
		p.leading = -n[1]
		fallthrough
	case "Td":
		p.startLine(shift(n[0], n[1]).then(p.lineStart))
	case "T*", "'", `"`:
		p.startLine(shift(0, -p.leading).then(p.lineStart))
		fallthrough
	case "Tj", "TJ":
		if len(operands) > 0 {
			p.show(p.listOf(operands[len(operands)-1]))
		}
	case "TL":
		p.leading = n[0]
	case "Tc":
		p.letterGap = n[0]
	case "Tw":
		p.wordGap = n[0]
	case "Tz":
		p.stretch = n[0] / 100
	}
}

func (p *pen) startLine(at matrix) {
	p.lineStart = at
	p.at = at
}

func (p *pen) advance(distance float64) { p.at = shift(distance*p.stretch, 0).then(p.at) }

// show draws strings, with a move to the left for each number among them.
func (p *pen) show(items []any) {
	for _, item := range items {
		codes, isString := item.(string)
		if !isString || p.face == nil {
			p.advance(-get[float64](p.document, item) / 1000 * p.size)
			continue
		}
		p.text.WriteString(p.separator())
		for n := p.face.codeBytes; len(codes) >= n && p.room > 0; codes = codes[n:] {
			code := codeOf(codes[:n])
			letter := p.face.letter(code)
			p.text.WriteString(strings.Map(printable, letter))
			p.room -= len(letter)
			p.advance(cmp.Or(p.face.widths[code], p.face.usualWidth)/1000*p.size + p.letterGap)
			if code == ' ' && n == 1 {
				p.advance(p.wordGap)
			}
		}
		p.end = p.at.then(p.page)
	}
}

func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// separator returns what stands for the move from the end of the last string: a new
// line, two spaces between columns, one between words, or nothing.
func (p *pen) separator() string {
	m := p.at.then(p.page)
	dx := m.e - p.end.e
	dy := m.f - p.end.f
	// Both are in units of the font's size, whichever way the text runs.
	unit := (m.a*m.a + m.b*m.b) * math.Abs(p.size)
	along := (dx*m.a + dy*m.b) / unit
	across := (dy*m.a - dx*m.b) / unit
	switch {
	case math.Abs(across) > 0.6:
		return "\n"
	case math.Abs(along) > 1.5:
		return "  "
	case along > 0.15 && !strings.HasSuffix(p.text.String(), " "):
		return " "
	}
	return ""
}
