package secrets

import (
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/redact"
)

// secretsOf returns the parts of a variable's value that are secret.
func secretsOf(name, value string) []string {
	value = strings.TrimSpace(value)
	found := embedded(value)
	if !namesSecret(name) || isPlaceholder(value) || isPath(value) {
		return found
	}
	found = append(found, value)
	// People choose passwords that are too short to redact alone. What is shorter still is a switch.
	if parts := words(name); 4 <= len(value) && len(value) < redact.MinLength && value[0] != '$' &&
		oneOf(parts[len(parts)-1], "pass password passwd passphrase pgpassword pwd") {
		found = append(found, name+"="+value, name+" = "+value, name+`="`+value+`"`, name+"='"+value+"'")
	}
	// Tools number a file's lines or show only some, which breaks up a private key.
	if strings.Contains(value, "\n") {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); !strings.HasPrefix(line, "-----") {
				found = append(found, line)
			}
		}
	}
	return found
}

// embedded returns the secrets within URLs and connection strings.
func embedded(value string) (found []string) {
	add := func(secret string) {
		if !isPlaceholder(secret) && !isPath(secret) {
			decoded, _ := url.PathUnescape(secret)
			found = append(found, secret, decoded)
		}
	}
	for _, rest := range strings.Split(value, "://")[1:] {
		// Not url.Parse: people leave "/" and "#" in passwords, and list several hosts.
		rest, _, _ = strings.Cut(rest, " ")
		at := strings.LastIndexByte(rest, '@')
		if end := strings.IndexByte(rest, '?'); 0 <= end && end < at && strings.Contains(rest[:end], "@") {
			at = strings.LastIndexByte(rest[:end], '@')
		}
		if at < 0 {
			continue
		}
		user, password, _ := strings.Cut(rest[:at], ":")
		port, _, hasPath := strings.Cut(password, "/")
		switch {
		case strings.Contains(user, "/") || hasPath && port != "" && strings.Trim(port, "0123456789") == "": // the @ is in the path
		case isPlaceholder(password):
			if len(user) >= 20 {
				add(user) // a token
			}
		case len(password) < redact.MinLength:
			add(rest[:at])
		default:
			add(password)
		}
	}
	for pair := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune("?&; ", r) }) {
		if name, secret, ok := strings.Cut(pair, "="); ok && namesSecret(name) {
			add(strings.Trim(secret, `"'`))
		}
	}
	return found
}

func namesSecret(name string) bool {
	parts := words(name)
	if len(parts) == 0 || strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	switch last := parts[len(parts)-1]; {
	case last == "auth" && oneOf(strings.ToLower(name), "_auth npm_config__auth"):
		return true
	case oneOf(last, "file path dir name type header prefix algorithm length size limit ttl expiry timeout region provider command"):
		return false // a fact about a secret
	case oneOf(last, "url uri endpoint"):
		return slices.Contains(parts, "secret")
	}
	for i, word := range parts {
		if oneOf(word, "monkey hotkey turkey") || word == "key" && i > 0 && parts[i-1] == "public" {
			continue
		}
		if oneOf(word, "pass pwd pat") || word == "tokens" && !slices.Contains(parts, "max") {
			return true
		}
		for ending := range strings.FieldsSeq("key keys token secret secrets password passwords passwd passphrase credential credentials") {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
	}
	return false
}

// words splits snake_case, kebab-case and camelCase into words in lower case.
func words(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range name {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		if last = r; unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	return strings.Fields(spaced.String())
}

func oneOf(word, list string) bool {
	for candidate := range strings.FieldsSeq(list) {
		if word == candidate {
			return true
		}
	}
	return false
}

// placeholderWords are what values that stand in for a secret are made of.
const placeholderWords = `a access add admin anthropic api apikey auth change changeit changeme changethis client default demo dev
	development disabled dummy empty enabled enter example fake false goes guest here id in insert jwt key lm local me minioadmin my mysecret
	mysecretpassword mysql needed no none not null ollama openai pass password paste placeholder please postgres postgresql production put
	redacted redis replace replaceme required root sample secret sk studio test testing the this to todo token true undefined unused value with your`

// isPlaceholder is true for booleans too.
func isPlaceholder(value string) bool {
	switch {
	case strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">"), reference().MatchString(value):
		return true
	case strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("-_.* ", r) }):
		return false
	}
	return !slices.ContainsFunc(words(value), func(word string) bool {
		return strings.Trim(word, "x") != "" && !oneOf(word, placeholderWords)
	})
}

// reference matches a value that only says where the secret is.
var reference = lazyRegexp(`^(\$\{\w+\}|\$[A-Z_]+|\$\(.+ .+\)|\{\{.+\}\})$`)

func isPath(value string) bool {
	if strings.ContainsAny(value, "+=\n") {
		return false
	}
	first, _, nested := strings.Cut(strings.TrimPrefix(value, "/"), "/")
	if strings.HasPrefix(value, "/") { // so does one base64 key in 64, so the rest must fit too
		_, err := os.Lstat(value)
		return err == nil || oneOf(first, "Users Library Volumes app data dev etc home mnt opt private root run secrets srv tmp usr var workspace")
	}
	return nested && oneOf(first, "~ . .. $HOME ${HOME}") || oneOf(path.Ext(value), ".pem .key .crt .p12 .pfx .jks .json")
}
