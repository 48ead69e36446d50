package check

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/cmdline"
)

// This file finds a check's own files, by reading its command and the scripts that it runs.

// inAnyFolder begins an entry that is a pattern for one name, wherever that is.
const inAnyFolder = "**/"

const (
	maxScriptBytes = 256 << 10
	maxDepth       = 5
)

const (
	nodeFiles   = "package.json .npmrc .yarnrc* node_modules " + jestFiles
	jestFiles   = "jest.config.* jest.setup.* vitest.config.* vitest.setup.* vite.config.* .mocharc* playwright.config.* karma.conf.*"
	pythonFiles = "sitecustomize.py usercustomize.py .venv venv"
	pytestFiles = "pytest.ini .pytest.ini pytest.toml pyproject.toml setup.cfg tox.ini " + pythonFiles
	eslintFiles = "eslint.config.* .eslintrc* .eslintignore"
	gradleFiles = "*.gradle *.gradle.kts gradle.properties gradle-wrapper.*"
)

// programFiles has, for each program, the names of the files that decide what it checks.
var programFiles = map[string]string{
	"make": "Makefile GNUmakefile *.mk", "just": "justfile .justfile", "task": "Taskfile.y*ml",
	"npm": nodeFiles, "npx": nodeFiles, "pnpm": nodeFiles, "yarn": nodeFiles, "bun": nodeFiles + " bunfig.toml",
	"jest": nodeFiles, "vitest": nodeFiles, "mocha": nodeFiles, "deno": "deno.json*", "tsc": "tsconfig*.json", "eslint": eslintFiles,
	"python": pythonFiles, "pytest": pytestFiles, "tox": pytestFiles, "nox": "noxfile.py " + pytestFiles,
	"mypy": "mypy.ini .mypy.ini pyproject.toml setup.cfg", "ruff": "ruff.toml .ruff.toml pyproject.toml",
	"go": "go.mod go.work", "golangci-lint": ".golangci.*", "cargo": "Cargo.toml build.rs .cargo clippy.toml",
	"mvn": "pom.xml .mvn", "mvnw": "pom.xml .mvn", "gradle": gradleFiles, "gradlew": gradleFiles, "sbt": "*.sbt",
	"cmake": "CMakeLists.txt *.cmake", "ctest": "CMakeLists.txt *.cmake", "meson": "meson.build", "bazel": "BUILD BUILD.bazel .bazelrc",
	"rake": "Rakefile", "rspec": ".rspec", "bundle": "Gemfile", "phpunit": "phpunit.xml*", "composer": "composer.json",
	"dotnet": "*.csproj *.fsproj *.sln *.runsettings Directory.Build.*", "mix": "mix.exs", "swift": "Package.swift", "zig": "build.zig",
	"pre-commit": ".pre-commit-config.yaml",
}

var (
	shells       = strings.Fields("sh bash dash zsh ksh source .")
	interpreters = strings.Fields("python node ruby perl php lua tsx ts-node bats pwsh Rscript")
	// folderFlags are followed by the folder that a program works in, and fileFlags by a file that configures it.
	folderFlags = strings.Fields("cd pushd -C --prefix --cwd --dir --directory")
	fileFlags   = strings.Fields("-c -f --config --file --makefile --require --import")
	// valueFlags are those of an interpreter that take a value, after which its script is still to come.
	valueFlags = strings.Fields("-W -X -r --require --import --loader")
	// version is the end of a name such as python3.12.
	version = regexp.MustCompile(`[0-9][0-9.]*$`)
)

// FilesOf returns the check's own files: the scripts that its command runs, what those run in turn, and
// the files that configure those programs. Each is a path in the workspace, which need not exist, or "**/"
// and a pattern for a name. A script that another runs is left out if the task names it, since it is
// then the thing under test.
func FilesOf(command, workspace, task string) []string {
	f := &finder{workspace: realpath.Of(workspace), task: task, folders: []string{"."}, found: map[string]bool{}, followed: map[string]bool{}}
	f.line(command, 0)
	return slices.Sorted(maps.Keys(f.found))
}

// A finder collects the files of one check. A depth counts the scripts and recipes between it and the command.
type finder struct {
	workspace, task string
	// folders are all those that a relative path may start from.
	folders []string
	found   map[string]bool
	// followed has the lines that have been read.
	followed map[string]bool
}

// line takes in some text for a shell.
func (f *finder) line(text string, depth int) {
	if depth > maxDepth || f.followed[text] {
		return
	}
	f.followed[text] = true
	line := cmdline.Parse(text)
	for i, command := range line.Commands {
		f.command(command.Args, i == 0, depth)
	}
	for _, word := range line.Files {
		f.named(word)
	}
}

// command takes in one command. Any word may name a program, since one such as env or timeout may come first.
func (f *finder) command(args []string, isFirst bool, depth int) {
	for i, word := range args[:max(0, len(args)-1)] {
		if slices.Contains(folderFlags, word) {
			f.enter(args[i+1])
		}
	}
	for i, word := range args {
		program := version.ReplaceAllString(path.Base(word), "")
		rest := args[i+1:]
		for name := range strings.FieldsSeq(programFiles[program]) {
			f.found[inAnyFolder+name] = true
		}
		switch {
		case slices.Contains(shells, program) && (word != "." || i == 0):
			f.interpreted(rest, true, depth)
		case slices.Contains(interpreters, program):
			f.interpreted(rest, false, depth)
		case slices.Contains(fileFlags, word) && len(rest) > 0 && programFiles[version.ReplaceAllString(path.Base(args[0]), "")] != "":
			f.script(rest[0], false, depth)
		case strings.Contains(word, "/") && f.isScript(word, i == 0, isFirst):
			f.script(word, false, depth)
		}
		if program == "make" {
			f.targets(rest)
		}
		for _, recipe := range f.recipes(program, rest) {
			f.line(recipe, depth+1)
		}
		f.named(word)
	}
}

