// Package skills finds and reads SKILL.md files.
package skills

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/astralis-go/astralis/internal/text/textfile"
)

// A File is one skill.
type File struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	// Path starts with the folder that was searched.
	Path string `yaml:"-"`
	Body string `yaml:"-"`
	// Hashes are the SHA-256 of the file as it is, and then with no byte order
	// mark and LF line endings, so that a pin survives a checkout that converts them.
	Hashes [2]string `yaml:"-"`
	// Err says why the file is not usable. Name is then that of its folder.
	Err error `yaml:"-"`
}

// In returns the skills in dir and the folders below it, in order of their paths.
// A link may not lead out of dir. A missing dir has none.
func In(dir string) ([]File, error) {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer root.Close()
	var files []File
	err = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case strings.EqualFold(entry.Name(), "SKILL.md"):
			files = append(files, read(root, path))
		case entry.Type()&fs.ModeSymlink != 0:
			if _, err := os.Stat(filepath.Join(dir, path, "SKILL.md")); err == nil {
				files = append(files, read(root, path+"/SKILL.md"))
			}
		}
		return nil
	})
	return files, err
}

func read(root *os.Root, path string) File {
	f := File{Path: filepath.Join(root.Name(), path)}
	f.Name = filepath.Base(filepath.Dir(f.Path))
	if err := f.parse(root, path); err != nil {
		f.Err = fmt.Errorf("%s: %w", f.Path, err)
	}
	return f
}

func (f *File) parse(root *os.Root, path string) error {
	raw, err := root.ReadFile(path)
	if err != nil {
		return err
	}
	text, err := textfile.Clean(raw)
	if err != nil {
		return err
	}
	for i, data := range [][]byte{raw, text} {
		f.Hashes[i] = fmt.Sprintf("%x", sha256.Sum256(data))
	}
	rest, opened := strings.CutPrefix(strings.TrimSpace(string(text)), "---")
	front, body, closed := strings.Cut(rest, "\n---")
	if !opened || !closed {
		return errors.New("it must start with a name and a description between two --- lines")
	}
	if err := yaml.Unmarshal([]byte(front), f); err != nil {
		return fmt.Errorf("its front matter is not valid: %w", err)
	}
	if f.Description = strings.TrimSpace(f.Description); f.Description == "" {
		return errors.New("its front matter has no description")
	}
	f.Body = strings.TrimSpace(body)
	return nil
}
