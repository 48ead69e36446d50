package launcher

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A stamp lists the inputs of a build, with a hash of them. Checking it takes a
// small fraction of the time that go takes to find nothing to do.
type stamp struct {
	Files []string `json:"files"`
	// Packages are folders that may gain Go files, and Embeds patterns that may match more.
	Packages []string `json:"packages"`
	Embeds   []embed  `json:"embedded"`
	Hash     string   `json:"hash"`
}

type embed struct {
	Dir     string `json:"dir"`
	Pattern string `json:"pattern"`
}

// names lists all that the pattern matches, and all that is in the folders among that.
func (e embed) names() (names []string) {
	dir := os.DirFS(e.Dir)
	matches, _ := fs.Glob(dir, strings.TrimPrefix(e.Pattern, "all:")) // go has accepted it
	for _, match := range matches {
		_ = fs.WalkDir(dir, match, func(name string, _ fs.DirEntry, _ error) error {
			names = append(names, name)
			return nil
		})
	}
	return names
}

// unchanged reports whether there is a stamp whose inputs are as they were.
func unchanged(stampFile string) bool {
	var s stamp
	text, err := os.ReadFile(stampFile)
	return err == nil && jsonx.Unmarshal(text, &s) == nil && s.Hash == s.hash()
}

// save keeps the stamp, unless an input was edited while the build was reading it.
func (s *stamp) save(stampFile string, began time.Time) {
	s.Hash = s.hash()
	inputs := slices.Clone(s.Files)
	for _, dir := range s.Packages {
		inputs = append(inputs, goFiles(dir)...) // one may have come since they were listed
	}
	edited := slices.ContainsFunc(inputs, func(file string) bool {
		info, err := os.Stat(file)
		return err == nil && info.ModTime().After(began)
	})
	if text, err := jsonx.Marshal(s); err == nil && !edited {
		_ = os.WriteFile(stampFile, text, 0o600) // without it, the next run is only slower
	}
}

// hash covers the inputs, the go command and its variables, and this program.
func (s *stamp) hash() string {
	var all bytes.Buffer
	for _, file := range s.Files {
		text, err := os.ReadFile(file)
		fmt.Fprintln(&all, file, sha256.Sum256(text), err)
	}
	for _, dir := range s.Packages {
		fmt.Fprintln(&all, goFiles(dir))
	}
	for _, e := range s.Embeds {
		fmt.Fprintln(&all, e.names())
	}
	goBinary, _ := exec.LookPath("go")
	self, _ := os.Executable() // it holds the library of a file that has no module
	for _, program := range []string{goBinary, self} {
		if info, err := os.Stat(program); err == nil {
			fmt.Fprintln(&all, program, info.Size(), info.ModTime().UnixNano())
		}
	}
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		if strings.HasPrefix(variable, "GO") || strings.HasPrefix(variable, "CGO_") {
			fmt.Fprintln(&all, variable)
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(all.Bytes()))
}

// settingsFiles returns the files, there or not, that tell go how to build what is in dir.
func settingsFiles(dir string) []string {
	config, _ := os.UserConfigDir() // without it, go has no such file either
	files := append(moduleFiles(dir), cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env")))
	if work := os.Getenv("GOWORK"); filepath.IsAbs(work) {
		files = append(files, work)
	}
	// Any module of a workspace can raise the version of what the others import.
	for _, file := range files {
		if filepath.Base(file) != "go.work" && file != os.Getenv("GOWORK") {
			continue
		}
		text, _ := os.ReadFile(file) // one that is missing has no modules
		if work, err := modfile.ParseWork(file, text, nil); err == nil {
			for _, use := range work.Use {
				if !filepath.IsAbs(use.Path) {
					use.Path = filepath.Join(filepath.Dir(file), use.Path)
				}
				files = append(files, filepath.Join(use.Path, "go.mod"))
			}
		}
	}
	return files
}

// stamp lists the target's inputs, or returns nil.
func (t target) stamp(ctx context.Context) *stamp {
	packages, err := t.list(ctx)
	if err != nil {
		return nil
	}
	s := &stamp{Files: slices.Concat(settingsFiles(t.sourceDir), goFiles(t.source))}
	for _, p := range packages {
		if !p.mutable() {
			continue
		}
		s.Packages = append(s.Packages, p.Dir)
		for _, name := range slices.Concat(p.GoFiles, p.IgnoredGoFiles, p.CgoFiles, p.CFiles, p.CXXFiles, p.HFiles, p.SFiles, p.SysoFiles, p.EmbedFiles) {
			s.Files = append(s.Files, filepath.Join(p.Dir, name))
		}
		for _, pattern := range p.EmbedPatterns {
			s.Embeds = append(s.Embeds, embed{p.Dir, pattern})
		}
		if p.Module != nil && p.Module.GoMod != "" {
			s.Files = append(s.Files, p.Module.GoMod)
		}
	}
	s.Files = slices.Compact(slices.Sorted(slices.Values(s.Files)))
	return s
}
