package redact

import (
	"regexp"
	"strings"
	"sync"
)

var (
	// The second form is for a password with a slash that is not escaped.
	userAndPassword = lazyPattern(`://([^\s/]*|[^\s/:,|]*:\d*[^\d\s/,|]\S*)@`)
	addressQuery    = lazyPattern(`(://[^\s?]*)\?[^\s"',|]*`)
	webAddress      = lazyPattern(`https?://[^\s"',|<]+`)
	// A token has a long word in it, or is a UUID.
	possibleToken = lazyPattern(`/[\w-]*([a-zA-Z0-9]{16}|[[:xdigit:]]{8}(-[[:xdigit:]]{4}){4})[\w-]*`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// WebAddresses returns the http and https addresses in a text.
func WebAddresses(text string) []string { return webAddress().FindAllString(text, -1) }

// Addresses returns a text with no user, password or query in its addresses, and no part
// of a path that looks like a token. An address is not left out, since a package manager would
// then look for private packages in the public registry.
func Addresses(text string) string {
	if !strings.Contains(text, "://") {
		return text // which spares most start-ups the patterns
	}
	text = userAndPassword().ReplaceAllString(text, "://")
	text = addressQuery().ReplaceAllString(text, "$1")
	return webAddress().ReplaceAllStringFunc(text, func(address string) string {
		scheme, rest, _ := strings.Cut(address, "://")
		return scheme + "://" + possibleToken().ReplaceAllStringFunc(rest, hideToken)
	})
}

// hideToken hides a part of a path that has a digit in it.
func hideToken(word string) string {
	if strings.ContainsAny(word, "0123456789") {
		return "/token-left-out"
	}
	return word
}

// Proxy returns the address of a proxy, with no user or password. It need not have a scheme.
func Proxy(address string) string {
	at := strings.LastIndex(address, "@")
	if at < 0 {
		return address
	}
	if scheme, _, ok := strings.Cut(address[:at], "://"); ok {
		return scheme + "://" + address[at+1:]
	}
	return address[at+1:]
}
