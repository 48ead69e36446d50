package eval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/internal/text/suggest"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

const (
	maxFileBytes = 64 << 20
	// maxProblems is how many bad cases one error lists.
	maxProblems = 10
)

// A Case is an input, and what must come of it.
type Case struct {
	Name  string
	Input json.RawMessage
	// Expect holds some of the output's fields. With none, any valid output passes.
	Expect json.RawMessage
	// Requirement, unless it is empty, says in words what a judge must find of the output.
	Requirement string

	// Folder, if not nil, is copied for each run to work in. Check is then a shell
	// command that must succeed there afterwards, once the paths in Restore have
	// been put back as they were.
	Folder  fs.FS
	Check   string
	Restore []string
	// ownFiles are the check's, if Restore has [AllTests].
	ownFiles []string

	// Input may name files, by paths that start at dir, where inputShape has a file.
	// Files then changes whenever one of them does.
	dir, files string
	inputShape *shape
}

// A record is a case as a file has it: the fields of a JSON object, or the cells of a row.
type record struct {
	line   int
	fields []field
}

// A field has either a JSON value or, if that is nil, the text of a cell.
type field struct {
	key   string
	value json.RawMessage
	cell  string
}

// Read sets the plan's Source and Cases from a JSONL or CSV file. It checks each case against
// the subject's schemas, so that a mistake is found before anything is spent. It returns
// the keys that it has no use for.
func (p *Plan) Read(path string) (ignored []string, err error) {
	if p.Source, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	r := &reader{subject: p.Subject, dir: filepath.Dir(p.Source)}
	p.Cases, err = r.readCases(path)
	return r.ignored, err
}

func (r *reader) readCases(path string) ([]Case, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	r.schema, err = schema.Parse(r.subject.Input)
	if err := errors.Join(err, jsonx.Unmarshal(r.subject.Input, &r.input), jsonx.Unmarshal(r.subject.Output, &r.output)); err != nil {
		return nil, err
	}
	var records []record
	if start := bytes.TrimSpace(text); bytes.HasPrefix(start, []byte("{")) || strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".json") {
		records, err = jsonRecords(text)
	} else if len(start) > 0 {
		records, err = csvRecords(text, r.knows)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(records) == 0 {
		return nil, fmt.Errorf("%s has no cases", path)
	}

	var cases []Case
	var problems []error
	seen := map[string]bool{}
	for _, record := range records {
		c, err := r.caseOf(record)
		if err == nil {
			cases = append(cases, c)
		} else if !seen[err.Error()] {
			seen[err.Error()] = true
			problems = append(problems, fmt.Errorf("%s: line %d: %w", path, record.line, err))
		}
		if len(problems) == maxProblems {
			break
		}
	}
	return cases, errors.Join(problems...)
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := textfile.ReadUpTo(f, maxFileBytes)
	if errors.Is(err, textfile.ErrTooLarge) {
		err = fmt.Errorf("%s is over %d MiB: split it", path, maxFileBytes>>20)
	} else if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		err = fmt.Errorf(`%s is not UTF-8 text: save it as JSONL or "CSV UTF-8"`, path)
	}
	return text, err
}

// A reader turns records into cases for one subject.
type reader struct {
	subject       Subject
	dir           string
	schema        *schema.Schema
	input, output *shape
	ignored       []string
}

// A role is what a field is for.
type role string

const (
	isInput   role = "input"
	isExpect  role = "expect"
	isName    role = "name"
	isFolder  role = "folder"
	isCheck   role = "check"
	isRestore role = "restore"
	isJudge   role = "judge"
	isNote    role = "note"
	// isUnknown is for a key that is none of the others.
	isUnknown role = "unknown"
)

// declared returns the role that a key spells out, if any, and the path after it.
func declared(key string) (role, []string) {
	path := strings.Split(key, ".")
	switch word := role(fold(path[0])); {
	case strings.HasPrefix(key, "#"), len(path) == 1 && (word == "notes" || word == "comment"):
		return isNote, nil
	case word == isInput:
		return isInput, path[1:]
	case word == isExpect, word == "expected":
		return isExpect, path[1:]
	case len(path) > 1:
	case word == "id":
		return isName, nil
	case word == isName, word == isFolder, word == isCheck, word == isRestore, word == isJudge, word == isNote:
		return word, nil
	}
	return "", nil
}

// roleOf returns what a key is for, and the path after its role. A bare key can be a
// field of the input or the output, unless the record spells that role out elsewhere.
func (r *reader) roleOf(key string, spelled map[role]bool) (role, []string, error) {
	own, rest := declared(key)
	if own == isInput || own == isExpect {
		return own, rest, nil
	}
	path := strings.Split(key, ".")
	inInput := !spelled[isInput] && r.input.has(path[0])
	inOutput := !spelled[isExpect] && r.output.has(path[0])
	switch {
	case inInput && inOutput:
		return "", nil, fmt.Errorf(`%q is a field of both the input and the output: write "input.%[1]s" or "expect.%[1]s"`, key)
	case inInput:
		return isInput, path, nil
	case inOutput:
		return isExpect, path, nil
	case own != "":
		return own, nil, nil
	}
	if r.mayBeMistyped(path) {
		return "", nil, r.unknownKey(key)
	}
	return isUnknown, nil, nil
}

