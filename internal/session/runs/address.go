package runs

import (
	"errors"
	"net/url"
	"os"
	"strings"
)

// IsDatabase reports whether a folder's name is meant as that of a Postgres database, however mistyped.
func IsDatabase(text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	scheme, rest, _ := strings.Cut(text, ":")
	hasScheme := rest != "" && (scheme == "postgres" || scheme == "postgresql")
	hasPassword := strings.HasPrefix(text, "postgres") && strings.Contains(rest, "@") || strings.Contains(text, "password=")
	return hasScheme || hasPassword
}

// IsDatabaseURL reports whether an argument, which could also be a task, is the URL of one.
func IsDatabaseURL(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

// An Address is the URL of a database, with its passwords set apart.
type Address struct {
	// Shown is the URL without them, which is all that may be printed or passed on.
	Shown string
	// Secrets are the texts that would give one away.
	Secrets []string
}

// errAddress quotes nothing, since the password can't be told from the rest.
var errAddress = errors.New("--runs-dir is not a valid URL of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE; in a password, write / ? # @ and % as %2F %3F %23 %40 and %25")

// ParseAddress takes a URL apart. It refuses one in which a password could pass for something else.
func ParseAddress(text string) (Address, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" || u.Opaque != "" {
		return Address{}, errAddress
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil || strings.Contains(text, "#") || strings.Contains(u.Path, "@") {
		return Address{}, errAddress
	}
	var a Address
	a.hide(os.Getenv("PGPASSWORD"))
	if password, given := u.User.Password(); given {
		a.hide(password, u.User.String()+"@")
		u.User = url.User(u.User.Username())
	}
	for key := range query {
		if strings.Contains(key, "@") {
			return Address{}, errAddress
		}
		if strings.Contains(strings.ToLower(key), "password") {
			a.hide(query.Get(key), key+"="+url.QueryEscape(query.Get(key)))
			query.Del(key)
			u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
		}
	}
	a.Shown = u.String()
	return a, nil
}

// minBarePassword is the length from which a password is hidden wherever it stands. A
// shorter one, such as "postgres", may be a word that a run needs.
const minBarePassword = 12

// hide adds a password to the secrets, with the part of the URL that has it.
func (a *Address) hide(password string, inURL ...string) {
	a.Secrets = append(a.Secrets, inURL...)
	if len(password) >= minBarePassword {
		a.Secrets = append(a.Secrets, password)
	}
}