// enter adds the folders that a word may name.
func (f *finder) enter(word string) {
	for _, name := range f.paths(word) {
		if info, err := os.Stat(filepath.Join(f.workspace, name)); err == nil && info.IsDir() && !slices.Contains(f.folders, name) {
			f.folders = append(f.folders, name)
		}
	}
}

// interpreted takes in the arguments of a shell, or of another interpreter.
func (f *finder) interpreted(args []string, isShell bool, depth int) {
	for i, word := range args {
		flag := ""
		if i > 0 {
			flag = args[i-1]
		}
		switch {
		case strings.HasPrefix(word, "-"), isShell && strings.HasSuffix(flag, "o"): // as in -o pipefail
			continue
		case isShell && strings.HasSuffix(flag, "c"):
			f.line(word, depth)
		case !isShell && slices.Contains(valueFlags, flag) && i+1 < len(args):
			f.script(word, false, depth)
			continue
		case flag == "-m": // Python looks for a module in the workspace first
			module := strings.ReplaceAll(word, ".", "/")
			f.script(module+".py", false, depth)
			f.script(module+"/__init__.py", false, depth)
			f.script(module+"/__main__.py", false, depth)
		case flag != "-c" && (isShell || flag != "-e"):
			f.script(word, isShell, depth)
		}
		return
	}
}

// isScript reports whether a word with a slash names a script that is run. A program that
// is missing or binary, and comes after another command, is taken for what that one builds.
func (f *finder) isScript(word string, isProgram, isFirst bool) bool {
	for _, name := range f.paths(word) {
		if text := f.read(name); text != "" {
			info, err := os.Stat(filepath.Join(f.workspace, name))
			return isProgram || err == nil && info.Mode()&0o111 != 0 && strings.HasPrefix(text, "#!")
		}
	}
	return isProgram && (isFirst || !slices.Contains([]string{"", ".out", ".exe", ".test"}, path.Ext(word)))
}

var shellLine = regexp.MustCompile(`^#!.*\b(ba|da|z|k)?sh\b`)

// script takes in a file that is run, and what it runs if it is a shell's.
func (f *finder) script(word string, isShell bool, depth int) {
	for _, name := range f.paths(word) {
		if depth > 0 && !isNamedAsCheck(name) && f.taskNames(name) {
			continue
		}
		f.add(name)
		if text := f.read(name); isShell || shellLine.MatchString(text) || path.Ext(name) == ".sh" {
			f.enter(path.Dir(name))
			f.line(text, depth+1)
		}
	}
}

// pathWord is a word of a task that may be a path. Its classes are too slow to compile at every start.
var pathWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\pL\pN_./-]*[./][\pL\pN_./-]*[\pL\pN_]`)
})

// taskNames reports whether the task names a file. A plain word, such as "build", names none.
func (f *finder) taskNames(name string) bool {
	return slices.ContainsFunc(pathWord().FindAllString(f.task, -1), func(word string) bool { return path.Base(word) == path.Base(name) })
}

// named takes in any other word, which counts if it names a text file, perhaps empty, as a check's are named.
func (f *finder) named(word string) {
	if _, value, isSetting := strings.Cut(word, "="); isSetting {
		word = value
	}
	for _, name := range f.paths(word) {
		if !isNamedAsCheck(name) {
			continue
		}
		if info, err := os.Stat(filepath.Join(f.workspace, name)); err == nil && info.Mode().IsRegular() && (info.Size() == 0 || f.read(name) != "") {
			f.add(name)
		}
	}
}

// add takes in a path and, if it leads through a link, the one that it leads to.
func (f *finder) add(name string) {
	f.found[name] = true
	if target, err := filepath.Rel(f.workspace, realpath.Of(filepath.Join(f.workspace, name))); err == nil && filepath.IsLocal(target) {
		f.found[filepath.ToSlash(target)] = true
	}
}

// computedFolder is a start such as "$(dirname "$0")/" or "$ROOT/".
var computedFolder = regexp.MustCompile(`^"?\$.*[)}\w]"?/`)

// paths returns those in the workspace that a word may name.
func (f *finder) paths(word string) (names []string) {
	for i := range word { // the shortest start, since the rest may have folders
		if word[i] == '/' && computedFolder.FindString(word[:i+1]) == word[:i+1] {
			word = strings.Trim(word[i+1:], `"`)
			break
		}
	}
	if filepath.IsAbs(word) {
		word, _ = filepath.Rel(f.workspace, word) // both are absolute
	}
	if word == "" || strings.ContainsAny(word, "$*\n") {
		return nil
	}
	for _, folder := range f.folders {
		if name := path.Join(folder, word); filepath.IsLocal(name) && name != "." {
			names = append(names, name)
		}
	}
	return names
}

// read returns the start of a text file in the workspace, or nothing if the path is not one.
func (f *finder) read(name string) string {
	full := realpath.Of(filepath.Join(f.workspace, name))
	if info, err := os.Stat(full); err != nil || !info.Mode().IsRegular() || !realpath.Within(full, f.workspace) {
		return ""
	}
	file, err := os.Open(full)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxScriptBytes))
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return ""
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n", "\n")
}
