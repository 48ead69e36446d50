// Package unattended holds the variables that keep a program from waiting for a
// person. A command has no terminal and no input, so a plain prompt ends by itself.
// These are for programs that would open a window or borrow a terminal.
//
// CI is not among them, since it changes what builds, installs and releases do.
package unattended

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

var settings = map[string]string{
	// An editor leaves its file as it is, and a pager passes its text on.
	"EDITOR": "true",
	"VISUAL": "true",
	"PAGER":  "cat",

	// A password, a passphrase or an unknown host key is a failure.
	"GIT_TERMINAL_PROMPT": "0",
	"GCM_INTERACTIVE":     "never",
	"SSH_ASKPASS_REQUIRE": "never",
	"PIP_NO_INPUT":        "1",

	// An installer takes its default answer.
	"npm_config_yes":                  "true",
	"COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
	"DEBIAN_FRONTEND":                 "noninteractive",
}

// removed are variables that would outrank those above, or that name the user's terminal.
const removed = "GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER MANPAGER SSH_ASKPASS SUDO_ASKPASS GPG_TTY"

// Apply changes an environment so that nothing waits.
func Apply(env map[string]string) {
	for name := range strings.FieldsSeq(removed) {
		delete(env, name)
	}
	maps.Copy(env, settings)

	// Given this way, an editor outranks git's files, yet a command can name its own with git -c.
	SetGitConfig(env, "core.editor", "true")
	SetGitConfig(env, "sequence.editor", "true")
}

// SetGitConfig adds the variables that give git a setting.
func SetGitConfig(env map[string]string, key, value string) {
	count, _ := strconv.Atoi(env["GIT_CONFIG_COUNT"])
	env["GIT_CONFIG_KEY_"+strconv.Itoa(count)] = key
	env["GIT_CONFIG_VALUE_"+strconv.Itoa(count)] = value
	env["GIT_CONFIG_COUNT"] = strconv.Itoa(count + 1)
}

// Environ returns a list of variables, such as [os.Environ] gives, as [Apply] changes it.
func Environ(variables []string) (list []string) {
	env := map[string]string{}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	Apply(env)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}
