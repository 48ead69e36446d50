package secrets

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/astralis-go/astralis/internal/text/redact"
	"github.com/astralis-go/astralis/internal/text/search"
	"github.com/astralis-go/astralis/internal/text/textfile"
)

// maxBinaryKey is more than a key with its certificates takes, and less than a
// slide deck named .key does.
const maxBinaryKey = 16 << 10

// inFile returns the secrets of a file that [tool.IsSecret] picks. One whose
// format is not known here is taken for a key, so that none is passed over.
func inFile(name string, data []byte) []redact.Secret {
	clean, _ := textfile.Clean(data)
	text := strings.ReplaceAll(string(clean), "\r", "\n")
	found := slices.Concat(inAssignments(text), named("private key", privateKeyLines(text)...), inURLs(text))
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		// Cat prints a secret from UTF-16 with zeros, which a model reads straight past.
		for _, secret := range found {
			found = append(found, named(secret.Name, strings.Join(strings.Split(secret.Value, ""), "\x00"))...)
		}
	}
	name = strings.ToLower(path.Base(name))
	switch extension := path.Ext(name); {
	case extension == ".netrc":
		return append(found, inNetrc(text)...)
	case extension == ".pgpass":
		return append(found, inPgpass(text)...)
	case strings.HasPrefix(name, ".env"), oneOf(name, "credentials config known_hosts authorized_keys"),
		oneOf(extension, ".env .envrc .npmrc .pypirc .git-credentials"):
		return found // its other values are settings
	case strings.HasPrefix(text, "#!"), oneOf(extension, ".c .cc .cpp .go .h .java .js .md .py .rb .rs .sh .ts"):
		return found // its long words are names, which other code has too
	case !search.IsBinary(text):
		return append(found, inKey(text)...)
	case len(data) <= maxBinaryKey:
		return append(found, named("key", string(data))...)
	}
	return found
}

// inGitConfig returns the credentials of the remotes, which `git remote -v` prints.
func inGitConfig(_ string, data []byte) []redact.Secret {
	found := inURLs(string(data))
	for line := range strings.Lines(string(data)) {
		if strings.Contains(strings.ToLower(line), "authorization:") { // as CI checkouts leave it
			words := strings.Fields(line)
			found = append(found, named("Authorization", strings.Trim(words[len(words)-1], `"`))...)
		}
	}
	return found
}

// inURLs returns the passwords and tokens in the addresses of a text.
func inURLs(text string) (found []redact.Secret) {
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(word, "://") {
			found = append(found, embedded("password", strings.Trim(word, `"'`))...)
		}
	}
	return found
}

var (
	netrcWord   = lazyRegexp(`"(\\.|[^"\\\n])*"|\S+`)
	netrcProse  = lazyRegexp(`(?m)^[ \t]*#.*`)
	pgpassLine  = lazyRegexp(`(?m)^(?:(?:\\.|[^:\\\n])*:){3}((?:\\.|[^:\\\n])*:)((?:\\.|[^:\n])+)`)
	escaped     = lazyRegexp(`\\(.)`)
	publicBlock = lazyRegexp(`(?s)-----BEGIN [A-Z0-9 ]*(CERTIFICATE|PUBLIC|PARAMETERS|CRL|PKCS7).*?-----END[A-Z0-9 ]*-----`)
	remark      = lazyRegexp(`(?m)^[ \t]*(#|(?i:subject|issuer)\b|[A-Z][\w -]*:).*`) // as tools write beside a certificate
	encoded     = lazyRegexp(`[\w+/-]*[[:alnum:]]{12}[\w+/-]*=*`)
)

func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// inNetrc returns the passwords of a .netrc, and the logins that are tokens.
func inNetrc(text string) (found []redact.Secret) {
	// An entry that is commented out still counts, but a remark about a password does not.
	text = netrcProse().ReplaceAllStringFunc(text, func(comment string) string {
		entry := strings.TrimLeft(comment, "# \t")
		if words := strings.Fields(entry); len(words) == 2 || slices.Contains(words, "machine") || slices.Contains(words, "login") {
			return entry
		}
		return ""
	})
	words := netrcWord().FindAllString(text, -1)
	for i := 1; i < len(words); i++ {
		keyword := strings.ToLower(words[i-1])
		value := words[i]
		if len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"' {
			value = value[1 : len(value)-1]
		}
		if oneOf(keyword, "password passwd account") || keyword == "login" && len(value) >= 20 && isRandom(value) {
			found = append(found, password(keyword, value)...)
		}
	}
	return found
}

