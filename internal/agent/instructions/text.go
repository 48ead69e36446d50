package instructions

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/skills"
)

const (
	// maxBytes is the most that one file may have, and also all imports together.
	maxBytes = 256 << 10
	// maxHops is how far imports may lead from the file that they start in.
	maxHops = 5
)

// A source is a file of instructions to be read.
type source struct {
	path string
	open skills.Opener
	// isRule says that its front matter is for us, and not for the model.
	isRule bool
	// importer is the file that imports it, if one does, and hops counts the imports that led here.
	importer string
	hops     int
}

// addText adds a file and then what it imports, and reports whether the model now has its text.
func (found *Found) addText(s source) bool {
	target := realpath.Of(s.path)
	if found.given[target] {
		return true
	}
	text, err := found.read(s, target)
	switch {
	case err != nil && s.importer != "":
		found.note(s.path, Faulty, fmt.Sprintf("%s imports it, but %v", s.importer, err))
		return false
	case err != nil:
		found.note(s.path, Faulty, err.Error())
		return false
	case text == "":
		found.note(s.path, PassedOver, "it is empty")
		return false
	}
	found.given[target] = true

	// Users copy one text to each agent's folder. In a project, where a file is matters too.
	if found.given[text] && !realpath.Within(target, found.finder.root) {
		found.note(s.path, PassedOver, "another file has the same text")
		return true
	}
	found.given[text] = true
	found.texts = append(found.texts, fmt.Sprintf("<instructions from=%q>\n%s\n</instructions>", found.finder.forModel(s.path), text))
	if s.importer == "" {
		found.note(s.path, Loaded, "instructions")
	} else {
		found.imported += len(text)
		found.ImportsData = found.ImportsData || !strings.EqualFold(filepath.Ext(target), ".md")
		found.note(s.path, Loaded, "imported by "+s.importer)
	}
	for _, name := range importsIn(text) {
		found.addImport(s, target, name)
	}
	return true
}

// read returns a file's text as the model is to have it.
func (found *Found) read(s source, target string) (string, error) {
	if s.hops > maxHops {
		return "", fmt.Errorf("it is more than %d imports deep", maxHops)
	}
	text, err := s.open.Text(target, maxBytes)
	if err != nil {
		return "", err
	}
	if s.importer != "" && found.imported+len(text) > maxBytes {
		return "", fmt.Errorf("with it the imports would be over %d KiB; take away its @, and the model reads it when it needs to", maxBytes>>10)
	}
	if s.isRule {
		if _, text, err = skills.Split(text); err != nil {
			return "", err
		}
	}
	// Whoever writes these files has been promised that comments are for people alone.
	if s.isRule || strings.HasPrefix(strings.ToUpper(filepath.Base(s.path)), "CLAUDE.") {
		text = withoutComments(text)
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD"), nil
}

// addImport adds the file that a word after "@" names. Most words that name no file are
// people or packages, so only a missing Markdown file is reported.
func (found *Found) addImport(from source, target, word string) {
	f := found.finder
	next := source{open: from.open, importer: f.forUser(from.path), hops: from.hops + 1}
	if realpath.Within(target, f.root) && f.root != f.home {
		next.open = f.openInProject // even if one of the user's own files led here
	}
	name := bareName(word)
	// A link's imports may be meant from where it is, or from where it leads.
	for _, dir := range []string{filepath.Dir(target), filepath.Dir(from.path)} {
		for _, spelling := range []string{word, name, strings.ReplaceAll(name, `\`, "/")} {
			next.path = f.resolve(dir, spelling)
			if info, err := os.Stat(next.path); err == nil && !info.IsDir() {
				found.addText(next)
				return
			}
		}
	}
	if strings.EqualFold(filepath.Ext(name), ".md") {
		found.note(f.resolve(filepath.Dir(target), name), PassedOver, next.importer+" imports it, but there is no such file")
	}
}

// bareName takes from a word the place in the file that it may point to, and the punctuation after it.
func bareName(word string) string {
	name, _, _ := strings.Cut(word, "#")
	return strings.TrimRight(name, `.,;:!?*_'"`)
}

func (f *Finder) resolve(dir, name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(f.home, rest)
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}
