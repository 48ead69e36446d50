package mcp

import (
	"os"
	"strings"

	"github.com/astralis-go/astralis/internal/text/redact"
)

// A program gets these of our variables, and no others. They are what npx, uvx,
// docker and the like need in order to run as they do in the user's shell.
const (
	plainVariables = `PATH HOME USER LOGNAME SHELL TERM TZ TMPDIR LANG LC_ALL LC_CTYPE
		XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_RUNTIME_DIR DISPLAY WAYLAND_DISPLAY XAUTHORITY

		APPDATA LOCALAPPDATA USERPROFILE USERNAME HOMEDRIVE HOMEPATH SYSTEMDRIVE SYSTEMROOT COMSPEC PATHEXT
		PROGRAMFILES PROCESSOR_ARCHITECTURE TEMP TMP

		SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO
		PIP_CERT DENO_CERT npm_config_cafile NPM_CONFIG_CAFILE UV_NATIVE_TLS no_proxy NO_PROXY NODE_USE_ENV_PROXY

		NVM_DIR VOLTA_HOME FNM_DIR PNPM_HOME BUN_INSTALL DENO_DIR ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR PYENV_ROOT PYENV_VERSION
		npm_config_cache NPM_CONFIG_CACHE npm_config_prefix NPM_CONFIG_PREFIX UV_CACHE_DIR UV_TOOL_DIR UV_PYTHON_INSTALL_DIR
		PIPX_HOME PIP_TRUSTED_HOST VIRTUAL_ENV CONDA_PREFIX JAVA_HOME DOTNET_ROOT GOROOT GOPATH GOMODCACHE GOCACHE CARGO_HOME RUSTUP_HOME
		PLAYWRIGHT_BROWSERS_PATH

		DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS_VERIFY CONTAINER_HOST`

	// These may hold a password or a token, which is taken out.
	proxyVariables    = `http_proxy HTTP_PROXY https_proxy HTTPS_PROXY all_proxy ALL_PROXY`
	registryVariables = `npm_config_registry NPM_CONFIG_REGISTRY COREPACK_NPM_REGISTRY PIP_INDEX_URL PIP_EXTRA_INDEX_URL
		UV_DEFAULT_INDEX UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL GOPROXY`
)

// environment returns a program's variables. Its own come last, and so count.
func environment(own map[string]string) []string {
	env := []string{} // with nil, it would get all of ours
	inherit := func(names string, clean func(string) string) {
		for name := range strings.FieldsSeq(names) {
			if value, ok := os.LookupEnv(name); ok {
				env = append(env, name+"="+clean(value))
			}
		}
	}
	inherit(plainVariables, func(value string) string { return value })
	inherit(proxyVariables, redact.Proxy)
	inherit(registryVariables, redact.Addresses)
	for name, value := range own {
		env = append(env, name+"="+value)
	}
	return env
}
