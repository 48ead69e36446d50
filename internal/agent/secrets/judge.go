package secrets

import (
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/text/redact"
)

// named returns values as the secrets of a variable, less those that are too short to be any.
func named(name string, values ...string) (secrets []redact.Secret) {
	for _, value := range values {
		if len(value) >= redact.MinLength {
			secrets = append(secrets, redact.Secret{Value: value, Name: name, Label: labelOf(name)})
		}
	}
	return secrets
}

// labelOf returns what a variable's value follows where it is set. A password is
// passed on under other names that end the same way.
func labelOf(name string) string {
	if strings.HasSuffix(strings.ToLower(name), "password") {
		return "password"
	}
	return name
}

// secretsOf returns the parts of a variable's value that are secret.
func secretsOf(name, value string) []redact.Secret {
	value = strings.TrimSpace(value)
	found := append(embedded(name, value), named(name, redact.Keys(value)...)...)
	if !namesSecret(name) || isPlaceholder(value) || isPath(value) {
		return found
	}
	found = append(found, named(name, value)...)
	if isShortPassword(name, value) {
		found = append(found, redact.Secret{Value: value, Name: name, Label: labelOf(name)})
	}
	// Tools number a file's lines or show only some, which breaks up a private key.
	if strings.Contains(value, "\n") {
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if !strings.HasPrefix(line, "-----") {
				found = append(found, named(name, line)...)
			}
		}
	}
	return found
}

// isShortPassword reports whether a variable holds a password that is too short to redact
// except after its label. A value that is shorter still is taken for a switch, such as "no".
func isShortPassword(name, value string) bool {
	if len(value) < 4 || len(value) >= redact.MinLength || value[0] == '$' {
		return false
	}
	parts := words(name)
	return oneOf(parts[len(parts)-1], "pass password passwd passphrase pgpassword pwd")
}

// embedded returns the secrets within URLs and connection strings, under the name of what holds them.
func embedded(name, value string) (found []redact.Secret) {
	add := func(label, text string) {
		if isPlaceholder(text) || isPath(text) {
			return
		}
		decoded, _ := url.PathUnescape(text)
		for _, secret := range named(label, text, decoded) {
			secret.Name = name
			found = append(found, secret)
		}
	}
	for _, address := range strings.Split(value, "://")[1:] {
		user, password := credentialsIn(address)
		switch {
		case isPlaceholder(password):
			if len(user) >= 20 {
				add(name, user) // a token
			}
		case len(password) < redact.MinLength:
			found = append(found, redact.Secret{Value: password, Name: name})
		default:
			add("password", password)
		}
	}
	for pair := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune("?&; ", r) }) {
		if label, secret, ok := strings.Cut(pair, "="); ok && namesSecret(label) {
			add(label, strings.Trim(secret, `"'`))
		}
	}
	return found
}

// credentialsIn returns the user and the password, if any, in what follows the "://" of a URL.
// It does without url.Parse, since people leave "/" and "#" in passwords, and list several hosts.
func credentialsIn(address string) (user, password string) {
	address, _, _ = strings.Cut(address, " ")
	if beforeQuery, _, _ := strings.Cut(address, "?"); strings.Contains(beforeQuery, "@") {
		address = beforeQuery
	}
	at := strings.LastIndexByte(address, '@')
	if at < 0 {
		return "", ""
	}
	user, password, _ = strings.Cut(address[:at], ":")
	port, _, hasPath := strings.Cut(password, "/")
	if strings.Contains(user, "/") || hasPath && port != "" && strings.Trim(port, "0123456789") == "" {
		return "", "" // the @ is in the path
	}
	return user, password
}

var secretEndings = strings.Fields("key keys token secret secrets password passwords passwd passphrase credential credentials")

// namesSecret reports whether a variable's name says that its value is a secret.
func namesSecret(name string) bool {
	parts := words(name)
	if len(parts) == 0 || strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	switch last := parts[len(parts)-1]; {
	case last == "auth" && oneOf(strings.ToLower(name), "_auth npm_config__auth"):
		return true
	case oneOf(last, "file path dir name type header prefix algorithm length size limit ttl expiry timeout region provider command issuer audience host domain"):
		return false // a fact about a secret
	case oneOf(last, "url uri endpoint"):
		return slices.Contains(parts, "secret")
	}
	for i, word := range parts {
		if oneOf(word, "monkey hotkey turkey") || word == "key" && i > 0 && parts[i-1] == "public" {
			continue
		}
		endsIn := func(ending string) bool { return strings.HasSuffix(word, ending) }
		if oneOf(word, "pass pwd pat") || word == "tokens" && !slices.Contains(parts, "max") || slices.ContainsFunc(secretEndings, endsIn) {
			return true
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
		if unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
		last = r
	}
	return strings.Fields(spaced.String())
}

// oneOf reports whether a word is in a list, which spaces separate.
func oneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// placeholderWords are what values that stand in for a secret are made of.
const placeholderWords = `a access add admin anthropic api apikey auth change changeit changeme changethis client default demo dev
	development disabled dummy empty enabled enter example fake false goes guest here id in insert jwt key lm local me minioadmin my mysecret
	mysecretpassword mysql needed no none not null ollama openai pass password paste placeholder please postgres postgresql production put
	redacted redis replace replaceme required root sample secret sk studio test testing the this to todo token true undefined unused value with your`

// isPlaceholder reports whether a value is empty, a boolean, or stands in for a secret, as
// "your-key-here" does.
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

// isPath reports whether a value names a file, which may hold a secret but is not one.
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
