package skills

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// maxFolders is the most folders that one search looks in.
const maxFolders = 5000

var (
	// neverSearched are folders that programs fill.
	neverSearched = []string{".git", "node_modules", ".venv", "venv", "__pycache__"}
	// resources are a skill's own folders, where a SKILL.md is a sample.
	resources = []string{"assets", "examples", "reference", "references", "scripts", "templates"}
)

// In returns the skills in dir and the folders below it, in order of their paths: each
// SKILL.md, and each Markdown file in dir itself that has a description in its front
// matter. It follows the links that open allows. A missing dir has none.
//
// What can't be used, a folder too, is returned with its Err.
func In(dir string, open Opener) []File { return find(dir, &search{open: open}) }

// MarkdownIn is [In] for a folder where every Markdown file counts, such as one of commands.
func MarkdownIn(dir string, open Opener) []File {
	return find(dir, &search{open: open, everyFile: true})
}

type search struct {
	open      Opener
	everyFile bool
	top       string
	// visited has the real paths of folders, so that links can't lead in a circle.
	visited map[string]bool
	files   []File
}

func find(dir string, s *search) []File {
	if !dirs.Exists(dir) {
		return nil
	}
	s.top = dir
	s.visited = map[string]bool{}
	s.folder(dir, realpath.Of(dir))
	return s.files
}

func (s *search) folder(path, target string) {
	if s.visited[target] || len(s.visited) > maxFolders {
		return
	}
	s.visited[target] = true
	entries, err := s.list(target)
	if err != nil {
		s.files = append(s.files, File{Name: filepath.Base(path), Path: path, Real: target, Err: err})
		return
	}
	isSkill := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), FileName) })
	for _, entry := range entries {
		name := entry.Name()
		if slices.Contains(neverSearched, name) || isSkill && slices.Contains(resources, name) {
			continue
		}
		child, childTarget := filepath.Join(path, name), filepath.Join(target, name)
		isFolder := entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			childTarget = realpath.Of(childTarget)
			// A link to nothing is reported where it may have been a skill.
			isFolder = dirs.IsFolder(childTarget) || !isSkill && !dirs.Exists(childTarget)
		}
		switch {
		case isFolder:
			s.folder(child, childTarget)
		case strings.EqualFold(name, FileName):
			s.file(child, childTarget)
		case strings.EqualFold(filepath.Ext(name), ".md") && (s.everyFile || path == s.top && !isSkill):
			s.file(child, childTarget)
		}
	}
}

func (s *search) list(target string) ([]fs.DirEntry, error) {
	if len(s.visited) > maxFolders {
		return nil, fmt.Errorf("the search ends here, after %d folders; move out those that hold no skill", maxFolders)
	}
	if !dirs.IsFolder(target) {
		return nil, fmt.Errorf("there is no folder at %s", target)
	}
	folder, err := s.open(target)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, withoutPath(err)
}

func (s *search) file(path, target string) {
	f := File{Path: path, Real: target}
	f.Name = filepath.Base(f.Place())
	f.Front, f.Err = f.read(s.open)
	if f.HasFolder() && s.isOnlyForUser(filepath.Dir(target)) {
		f.ForModel = false
	}
	if s.everyFile || f.HasFolder() || f.Front.Text("description") != "" {
		s.files = append(s.files, f)
	}
}

var noImplicitUse = regexp.MustCompile(`(?mi)^\s*allow_implicit_invocation:\s*"?false`)

// isOnlyForUser reports whether a skill's folder has Codex's way to say disable-model-invocation.
func (s *search) isOnlyForUser(folder string) bool {
	path := filepath.Join(folder, "agents", "openai.yaml")
	if !dirs.Exists(path) {
		return false
	}
	text, _ := s.open.Text(realpath.Of(path), maxBytes) // one that can't be read says nothing
	return noImplicitUse.MatchString(text)
}