// mayBeMistyped reports whether the path of an unknown key is close to one that means something.
func (r *reader) mayBeMistyped(path []string) bool {
	words := []string{"input", "expect", "expected", "judge", "folder", "check", "restore"}
	for _, s := range []*shape{r.input, r.output} {
		for name := range s.plain().Properties {
			words = append(words, fold(name))
		}
	}
	first := fold(path[0])
	startsIt := func(word string) bool { return strings.HasPrefix(first, word) }
	nearest := suggest.Nearest(first, words)
	isClose := nearest != "" && len(first) <= len(nearest)+2 // "checked by" is no slip for "check"
	return isClose || slices.ContainsFunc([]string{"input", "expect"}, startsIt)
}

func (r *reader) unknownKey(key string) error {
	keys := slices.Concat([]string{"name"}, r.input.keys(isInput), r.output.keys(isExpect), []string{"judge", "folder", "check", "restore"})
	return fmt.Errorf(`%q is not one of %s; to have it ignored, write "#%[1]s"`, clip.Line(key, 60), strings.Join(keys, ", "))
}

// knows reports whether a key could head a column.
func (r *reader) knows(key string) bool {
	own, _ := declared(key)
	first, _, _ := strings.Cut(key, ".")
	return own != "" && own != isNote || r.input.has(first) || r.output.has(first)
}

// caseOf makes a case of a record, and checks it against the subject's schemas.
func (r *reader) caseOf(record record) (c Case, err error) {
	spelled := map[role]bool{}
	for _, f := range record.fields {
		own, _ := declared(f.key)
		spelled[own] = true
	}
	input, expect := tree{}, tree{}
	words := map[role]string{}
	var unknown []string
	tests := false // whether any key says how the output is to be
	for _, f := range record.fields {
		role, path, err := r.roleOf(f.key, spelled)
		if err != nil {
			return c, err
		}
		tests = tests || role == isExpect || role == isJudge || role == isCheck
		switch role {
		case isUnknown:
			unknown = append(unknown, f.key)
		case isInput:
			err = input.put(r.input, path, f, true)
		case isExpect:
			err = expect.put(r.output, path, f, false)
		case isRestore:
			if jsonx.Unmarshal(f.value, &c.Restore) != nil {
				c.Restore = strings.Fields(f.text())
			}
		case isNote:
		default:
			words[role] = cmp.Or(words[role], f.text())
		}
		if err != nil {
			return c, fmt.Errorf("%s: %w", f.key, err)
		}
	}
	if len(unknown) > 0 && !tests { // it may be what is expected, without which anything would pass
		return c, r.unknownKey(unknown[0])
	}
	for _, key := range unknown {
		if !slices.Contains(r.ignored, key) {
			r.ignored = append(r.ignored, key)
		}
	}
	c.Requirement = words[isJudge]
	c.Name = cmp.Or(words[isName], fmt.Sprint("line ", record.line))
	c.Check = words[isCheck]
	c.Input = input.json()
	c.Expect = expect.json()
	if c.Input == nil {
		c.Input = json.RawMessage("{}")
	}
	if err := r.checkInput(&c); err != nil {
		return c, err
	}
	if err := r.output.admits(c.Expect); err != nil {
		return c, fmt.Errorf("no output could match: %w", err)
	}
	return c, r.addFolder(&c, words[isFolder])
}

// checkInput finds the files that a case's input names, and checks it against the subject's schema.
func (r *reader) checkInput(c *Case) error {
	c.dir = r.dir
	c.inputShape = r.input
	input, err := c.inputWithHashes()
	if err != nil {
		return err
	}
	if violations := r.schema.Check(input); violations != nil {
		return fmt.Errorf("the input does not fit: %s", strings.Join(violations, "; "))
	}
	c.files = digest(string(input))
	return nil
}

// addFolder gives the case its folder, if it has one, and checks all that goes with that.
func (r *reader) addFolder(c *Case, folder string) error {
	switch {
	case folder == "" && r.subject.NeedsFolder:
		return errors.New(`a coding task needs a "folder", a "task" and a "check"; to run a workflow, name it before the cases`)
	case folder == "" && (c.Check != "" || len(c.Restore) > 0):
		return errors.New(`"check" and "restore" need a "folder"`)
	case folder == "":
		return nil
	case c.Check == "":
		return errors.New(`a case with a "folder" needs a "check": a command that succeeds once the task is done`)
	case !filepath.IsAbs(folder):
		folder = filepath.Join(r.dir, folder)
	}
	if !dirs.IsFolder(folder) {
		return fmt.Errorf("%s is not a folder; a relative path starts at the file of cases", folder)
	}
	c.Folder = os.DirFS(folder)
	for i, name := range c.Restore {
		if name == AllTests {
			c.findOwnFiles(folder)
			continue
		}
		c.Restore[i] = filepath.Clean(name)
		if _, err := fs.Stat(c.Folder, c.Restore[i]); err != nil || c.Restore[i] == "." {
			return fmt.Errorf("restore: %q is not a file or folder in %s", name, folder)
		}
	}
	return nil
}

// text returns a field that should be a few words.
func (f field) text() string {
	text := f.cell
	if f.value != nil && jsonx.Unmarshal(f.value, &text) != nil {
		text = string(f.value)
	}
	return strings.TrimSpace(text)
}
