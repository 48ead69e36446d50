package sandbox

import (
	"cmp"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/astralis-go/astralis/internal/text/redact"
)

// This file carries over where the user's package managers download from, and which
// certificates they trust. It names what is kept, so that no password or token is.

// registryVariables hold a registry's address, or say how it is trusted.
const registryVariables = `npm_config_registry NPM_CONFIG_REGISTRY COREPACK_NPM_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER
	PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST UV_DEFAULT_INDEX UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL UV_NATIVE_TLS
	CARGO_REGISTRIES_*_INDEX CARGO_REGISTRY_DEFAULT MVNW_REPOURL`

// A settingsFile is a package manager's, in INI or TOML.
type settingsFile struct {
	name     string // in a home folder
	variable string // which names another file in its place
	// keys are patterns for SECTION/KEY, in which a section is known by its first word.
	keys string
	// ours is added to what is kept.
	ours string
	// offline says that it is needed even where nothing can be downloaded.
	offline bool
}

const pipKeys = `*/index?url */extra?index?url */trusted?host */cert`

var settingsFiles = []settingsFile{
	{
		name:     ".npmrc",
		variable: "NPM_CONFIG_USERCONFIG",
		// The later ones decide what is installed and run, and what the lock file says.
		keys: `/registry /@*:registry /cafile /ca /ca\[] /strict-ssl /nodedir /replace-registry-host /omit-lockfile-registry-resolved
			/ignore-scripts /legacy-peer-deps /save-exact /save-prefix /before /min-release-age`,
		ours: "update-notifier=false\naudit=false\nfund=false\n",
	},
	{name: ".pip/pip.conf", keys: pipKeys},
	{name: ".config/pip/pip.conf", variable: "PIP_CONFIG_FILE", keys: pipKeys},
	// A mirror's address is part of the path of the crates that came from it.
	{
		name: ".cargo/config.toml",
		keys: `source/replace-with source/registry source/local-registry source/directory registries/index registry/default
			http/cainfo http/check-revoke target/linker`,
		offline: true,
	},
}

// certificateKeys are those whose value is the path of a file of certificates.
var certificateKeys = []string{"cafile", "cert", "cainfo"}

// registrySettings are the user's, as a command gets them.
type registrySettings struct {
	files        map[string]string // by their names in the private home
	variables    map[string]string
	certificates []string // the files that they name
	// mavenRepository is the folder of the packages that Maven has downloaded.
	mavenRepository string
}

func (s *Sandbox) readRegistrySettings() registrySettings {
	r := registrySettings{files: map[string]string{}, variables: map[string]string{}}
	for _, file := range settingsFiles {
		if !file.offline && !s.config.downloads() {
			continue
		}
		text := s.readSettings(cmp.Or(os.Getenv(file.variable), s.inUserHome(file.name)))
		kept := keepKeys(text, file.keys, func(key, value string) string {
			if !slices.Contains(certificateKeys, key) {
				return redact.Addresses(value)
			}
			value = strings.Replace(value, "~/", s.userHome+"/", 1)
			r.certificates = append(r.certificates, strings.Trim(value, `"'`))
			return value
		})
		r.files[file.name] = kept + file.ours
	}
	if !s.config.downloads() {
		r.mavenRepository = s.inUserHome(mavenPackages)
		return r
	}
	r.files[".m2/settings.xml"], r.mavenRepository = s.mavenSettings()
	r.certificates = append(r.certificates, javaTrustStore())
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); matchesAny(registryVariables, name) {
			r.variables[name] = redact.Addresses(value)
		}
	}
	r.variables["GOPROXY"] = redact.Addresses(goSetting("GOPROXY"))
	return r
}

// readSettings returns the text of a file of the user's, unless a command could have written it.
func (s *Sandbox) readSettings(path string) string {
	if !s.trusted(path) {
		return ""
	}
	return readText(path)
}

// keepKeys returns the settings of an INI or TOML file that match the patterns, with each
// value passed through edit. Comments are dropped.
func keepKeys(text, patterns string, edit func(key, value string) string) string {
	var kept strings.Builder
	var header, section, lastKept string
	for raw := range strings.Lines(text) {
		line := strings.TrimSpace(comment().ReplaceAllString(raw, ""))
		key, value, isSetting := cutSetting(line)
		switch {
		case line == "":
		case strings.HasPrefix(line, "["):
			header = redact.Addresses(line) + "\n"
			section = line[1:strings.IndexAny(line+"]", ". ]")]
			lastKept = ""
		case isSetting && matchesAny(patterns, strings.ToLower(section+"/"+key)):
			kept.WriteString(header + key + " = " + edit(key, value) + "\n")
			header = ""
			lastKept = key
		case !isSetting && lastKept != "" && strings.ContainsAny(raw[:1], " \t"): // a list goes on
			kept.WriteString("  " + edit(lastKept, line) + "\n")
		default:
			lastKept = ""
		}
	}
	return kept.String()
}

// cutSetting splits a line at its "=", or at the ": " that pip also takes. The "=" in the
// query of an address makes no setting.
func cutSetting(line string) (key, value string, isSetting bool) {
	key, value, isSetting = strings.Cut(line, "=")
	if strings.Contains(key, ": ") {
		key, value, isSetting = strings.Cut(line, ": ")
	}
	return strings.TrimSpace(key), strings.TrimSpace(value), isSetting && !strings.Contains(key, "?")
}

func matchesAny(patterns, name string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if matches, _ := path.Match(pattern, name); matches { // the patterns are well formed
			return true
		}
	}
	return false
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var comment = lazyPattern(`(^|\s)[#;].*`)

// Registries returns the addresses of the package registries and mirrors that the user's own
// settings name, as commands get them. It returns none if the sandbox cannot start.
func (s *Sandbox) Registries() (addresses []string) {
	p, err := s.ready()
	if err != nil {
		return nil
	}
	for _, texts := range []map[string]string{p.registries.files, p.registries.variables} {
		for _, text := range texts {
			addresses = append(addresses, redact.WebAddresses(text)...)
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}
