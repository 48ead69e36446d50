package config

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

type parser struct {
	file    string
	text    []byte // with no comments or trailing commas
	dec     *jsontext.Decoder
	offsets map[string]int64 // of each value, by key
	// passedOver names the keys that are accepted and have no effect.
	passedOver []*Error
}

func newParser(file string, text []byte) *parser {
	return &parser{file: file, text: jsonx.Relax(text), offsets: map[string]int64{}}
}

// parse decodes the file: strictly, but for its MCP servers. Its error is an [*Error] that gives the line.
func (p *parser) parse() (*Config, error) {
	c := &Config{}
	if p.isEmpty() {
		return c, nil
	}
	if err := p.checkSyntax(); err != nil {
		return nil, err
	}
	servers, err := p.takeMCPServers()
	if err != nil {
		return nil, err
	}
	p.dec = jsontext.NewDecoder(bytes.NewBuffer(p.text))
	if err := p.check(rootNode(), ""); err != nil {
		return nil, p.explain(err)
	}
	if err := p.decode(c); err != nil {
		return nil, err
	}
	_, c.RetriesGiven = p.offsets["retries"]
	for _, id := range slices.Sorted(maps.Keys(c.Providers)) {
		if err := p.checkProvider(id, c.Providers[id]); err != nil {
			return nil, err
		}
	}
	c.MCPServers = servers
	return c, nil
}

// takeMCPServers reads the servers and blanks them out, so that the strict rules apply only to the rest.
func (p *parser) takeMCPServers() (map[string]MCPServer, error) {
	list := gjson.GetBytes(p.text, "mcpServers")
	if !list.IsObject() {
		return nil, nil
	}
	servers, err := p.readMCPServers(serversIn(list, maxNesting))
	jsonx.Blank(p.text[list.Index+1 : list.Index+len(list.Raw)-1])
	return servers, err
}

func (p *parser) isEmpty() bool { return len(bytes.TrimSpace(p.text)) == 0 }

// decode sets the fields of c that the file mentions, apart from MCPServers.
func (p *parser) decode(c *Config) error {
	if p.isEmpty() {
		return nil
	}
	wholeNumbers := json.UnmarshalFunc(func(text []byte, n *int) error {
		*n, _ = wholeNumber(string(text)) // it has been checked
		return nil
	})
	if err := json.Unmarshal(p.text, c, jsonx.Options, json.WithUnmarshalers(wholeNumbers)); err != nil {
		return p.explain(err)
	}
	return nil
}

// encloseMembers puts braces around an excerpt of an object, such as "name": {...}.
func (p *parser) encloseMembers() {
	if bytes.HasPrefix(bytes.TrimSpace(p.text), []byte(`"`)) {
		p.text = jsonx.Relax(slices.Concat([]byte("{"), p.text, []byte("}")))
	}
}

// checkSyntax checks that the text is one JSON value, or none. Other programs let a key be repeated.
func (p *parser) checkSyntax() error {
	if p.isEmpty() {
		return nil
	}
	p.dec = jsontext.NewDecoder(bytes.NewBuffer(p.text), jsontext.AllowDuplicateNames(true))
	if err := p.dec.SkipValue(); err != nil {
		return p.explain(err)
	}
	rest := bytes.TrimSpace(p.text[p.dec.InputOffset():])
	if len(rest) == 0 {
		return nil
	}
	line := p.line(int64(bytes.LastIndex(p.text, rest)))
	return &Error{File: p.file, Line: line, Problem: "there is more after the closing brace", Fix: "check that the braces match"}
}

func (p *parser) fault(key, problem, fix string) error { return p.errorAt(key, problem, fix) }

func (p *parser) errorAt(key, problem, fix string) *Error {
	return &Error{File: p.file, Line: p.line(p.offsets[key]), Key: key, Problem: problem, Fix: fix}
}

func (p *parser) line(offset int64) int { return 1 + bytes.Count(p.text[:offset], []byte("\n")) }

// explain turns the decoder's complaint into an [*Error].
func (p *parser) explain(err error) error {
	if _, ok := errors.AsType[*Error](err); ok {
		return err
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return &Error{File: p.file, Problem: err.Error()}
	}
	e := &Error{File: p.file, Line: p.line(syntax.ByteOffset), Problem: "not valid JSON: " + syntax.Err.Error()}
	switch rest := string(p.text[syntax.ByteOffset:]); {
	case errors.Is(err, jsontext.ErrDuplicateName):
		e.Key = strings.Join(slices.Collect(syntax.JSONPointer.Tokens()), ".")
		e.Problem = "the key is given twice"
		e.Fix = "keep one"
	case errors.Is(err, io.ErrUnexpectedEOF):
		e.Fix = "check that each brace, bracket and quote is closed"
	case strings.HasPrefix(rest, ","):
		e.Fix = "remove the comma"
	case strings.HasPrefix(rest, "#"):
		e.Fix = "start a comment with //"
	case strings.Contains(e.Problem, "expecting ','"):
		e.Fix = "a comma may be missing before this"
	case strings.HasPrefix(rest, "'"), strings.HasPrefix(rest, "“"):
		e.Fix = `use plain double quotes (")`
	}
	return e
}

func (p *parser) checkURL(key, text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return p.fault(key, "not a web address", "write it in full, as in http://127.0.0.1:8080/v1")
	}
	if u.User != nil {
		return p.fault(key, "the address holds a credential", `move it to "headers", as "Authorization": "Basic ${NAME}"`)
	}
	return nil
}

func (p *parser) checkHeaders(key string, headers map[string]string) error {
	notToken := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) }
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if name == "" || strings.ContainsFunc(name, notToken) || strings.ContainsFunc(headers[name], unicode.IsControl) {
			return p.fault(key+".headers."+name, "not a valid header", "use letters, digits and dashes in the name, and one line for the value")
		}
	}
	return nil
}