// inPgpass returns the passwords of a .pgpass, each with its user as the label.
func inPgpass(text string) (found []redact.Secret) {
	for _, match := range pgpassLine().FindAllStringSubmatch(text, -1) {
		found = append(found, password(strings.TrimSuffix(match[1], ":"), strings.TrimSpace(match[2]))...)
	}
	return found
}

// password returns a password that follows a label, both with and without its backslash escapes.
func password(label, value string) []redact.Secret {
	if isPlaceholder(value) {
		return nil
	}
	return []redact.Secret{
		{Value: value, Name: "password", Label: label},
		{Value: escaped().ReplaceAllString(value, "$1"), Name: "password", Label: label},
	}
}

// inKey returns what is random in a key file of any format, and all of one that
// has a single line and no certificate.
func inKey(text string) (found []redact.Secret) {
	text = strings.TrimSpace(text)
	if publicBlock().MatchString(text) {
		text = remark().ReplaceAllString(publicBlock().ReplaceAllString(text, ""), "")
	} else if !strings.Contains(text, "\n") {
		found = secretsOf("key", text)
	}
	for _, word := range encoded().FindAllString(strings.NewReplacer(`\n`, " ", `\r`, " ", "-----", " ").Replace(text), -1) {
		if isRandom(word) && !isPath(word) {
			found = append(found, named("key", word)...)
		}
	}
	return found
}

// isRandom tells a key in hex or base64 from a long name.
func isRandom(word string) bool {
	return encoded().FindString(word) == word && (len(word) >= 40 || len(word) >= 16 && strings.ContainsFunc(word, unicode.IsDigit))
}

// privateKeyLines returns the body of each private key in PEM's form, a line at a time.
func privateKeyLines(text string) (lines []string) {
	inside := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.Contains(line, "-----") {
			inside = strings.Contains(line, "-----BEGIN") && strings.Contains(line, "PRIVATE KEY") && !strings.Contains(line, "-----END")
		} else if inside && !strings.ContainsAny(line, " :") {
			lines = append(lines, line)
		}
	}
	return lines
}

// registry matches what an .npmrc puts before the name of one registry's setting.
var registry = lazyRegexp(`^[#; \t]*//[^\s=]*:`)

var unescaper = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\'`, `'`, `\$`, `$`, `\\`, `\`)

// inAssignments returns the secrets among the variables of a .env file. A loader wants
// each one's meaning, and stops at a bad line. Redaction wants all that could be printed,
// so this reads every line, those commented out and those inside quotes too.
func inAssignments(text string) (found []redact.Secret) {
	for text != "" {
		start := text[len(registry().FindString(text)):]
		var line string
		line, text, _ = strings.Cut(start, "\n")
		at := strings.IndexAny(line, "=:")
		if at < 0 {
			continue
		}
		left := strings.Fields(strings.TrimLeft(line[:at], "#; \t"))
		if len(left) == 0 || len(left) > 1 && !oneOf(left[0], "export set declare readonly") {
			continue
		}
		for _, value := range spellings(start[at+1:]) {
			found = append(found, secretsOf(left[len(left)-1], value)...)
		}
	}
	return found
}

// spellings returns each way in which the value at the start of text could be printed.
func spellings(text string) []string {
	line, _, _ := strings.Cut(text, "\n")
	if strings.IndexAny(strings.TrimSpace(line), "\"'`") != 0 {
		if comment := strings.Index(strings.ReplaceAll(line, "\t", " "), " #"); comment >= 0 {
			line = line[:comment]
		}
		return []string{line}
	}
	inside := quoted(strings.TrimLeft(text, " \t"))
	values := []string{inside, unescaper.Replace(inside)}
	if first, _, ok := strings.Cut(inside, "\n"); ok {
		values = append(values, first) // the quote may never have been closed
	}
	return values
}

// quoted returns what lies between the quote that begins text and its partner
// or, if it has none, the end of the line.
func quoted(text string) string {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return text[1:i]
		}
		if text[i] == '\\' && text[0] == '"' {
			i++
		}
	}
	line, _, _ := strings.Cut(text[1:], "\n")
	return line
}
