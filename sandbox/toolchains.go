package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/realpath"
)

// Paths in the home folder that hold programs, or choose among them. See also toolchainCredentials.
const homeToolchains = `.rustup .cargo/bin .pyenv .rbenv .nodenv .goenv .nvm .volta .asdf .sdkman/candidates .bun/bin .deno/bin
	.local/lib .local/pipx/venvs .local/share/pipx/venvs .local/share/uv/python .local/share/uv/tools .local/share/fnm
	.local/share/mise .local/share/virtualenvs .cache/pypoetry/virtualenvs .cache/node/corepack .cache/ms-playwright
	.tool-versions .python-version .nvmrc .gitignore .gitignore_global .config/git/ignore .config/git/attributes`

// Variables that say where a toolchain or the trusted certificates are.
const locationVariables = `GOROOT RUSTUP_HOME PYENV_ROOT RBENV_ROOT NVM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR
	JAVA_HOME DOTNET_ROOT GEM_HOME VIRTUAL_ENV CONDA_PREFIX DEVELOPER_DIR SDKROOT
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO
	PIP_CERT CARGO_HTTP_CAINFO npm_config_cafile NPM_CONFIG_CAFILE`

// A folder with one of these in it is an installation, whose bin needs the rest.
const installationMarks = `pyvenv.cfg conda-meta pkg/tool lib/node_modules include/node lib/rustlib lib/ruby lib/jrt-fs.jar libexec Cellar`

// toolchains is what a command needs of the user's files to build as the user does.
type toolchains struct {
	paths []string          // to show, read-only, if they are trusted; some are empty
	links map[string]string // from a name in the private home to one of paths
	// packages are the user's folders of downloaded packages, by their names in a home folder.
	packages   map[string]string
	registries registrySettings
}

func (s *Sandbox) findToolchains() toolchains {
	t := toolchains{links: map[string]string{}, registries: s.readRegistrySettings()}
	t.paths = slices.Clone(t.registries.certificates)
	t.packages = map[string]string{
		goModules:         s.goModuleCache(),
		gradleModules:     s.inUserHome(gradleModules),
		mavenPackages:     t.registries.mavenRepository,
		".cargo/registry": s.inUserHome(".cargo/registry"),
		cargoClones:       s.inUserHome(cargoClones),
		".nuget/packages": s.inUserHome(".nuget/packages"),
	}
	for name, path := range t.packages {
		t.paths = append(t.paths, path)
		// Go and Gradle are told where theirs are. A command that can download gets its own.
		if name != goModules && name != gradleModules && !s.config.downloads() && exists(path) {
			t.links[name] = path
		}
	}
	for name := range strings.FieldsSeq(homeToolchains) {
		if path := s.inUserHome(name); exists(path) {
			t.links[name] = path
			t.paths = append(t.paths, path)
		}
	}
	for _, path := range s.config.Shared {
		t.paths = append(t.paths, path)
		name, err := filepath.Rel(s.userHome, path)
		if err == nil && filepath.IsLocal(name) && s.trusted(path) && name != "." && !t.isLinked(name) {
			t.links[name] = path
		}
	}
	for _, name := range strings.Fields(locationVariables) {
		t.paths = append(t.paths, os.Getenv(name))
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if s.trusted(dir) {
			t.paths = append(t.paths, s.neededByPrograms(filepath.Clean(dir))...)
		}
	}
	return t
}

// isLinked reports whether a name in the private home is, holds or lies under one of the links.
func (t toolchains) isLinked(name string) bool {
	for link := range t.links {
		if realpath.Within(name, link) || realpath.Within(link, name) {
			return true
		}
	}
	return false
}

// neededByPrograms returns a folder on PATH, and the installations that its programs and links
// are a part of.
func (s *Sandbox) neededByPrograms(dir string) []string {
	paths := []string{dir, s.installation(realpath.Of(dir))}
	if realpath.Within(realpath.Of(dir), "/usr/bin", "/usr/sbin", "/bin", "/sbin") {
		return paths // thousands of entries, and none leads anywhere hidden
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() != os.ModeSymlink {
			continue
		}
		link := filepath.Join(dir, entry.Name())
		target := realpath.Of(link)
		if info, err := os.Stat(target); err != nil || info.IsDir() || info.Mode()&0o111 == 0 || realpath.Within(target, paths...) {
			continue
		}
		paths = append(paths, link, s.installation(filepath.Dir(target)))
		if next, _ := os.Readlink(link); filepath.IsAbs(next) && next != target {
			paths = append(paths, next) // a link to a link
		}
	}
	return paths
}

