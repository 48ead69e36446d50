package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/unattended"
	"github.com/astralis-go/astralis/internal/text/redact"
)

// Variables that shape how programs behave, and hold no credentials.
const plainVariables = `PATH LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE TERM TZ USER LOGNAME CI NO_COLOR
	CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH LD_LIBRARY_PATH
	RUSTUP_TOOLCHAIN RUSTFLAGS RUST_BACKTRACE NODE_PATH NODE_ENV
	PYENV_VERSION RBENV_VERSION PYTHONPATH PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE
	GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL`

const goVariables = `GOFLAGS GOTOOLCHAIN GOEXPERIMENT GOWORK GOOS GOARCH GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB GOINSECURE CGO_ENABLED`

// quietVariables switch off checks for updates, and telemetry, each of which would want a host of its own.
const quietVariables = `DO_NOT_TRACK=1 NO_UPDATE_NOTIFIER=1 PIP_DISABLE_PIP_VERSION_CHECK=1 YARN_ENABLE_TELEMETRY=0
	SCARF_ANALYTICS=false CHECKPOINT_DISABLE=1 NG_CLI_ANALYTICS=false NEXT_TELEMETRY_DISABLED=1 NUXT_TELEMETRY_DISABLED=1
	ASTRO_TELEMETRY_DISABLED=1 ASTRO_DISABLE_UPDATE_CHECK=true GATSBY_TELEMETRY_DISABLED=1 STORYBOOK_DISABLE_TELEMETRY=1
	TURBO_TELEMETRY_DISABLED=1 TURBO_NO_UPDATE_NOTIFIER=1 EXPO_NO_TELEMETRY=1 WRANGLER_SEND_METRICS=false
	DENO_NO_UPDATE_CHECK=1 DOTNET_CLI_TELEMETRY_OPTOUT=1`

// proxyVariables name the user's own proxy, and what is reached without it.
const proxyVariables = `http_proxy HTTP_PROXY https_proxy HTTPS_PROXY all_proxy ALL_PROXY no_proxy NO_PROXY`

// offlineVariables have package managers fail at once, rather than after minutes of retries.
const offlineVariables = `CARGO_NET_OFFLINE=true npm_config_offline=true PIP_RETRIES=0`

// forItsNetwork completes a command's variables, going by whether it has a way out.
func (s *Sandbox) forItsNetwork(env []string) []string {
	namesProxy := func(variable string) bool { return strings.HasPrefix(strings.ToLower(variable), "https_proxy=") }
	if s.config.Network || s.config.Proxied && slices.ContainsFunc(env, namesProxy) {
		return withJavaOptions(env)
	}
	return append(strings.Fields(offlineVariables), env...) // of two with one name, the later counts
}

// environment returns all the variables that a command gets.
func (s *Sandbox) environment(home string, tools toolchains) []string {
	env := map[string]string{"HOME": home}
	for _, name := range strings.Fields(plainVariables + " " + locationVariables) {
		env[name] = os.Getenv(name)
	}
	for _, name := range strings.Fields(goVariables) {
		env[name] = redact.Addresses(goSetting(name))
	}
	if runtime.GOOS == "darwin" { // Seatbelt cannot give a command a /tmp of its own
		env["TMPDIR"] = filepath.Join(home, "tmp")
	}
	maps.Copy(env, tools.registries.variables)
	for variable := range strings.FieldsSeq(quietVariables) {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	if s.config.Network {
		for name := range strings.FieldsSeq(proxyVariables) {
			env[name] = redact.Proxy(os.Getenv(name))
		}
	}
	if path := tools.packages[gradleModules]; dirs.IsFolder(path) {
		env["GRADLE_RO_DEP_CACHE"] = filepath.Dir(path)
	}
	if path := tools.packages[goModules]; dirs.IsFolder(path) && !s.config.downloads() {
		env["GOMODCACHE"] = path
	}
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	unattended.Apply(env)
	if s.config.Origin != "" { // or git would read every file, since the index has the inodes of the originals
		unattended.SetGitConfig(env, "core.checkStat", "minimal")
	}

	for _, name := range s.config.EnvAllow {
		if value, ok := os.LookupEnv(name); ok {
			env[name] = value
		}
	}
	maps.Copy(env, s.config.Env)

	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}
