package settings

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// fold spells a name so that allow-commands, allowCommands and allow_commands are one.
func fold(name string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name))
}

// An identity is a setting however a file spells it: its folded name, and its project if it has one.
type identity struct{ project, name string }

// A file is settings.json, once it has been read.
type file struct {
	settings Settings
	// paths has the keys that lead to each setting that is given, as the file spells them.
	paths map[identity][]string
	// nulls has those that lead to a null in the place of an object.
	nulls [][]string

	// plain is the text with spaces for its comments and trailing commas.
	plain    []byte
	mistakes []string
}

// decode reads a file's text.
func decode(text []byte) (*file, error) {
	f := &file{plain: jsonx.Relax(text), paths: map[identity][]string{}}
	if len(bytes.TrimSpace(f.plain)) == 0 {
		return f, nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(f.plain, new(jsontext.Value))); ok {
		f.badSyntax(syntax)
	} else {
		f.group(gjson.ParseBytes(f.plain), scope{keys: f.settings.globalKeys()})
	}
	if f.mistakes != nil {
		return nil, errors.New(strings.Join(f.mistakes, "; "))
	}
	return f, nil
}

func (f *file) badSyntax(err *jsontext.SyntacticError) {
	at := int(err.ByteOffset)
	switch rest := bytes.TrimSpace(f.plain[at:]); {
	case errors.Is(err, jsontext.ErrDuplicateName):
		f.mistake(at, "%q is given twice; keep one", err.JSONPointer.LastToken())
	case len(rest) == 0:
		f.mistake(at, "it ends too soon; a closing }, ] or quote is missing")
	default:
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		f.mistake(at, "it is not JSON from `%.30s` on; text goes in straight double quotes, with \\\\ for a backslash and commas between entries", line)
	}
}

func (f *file) mistake(offset int, format string, args ...any) {
	const most = 5
	if len(f.mistakes) < most {
		line := 1 + bytes.Count(f.plain[:offset], []byte("\n"))
		f.mistakes = append(f.mistakes, fmt.Sprintf("line %d: ", line)+fmt.Sprintf(format, args...))
	}
}

// A scope is an object of the file.
type scope struct {
	// path leads to it, and prefix starts the name of each setting in it.
	path    []string
	prefix  string
	project string
	keys    []Key
}

// isObject reports whether the value at a path is one. Null counts as one that is not there.
func (f *file) isObject(value gjson.Result, path []string) bool {
	if value.Type == gjson.Null {
		f.nulls = append(f.nulls, path)
	} else if !value.IsObject() {
		f.mistake(value.Index, "names and their values, between { and }, belong here")
	}
	return value.IsObject()
}

// group reads an object of settings.
func (f *file) group(object gjson.Result, in scope) {
	if !f.isObject(object, in.path) {
		return
	}
	for written, value := range object.ForEach {
		name := in.prefix + written.Str
		folded := fold(name)
		path := append(slices.Clip(in.path), written.Str)
		at := slices.IndexFunc(in.keys, func(k Key) bool { return fold(k.Name) == folded })
		switch id := (identity{in.project, folded}); {
		case f.paths[id] != nil:
			f.mistake(written.Index, "%s is given twice; keep one", in.keys[at].Name)
		case at >= 0:
			f.paths[id] = path
			f.set(in.keys[at], value)
		case slices.ContainsFunc(in.keys, func(k Key) bool { return strings.HasPrefix(fold(k.Name), folded+".") }):
			f.group(value, scope{path: path, prefix: name + ".", keys: in.keys})
		case folded == "projects" && in.path == nil:
			f.projects(value, path)
		case !isRemark(folded):
			f.mistake(written.Index, "%v", unknownName(name, in.keys))
		}
	}
}

func (f *file) projects(object gjson.Result, path []string) {
	if !f.isObject(object, path) {
		return
	}
	for dir, grants := range object.ForEach {
		f.group(grants, scope{path: append(slices.Clip(path), dir.Str), project: dir.Str, keys: grantKeys(f.settings.grantsAt(dir.Str))})
	}
}

// isRemark reports whether a folded name is one that people use for a comment, or for their editor.
func isRemark(name string) bool {
	return strings.HasPrefix(name, "//") || slices.Contains([]string{"$schema", "$comment", "comment"}, name)
}

// unknownName says what to do about a name that is none of keys.
func unknownName(name string, keys []Key) error {
	switch first, _, _ := strings.Cut(fold(name), "."); first {
	case "project":
		return fmt.Errorf("%q does not say which project; run `astralis settings add project.allow-commands ...` or the like in that project", name)
	case "permissions":
		return fmt.Errorf("%q is another agent's setting; ours are allow-commands, allow-hosts and allow-tools", name)
	case "mcpservers", "providers":
		return fmt.Errorf("%q belongs in astralis.config.json, in the same folder", name)
	}
	return noSuchKey(name, keys)
}

// set gives a key a value. It leaves out the checks of [Key.Set], which are made where a
// value is used, so that the command line can still mend a file that fails one.
func (f *file) set(key Key, value gjson.Result) {
	if value.Type == gjson.Null {
		return
	}
	switch field := key.Field.(type) {
	case *[]string:
		for _, item := range value.Array() { // one text alone is a list of one
			if item.Type != gjson.String {
				f.mistake(value.Index, `%s must be a list of texts in quotes, as in ["one", "two"]`, key.Name)
				return
			}
			*field = append(*field, item.Str)
		}
	case *bool:
		var err error
		if *field, err = parseSwitch(value.String()); err != nil {
			f.mistake(value.Index, "%s must be true or false", key.Name)
		}
	case *string:
		if *field = value.Str; value.Type != gjson.String {
			f.mistake(value.Index, "%s must be one text, in quotes", key.Name)
		}
	case encoding.TextUnmarshaler:
		if value.Raw != `""` && field.UnmarshalText([]byte(strings.TrimSpace(value.Str))) != nil {
			f.mistake(value.Index, "%s is %.30s, but must be one of %s", key.Name, value.Raw, strings.Join(key.Choices, ", "))
		}
	}
}
