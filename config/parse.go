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

	"github.com/go-json-experiment/json/jsontext"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

type parser struct {
	file    string
	text    []byte
	dec     *jsontext.Decoder
	offsets map[string]int64 // of each value, by key
}

// parse decodes one file strictly. Its error is an [*Error] that gives the line.
func parse(file string, text []byte) (*Config, error) {
	p := &parser{file: file, text: text, dec: jsontext.NewDecoder(bytes.NewBuffer(text)), offsets: map[string]int64{}}
	if err := p.check(rootNode(), ""); err != nil {
		return nil, p.explain(err)
	}
	if rest := bytes.TrimSpace(text[p.dec.InputOffset():]); len(rest) > 0 {
		return nil, &Error{File: file, Line: p.line(int64(bytes.LastIndex(text, rest))), Problem: "there is more after the closing brace", Fix: "check that the braces match"}
	}
	c := &Config{}
	if err := jsonx.Unmarshal(text, c); err != nil {
		return nil, p.explain(err)
	}
	_, c.RetriesGiven = p.offsets["retries"]
	for _, id := range slices.Sorted(maps.Keys(c.Providers)) {
		if err := p.checkProvider(id, c.Providers[id]); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.MCPServers)) {
		if err := p.checkMCPServer("mcpServers."+name, c.MCPServers[name]); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (p *parser) fault(key, problem, fix string) error {
	return &Error{File: p.file, Line: p.line(p.offsets[key]), Key: key, Problem: problem, Fix: fix}
}

func (p *parser) line(offset int64) int { return 1 + bytes.Count(p.text[:offset], []byte("\n")) }

// explain turns the decoder's complaint into an [*Error].
func (p *parser) explain(err error) error {
	if _, ok := errors.AsType[*Error](err); ok {
		return err
	}
	if errors.Is(err, io.EOF) {
		return &Error{File: p.file, Line: 1, Problem: "the file is empty", Fix: "write {} in it, or delete it"}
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
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"), strings.HasPrefix(rest, "#"):
		e.Fix = "remove the comment"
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
