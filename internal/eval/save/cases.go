package save

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A line is a case as its file has it.
type line struct {
	Name    string   `json:"name"`
	Folder  string   `json:"folder"`
	Task    string   `json:"task"`
	Check   string   `json:"check"`
	Restore []string `json:"restore"`
	Note    string   `json:"note"`
}

// A casesFile is one that a case is about to be added to.
type casesFile struct {
	path string
	// paths are its own and those of its cases' folders, none of which belongs in a new case.
	paths []string
	// unended says that its last line has no end.
	unended bool
}

// openCases makes sure that the file, which need not exist, can take a case with the given name.
func openCases(path, name string) (*casesFile, error) {
	dir := filepath.Dir(path)
	if !strings.EqualFold(filepath.Ext(path), ".jsonl") {
		return nil, fmt.Errorf("a case is saved as a line of JSON, so name a .jsonl file, and not %s", path)
	}
	if !filepath.IsLocal(name) || filepath.Base(name) != name || name == "." || name != strings.TrimSpace(name) || name == filepath.Base(path) {
		return nil, fmt.Errorf("--name %q can't be the name of a folder: give one such as fix-parser", name)
	}
	if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
		return nil, fmt.Errorf("%s exists, so this task may be saved already: give the case another --name", filepath.Join(dir, name))
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if start := bytes.TrimSpace(text); len(start) > 0 && start[0] != '{' {
		return nil, fmt.Errorf("%s is not UTF-8 with a JSON object for each case, so a line can't be added: name another file", path)
	}
	f := &casesFile{path: path, paths: []string{path}, unended: len(text) > 0 && !bytes.HasSuffix(text, []byte("\n"))}
	for row := range bytes.Lines(text) {
		var earlier struct {
			Folder string `json:"folder"`
		}
		if jsonx.Unmarshal(row, &earlier) == nil && earlier.Folder != "" {
			f.paths = append(f.paths, filepath.Join(dir, earlier.Folder))
		}
	}
	return f, nil
}

func (f *casesFile) add(entry line) error {
	text, err := jsonx.Marshal(entry)
	if err != nil {
		return err
	}
	if f.unended {
		text = append([]byte("\n"), text...)
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(append(text, '\n'))
	return errors.Join(err, file.Close())
}

// nameFor returns the first few words of a task, as the name of a folder.
func nameFor(task string) string {
	const maxWords, maxBytes = 6, 60
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(strings.ToLower(coder.Typed(task)), isGap)
	name := strings.Join(words[:min(len(words), maxWords)], "-")
	return strings.ToValidUTF8(name[:min(len(name), maxBytes)], "")
}
