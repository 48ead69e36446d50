package sandbox

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/internal/sys/unattended"
)

// Variables that shape how programs behave, and hold no credentials.
const plainVariables = `PATH LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE TERM TZ USER LOGNAME CI NO_COLOR
	CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH LD_LIBRARY_PATH
	RUSTUP_TOOLCHAIN RUSTFLAGS RUST_BACKTRACE NODE_PATH NODE_ENV
	PYENV_VERSION RBENV_VERSION PYTHONPATH PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE`

const goVariables = `GOFLAGS GOTOOLCHAIN GOEXPERIMENT GOWORK GOOS GOARCH GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB CGO_ENABLED`

// environment returns all the variables that a command gets.
func (s *Sandbox) environment(home string, tools toolchains) []string {
	env := map[string]string{"HOME": home}
	for _, name := range strings.Fields(plainVariables + " " + locationVariables) {
		env[name] = os.Getenv(name)
	}
	for _, name := range strings.Fields(goVariables) {
		env[name] = goSetting(name)
	}
	if runtime.GOOS == "darwin" { // Seatbelt cannot give a command a /tmp of its own
		env["TMPDIR"] = filepath.Join(home, "tmp")
	}
	if s.config.Network {
		// The user's module cache is read-only, but it can serve as a proxy.
		proxies := goSetting("GOPROXY")
		if strings.Contains(proxies, "@") { // it has a password
			proxies = "off"
		}
		downloaded := url.URL{Scheme: "file", Path: filepath.Join(tools.goModules, "cache", "download")}
		env["GOPROXY"] = downloaded.String() + "," + cmp.Or(proxies, "https://proxy.golang.org,direct")
	} else {
		if dirs.IsFolder(tools.goModules) {
			env["GOMODCACHE"] = tools.goModules
		}
		// Fail at once, rather than after minutes of retries.
		env["CARGO_NET_OFFLINE"] = "true"
		env["npm_config_offline"] = "true"
		env["PIP_RETRIES"] = "0"
	}
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	unattended.Apply(env)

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
