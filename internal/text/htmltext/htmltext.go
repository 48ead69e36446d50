// Package htmltext turns a web page into plain Markdown, for a model to read. It keeps headings,
// links, lists, tables and code, and escapes nothing.
//
// It works on tokens and builds no tree, so that it takes linear time on any page.
package htmltext

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	maxListIndent = 8
	maxLinkBytes  = 1000
)

// Markdown returns the text of a page that was found at base. If that comes to more than
// about limit bytes, it returns the start, and whole is false.
func Markdown(page string, base *url.URL, limit int) (text string, whole bool) {
	if len(base.EscapedPath()) > maxLinkBytes { // each link would take that long to work out, only to be left out
		base = new(url.URL)
	}
	c := converter{base: base}
	tokens := html.NewTokenizer(strings.NewReader(page))
	for tokens.Next() != html.ErrorToken { // a string can only end
		if c.out.Len() > limit {
			return c.out.String(), false
		}
		c.take(tokens.Token())
	}
	c.endCode()
	return c.out.String(), true
}

type converter struct {
	out  writer
	base *url.URL

	// skipped is the element that is being left out, and skippedDepth how many of its kind are open.
	skipped      atom.Atom
	skippedDepth int
	// code gathers the text of a pre element, while one is open.
	code *strings.Builder
	// lists has the number of the next item of each open list, or 0 for one with no numbers.
	lists []int
	// link is where the open link leads.
	link string
	// inCell is true within a table's row, once a cell has begun.
	inCell bool
}

func (c *converter) take(t html.Token) {
	opens := t.Type == html.StartTagToken || t.Type == html.SelfClosingTagToken
	switch {
	case c.skippedDepth > 0:
		c.skip(t)
	case t.Type == html.SelfClosingTagToken && t.DataAtom == atom.Svg: // only there does the slash close anything
	case opens && isSkipped(t.DataAtom):
		c.skipped = t.DataAtom
		c.skippedDepth = 1
	case c.code != nil:
		c.takeCode(t)
	case t.Type == html.TextToken:
		c.out.text(t.Data)
	case opens:
		c.open(t)
	case t.Type == html.EndTagToken:
		c.close(t.DataAtom)
	}
}

// isSkipped reports whether an element holds nothing that a reader came for.
func isSkipped(element atom.Atom) bool {
	switch element {
	case atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Svg, atom.Iframe, atom.Noembed, atom.Noframes, atom.Select:
		return true
	}
	return false
}

func (c *converter) skip(t html.Token) {
	switch {
	case t.DataAtom != c.skipped:
	case t.Type == html.StartTagToken:
		c.skippedDepth++
	case t.Type == html.EndTagToken:
		c.skippedDepth--
	}
}

func (c *converter) open(t html.Token) {
	c.breakAt(t.DataAtom)
	switch t.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		level := int(t.Data[1] - '0')
		c.out.begin(strings.Repeat("#", level) + " ")
	case atom.Ul:
		c.lists = append(c.lists, 0)
	case atom.Ol:
		start, _ := strconv.Atoi(attribute(t, "start"))
		c.lists = append(c.lists, max(start, 1))
	case atom.Li:
		c.out.begin(c.bullet())
	case atom.Td, atom.Th:
		if c.inCell {
			c.out.text(" | ")
		}
		c.inCell = true
	case atom.Pre:
		c.code = new(strings.Builder)
	case atom.Code:
		c.out.open("`")
	case atom.A:
		c.openLink(attribute(t, "href"))
	case atom.Img:
		if alt := strings.TrimSpace(attribute(t, "alt")); alt != "" {
			c.out.text("(image: " + alt + ")")
		}
	case atom.Base:
		if base, err := c.base.Parse(attribute(t, "href")); err == nil && len(base.String()) <= maxLinkBytes {
			c.base = base
		}
	}
}

func (c *converter) close(element atom.Atom) {
	switch element {
	case atom.Ul, atom.Ol:
		c.lists = c.lists[:max(0, len(c.lists)-1)]
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Li:
		c.out.begin("") // it may have been empty
	case atom.Code:
		c.out.close("`", "`")
	case atom.A:
		c.closeLink()
	}
	c.breakAt(element)
}

// breakAt ends the line or the paragraph, if an element's edge does. A table's row stays on one line.
func (c *converter) breakAt(element atom.Atom) {
	newlines := newlinesAround(element)
	switch {
	case element == atom.Tr, element == atom.Table:
		c.inCell = false
	case c.inCell && newlines > 0:
		c.out.text(" ")
		return
	case len(c.lists) > 0:
		newlines = min(newlines, 1)
	}
	c.out.newlines(newlines)
}

func newlinesAround(element atom.Atom) int {
	switch element {
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Title, atom.Hr,
		atom.Ul, atom.Ol, atom.Dl, atom.Table, atom.Blockquote, atom.Figure:
		return 2
	case atom.Br, atom.Div, atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Caption, atom.Figcaption, atom.Summary, atom.Details,
		atom.Main, atom.Article, atom.Section, atom.Aside, atom.Nav, atom.Header, atom.Footer, atom.Form, atom.Address, atom.Button:
		return 1
	}
	return 0
}

// bullet returns what begins the next item of the innermost list.
func (c *converter) bullet() string {
	last := len(c.lists) - 1
	indent := strings.Repeat("  ", min(max(last, 0), maxListIndent))
	if last < 0 || c.lists[last] == 0 {
		return indent + "- "
	}
	c.lists[last]++
	return fmt.Sprintf("%s%d. ", indent, c.lists[last]-1)
}

// openLink begins a link, unless it leads to no other web page.
func (c *converter) openLink(href string) {
	c.closeLink()
	href = strings.TrimSpace(href)
	if href == "" || href[0] == '#' {
		return
	}
	target, err := c.base.Parse(href)
	if err != nil || target.Scheme != "http" && target.Scheme != "https" {
		return
	}
	if link := target.String(); len(link) <= maxLinkBytes {
		c.link = link
		c.out.open("[")
	}
}

func (c *converter) closeLink() {
	if c.link != "" {
		c.out.close("[", "]("+c.link+")")
		c.link = ""
	}
}

// takeCode takes a token within a pre element, where only text and the ends of lines count.
func (c *converter) takeCode(t html.Token) {
	switch {
	case t.Type == html.TextToken:
		c.code.WriteString(t.Data)
	case t.DataAtom == atom.Br:
		c.code.WriteByte('\n')
	case t.Type != html.EndTagToken:
	case t.DataAtom == atom.Div && !strings.HasSuffix(c.code.String(), "\n"):
		c.code.WriteByte('\n')
	case t.DataAtom == atom.Pre:
		c.endCode()
	}
}

func (c *converter) endCode() {
	if c.code != nil {
		c.out.fenced(strings.Trim(c.code.String(), "\n"))
		c.code = nil
	}
}

func attribute(t html.Token, name string) string {
	for _, a := range t.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
