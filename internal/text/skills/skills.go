// Package skills finds and reads skills and commands: Markdown files of instructions,
// with a name and a description in their front matter.
package skills

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// FileName is that of a skill's file, in any letter case.
const FileName = "SKILL.md"

// maxBytes is the most that a skill's file may have.
const maxBytes = 16 << 20

// A File is one skill or command.
type File struct {
	// Name is the one in the front matter, or else that of its [File.Place].
	Name string
	// Description is the one in the front matter, or else the body's first paragraph.
	Description string
	Body        string
	// Hint shows what may follow the command, and Arguments names each word of that.
	Hint      string
	Arguments []string
	// ForModel says that a model may choose it, and ForUser that the user may.
	ForModel, ForUser bool
	// Front has all the fields.
	Front FrontMatter

	// Path starts with the folder that was searched. Real has no links in it.
	Path, Real string
	// Err says why the file is not usable, and reads on from its path.
	Err error

	raw, clean []byte
}

// HasFolder reports whether the file is a SKILL.md, whose folder holds the rest of the skill.
func (f File) HasFolder() bool { return strings.EqualFold(filepath.Base(f.Path), FileName) }

// Place returns the path of its folder or, if it has none, its own without ".md".
func (f File) Place() string {
	if f.HasFolder() {
		return filepath.Dir(f.Path)
	}
	return strings.TrimSuffix(f.Path, filepath.Ext(f.Path))
}

// Hashes returns the SHA-256 of the file as it is, and then with no byte order
// mark and LF line endings, so that a pin survives a checkout that converts them.
func (f File) Hashes() []string {
	return []string{fmt.Sprintf("%x", sha256.Sum256(f.raw)), fmt.Sprintf("%x", sha256.Sum256(f.clean))}
}

// read fills in the file's content, and returns its front matter.
func (f *File) read(open Opener) (FrontMatter, error) {
	var err error
	if f.raw, f.clean, err = open.read(f.Real, maxBytes); err != nil {
		return nil, err
	}
	front, body, err := Split(string(f.clean))
	if err != nil {
		return nil, err
	}
	f.Name = cmp.Or(front.Text("name"), f.Name)
	f.Description = cmp.Or(strings.TrimSpace(front.prose("description")+" "+front.prose("when-to-use")), firstParagraph(body))
	f.Body = body
	f.Hint = front.Text("argument-hint")
	f.Arguments = front.List("arguments")
	f.ForModel = !front.is("disable-model-invocation", false)
	f.ForUser = front.is("user-invocable", true)
	if f.Description == "" {
		return nil, errors.New("it has neither a description nor any text")
	}
	return front, nil
}

// firstParagraph returns the first one that is not a heading, or else the first heading.
func firstParagraph(body string) string {
	var heading string
	var paragraph []string
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		switch isText := line != "" && line[0] != '#'; {
		case isText:
			paragraph = append(paragraph, line)
		case paragraph != nil:
			return strings.Join(paragraph, " ")
		default:
			heading = cmp.Or(heading, strings.TrimLeft(line, "# "))
		}
	}
	return cmp.Or(strings.Join(paragraph, " "), heading)
}
