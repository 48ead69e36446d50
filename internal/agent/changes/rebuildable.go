package changes

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
)

// toolFolders are names that only package managers and build tools use.
var toolFolders = strings.Fields(`node_modules bower_components .pnpm-store .next .nuxt .svelte-kit .angular .docusaurus
	.turbo .parcel-cache __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .gradle .dart_tool .zig-cache
	.stack-work dist-newstyle elm-stuff`)

// outputFolders are names that people also give to folders of their own. Each has
// the files that, lying beside it, show a tool which writes to such a folder.
var outputFolders = map[string]string{
	"build":    "package.json pyproject.toml setup.py build.gradle build.gradle.kts CMakeLists.txt meson.build pubspec.yaml",
	"dist":     "package.json pyproject.toml setup.py .goreleaser.yaml .goreleaser.yml",
	"target":   "Cargo.toml pom.xml build.sbt project.clj",
	"vendor":   "go.mod composer.json",
	"bundle":   "../Gemfile",
	"cache":    "../Gemfile ../.yarnrc.yml ../symfony.lock",
	".cache":   "package.json",
	"coverage": "package.json",
	"_build":   "mix.exs rebar.config dune-project conf.py",
	"deps":     "mix.exs",
	".build":   "Package.swift",
	"Pods":     "Podfile",
	"obj":      "obj/project.assets.json",
	"bin":      "obj/project.assets.json",
}

// packageFolders are the names of the rebuildable folders that no build puts right again.
var packageFolders = strings.Fields("node_modules bower_components .pnpm-store .venv venv env vendor bundle deps Pods")

// cachesAmongPackages are the folders, inside those, that running a program writes to.
var cachesAmongPackages = strings.Fields("__pycache__ .cache .vite .vite-temp .tmp")

func holdsPackages(folder Path) bool { return slices.Contains(packageFolders, folder.base()) }

// isToolFolder reports whether a folder that git does not track is known to hold
// only packages, build output or a cache.
func isToolFolder(dir string) bool {
	name := filepath.Base(dir)
	isVirtualenv := (name == ".venv" || name == "venv") && holdsAny(dir, "pyvenv.cfg")
	return (slices.Contains(toolFolders, name) || isVirtualenv || holdsAny(dir, "CACHEDIR.TAG")) && !isClone(dir)
}

// isOutputFolder reports whether a tool writes to a folder where people may keep
// files too. It counts only for one that an ignore rule names.
func isOutputFolder(dir string) bool {
	manifests := outputFolders[filepath.Base(dir)]
	return (holdsAny(dir, "pyvenv.cfg CMakeCache.txt") || holdsAny(filepath.Dir(dir), manifests)) && !isClone(dir)
}

func isClone(dir string) bool { return holdsAny(dir, ".git") }

// dataIn returns the paths in a rebuildable folder that may hold a person's work.
func dataIn(dir string) []Path {
	paths := clonesIn(dir)
	if isToolFolder(dir) {
		return paths
	}
	entries, _ := os.ReadDir(dir) // the scan finds that it can't be listed
	entries = slices.DeleteFunc(entries, os.DirEntry.IsDir)
	for _, entry := range entries[:min(len(entries), fewFiles)] {
		if info, err := entry.Info(); err == nil && info.Size() <= smallSize {
			paths = append(paths, Path(entry.Name()))
		}
	}
	return paths
}

// The search for clones goes level by level, and lists no more folders once it has
// seen maxCloneSearch entries.
const (
	maxCloneDepth  = 3
	maxCloneSearch = 5000
)

// clonesIn returns the git clones near the top of a folder.
func clonesIn(dir string) (clones []Path) {
	queue := []Path{""}
	for seen := 0; len(queue) > 0 && seen < maxCloneSearch; queue = queue[1:] {
		entries, _ := os.ReadDir(filepath.Join(dir, string(queue[0]))) // nor can a command list it
		seen += len(entries)
		for _, entry := range entries {
			path := queue[0].join(entry.Name())
			switch {
			case !entry.IsDir():
			case isClone(filepath.Join(dir, string(path))):
				clones = append(clones, path)
			case len(path.names()) < maxCloneDepth:
				queue = append(queue, path)
			}
		}
	}
	return clones
}

// holdsAny reports whether a folder has one of the names, which spaces separate.
func holdsAny(dir, names string) bool {
	return slices.ContainsFunc(strings.Fields(names), func(name string) bool { return dirs.Exists(filepath.Join(dir, name)) })
}

// compiledMagic is how universal Mach-O files start, and static libraries, whose
// first member is a table of symbols. Other archives, such as a .deb, have none.
var compiledMagic = []string{"\xca\xfe\xba\xbe", "!<arch>\n/ ", "!<arch>\n#1/", "!<arch>\n__."}

// isCompiled reports whether a file is a program or library that a compiler made.
func (t *tree) isCompiled(path Path) bool {
	file, err := t.open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	header := make([]byte, 18)
	if _, err := io.ReadFull(file, header); err != nil {
		return false
	}
	startsWith := func(magic string) bool { return strings.HasPrefix(string(header), magic) }
	const coreDump = 4 // as the type of an ELF file, in either byte order, or of a Mach-O file
	switch {
	case startsWith("\x7fELF"):
		return header[16] != coreDump && header[17] != coreDump
	case startsWith("\xcf\xfa\xed\xfe"):
		return header[12] != coreDump
	}
	return slices.ContainsFunc(compiledMagic, startsWith)
}