// installation returns the folder that the programs in dir are a part of, or "".
// A parent is not assumed to be one: beside ~/.cargo/bin lie credentials.
func (s *Sandbox) installation(dir string) string {
	if before, _, ok := strings.Cut(dir, "/node_modules/"); ok {
		return before + "/node_modules"
	}
	parent := filepath.Dir(dir)
	marked := func(mark string) bool { return exists(filepath.Join(parent, mark)) }
	if parent != filepath.Join(s.userHome, ".local") && slices.ContainsFunc(strings.Fields(installationMarks), marked) {
		return parent
	}
	return ""
}

// inUserHome returns where the user keeps what is by default at name in the home
// folder, or "" if there is no such place.
func (s *Sandbox) inUserHome(name string) string {
	for prefix, variable := range map[string]string{
		".cargo/": "CARGO_HOME", ".gradle/": "GRADLE_USER_HOME",
		".config/": "XDG_CONFIG_HOME", ".cache/": "XDG_CACHE_HOME", ".local/share/": "XDG_DATA_HOME",
	} {
		if rest, ok := strings.CutPrefix(name, prefix); ok && filepath.IsAbs(os.Getenv(variable)) {
			return filepath.Join(os.Getenv(variable), rest)
		}
	}
	if s.userHome == "" {
		return ""
	}
	return filepath.Join(s.userHome, name)
}

// goModuleCache is what `go env GOMODCACHE` prints, without running it.
func (s *Sandbox) goModuleCache() string {
	gopath, _, _ := strings.Cut(goSetting("GOPATH"), string(filepath.ListSeparator))
	return cmp.Or(goSetting("GOMODCACHE"), filepath.Join(cmp.Or(gopath, s.inUserHome("go")), "pkg", "mod"))
}

// goSetting returns a value from the environment, or one saved by `go env -w`.
func goSetting(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	config, _ := os.UserConfigDir()
	for line := range strings.Lines(readText(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env")))) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// readText returns a file's text, or "" if it cannot be read.
func readText(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimPrefix(string(data), "\ufeff")
}

// toolchainCredentials are patterns, from the top of a toolchain's folder, for what
// may hold a token or an address with a password, and that no build needs.
const toolchainCredentials = `.npmrc etc/npmrc versions/*/etc/npmrc versions/node/*/etc/npmrc installs/*/*/etc/npmrc
	node-versions/*/installation/etc/npmrc pip.conf */pip.conf versions/*/pip.conf versions/*/envs/*/pip.conf
	installs/*/*/pip.conf .condarc cache/vcs db/*/FETCH_HEAD index/*/.git/FETCH_HEAD`

// toolchainHooks are such patterns for what would write there after a command, and so make it fail.
const toolchainHooks = `pyenv.d/exec`

// credentialRules hides the credentials and hooks in toolchains' folders. The system's own
// folders are passed over, as their settings are meant for every user.
func (s *Sandbox) credentialRules(toolchains []string) (rules []rule) {
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(toolchains))) {
		onlyPrograms := slices.Contains([]string{"bin", "shims"}, filepath.Base(dir)) // and too many to look into
		if onlyPrograms || !dirs.IsFolder(dir) || !s.trusted(dir) || realpath.Within(realpath.Of(dir), "/usr", "/bin", "/sbin") {
			continue
		}
		for pattern := range strings.FieldsSeq(toolchainCredentials + " " + toolchainHooks) {
			names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well formed
			for _, name := range names {
				path := realpath.Of(filepath.Join(dir, name))
				switch {
				case !s.trusted(path):
				case dirs.IsFolder(path):
					rules = append(rules, rule{path: path, access: hidden})
				default:
					rules = append(rules, rule{path: path, access: covered})
				}
			}
		}
	}
	return rules
}
