package settings

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonedit"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// rewrite lets change alter the file's settings, and returns its text with only those entries altered.
func (f *file) rewrite(text []byte, change func(*Settings) error) ([]byte, error) {
	f.settings.dropEmptyProjects()
	before, err := jsonx.Marshal(f.settings)
	if err != nil {
		return nil, err
	}
	if err := change(&f.settings); err != nil {
		return nil, err
	}
	f.settings.dropEmptyProjects()
	after, err := jsonx.Marshal(f.settings)
	if err != nil {
		return nil, err
	}
	e := editor{paths: f.paths, text: text}
	for _, path := range f.nulls {
		e.delete(path)
	}
	e.apply(nil, gjson.ParseBytes(before), gjson.ParseBytes(after))
	return withLostComments(e.text, text), e.err
}

// An editor changes a file's text. After an error it does nothing.
type editor struct {
	paths map[identity][]string
	text  []byte
	err   error
}

// apply makes the edits that turn one value into another. Both are as we encode them, at path.
func (e *editor) apply(path []string, before, after gjson.Result) {
	if before.Raw == after.Raw || e.err != nil {
		return
	}
	if before.IsObject() || after.IsObject() {
		old, now := before.Map(), after.Map()
		for name := range old {
			if !now[name].Exists() {
				e.apply(append(slices.Clip(path), name), old[name], gjson.Result{})
			}
		}
		for name, value := range after.ForEach {
			e.apply(append(slices.Clip(path), name.Str), old[name.Str], value)
		}
	} else if spelled := e.paths[identityOf(path)]; spelled != nil {
		path = spelled
	}
	if !after.Exists() {
		e.delete(path)
	} else if !after.IsObject() {
		e.text, e.err = jsonedit.Set(e.text, jsontext.Value(after.Raw), path...)
	}
}

func (e *editor) delete(path []string) {
	if e.err != nil {
		return
	}
	text, err := jsonedit.Delete(e.text, path...)
	if !errors.Is(err, jsonedit.ErrNotFound) {
		e.text, e.err = text, err
	}
}

func identityOf(path []string) identity {
	if path[0] == "projects" {
		return identity{project: path[1], name: fold(path[2])}
	}
	return identity{name: fold(strings.Join(path, "."))}
}

var stringOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//[^\r\n]*|(?s:/\*.*?\*/)`)

// withLostComments adds to the end of text the comments that were inside a list or an object that has been replaced.
func withLostComments(text, old []byte) []byte {
	for _, match := range stringOrComment.FindAll(old, -1) {
		if match[0] == '/' && !bytes.Contains(text, match) {
			text = slices.Concat(bytes.TrimRight(text, "\r\n"), []byte("\n"), match, []byte("\n"))
		}
	}
	return text
}
