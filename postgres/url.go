package postgres

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	defaultTerm = 15 * time.Second
	// minTerm leaves time for a renewal that has to be tried again.
	minTerm        = time.Second
	connectTimeout = 10 * time.Second
)

// errURL quotes nothing, since in a URL that is wrong any part may be the password.
var errURL = errors.New("the database's URL must look like postgres://user:password@host:5432/database, " +
	"with any / ? # @ % or space in the password or a parameter percent-encoded, such as %40 for @")

// parseURL returns how to connect, and the term of a lease. No error has the password.
func parseURL(text string) (*pgxpool.Config, time.Duration, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	scheme = strings.ToLower(scheme)
	text = scheme + "://" + rest
	if scheme != "postgres" && scheme != "postgresql" || !hasClearPassword(rest) {
		return nil, 0, errURL
	}
	config, err := pgxpool.ParseConfig(text)
	if err != nil {
		return nil, 0, withoutURL(err)
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	if config.PingTimeout == 0 { // or a connection to a server that has vanished would hold up its next use
		config.PingTimeout = connectTimeout
	}
	params := config.ConnConfig.RuntimeParams
	if params["application_name"] == "" {
		params["application_name"] = "astralis"
	}
	lease, given := params["lease"]
	if !given {
		return config, defaultTerm, nil
	}
	delete(params, "lease") // the server would refuse it
	term, err := time.ParseDuration(lease)
	if err != nil || term < minTerm {
		return nil, 0, fmt.Errorf("the lease in the database's URL must be a time of at least %s, such as lease=30s", minTerm)
	}
	return config, term, nil
}

// hasClearPassword reports whether there is no doubt where the password is, in what
// follows a URL's scheme. Otherwise part of it could be shown as the host or the database.
func hasClearPassword(rest string) bool {
	user, place, hasUser := strings.Cut(rest, "@")
	if !hasUser {
		return true
	}
	_, err := url.PathUnescape(user)
	return err == nil && !strings.ContainsAny(user, "/?# ") && !strings.Contains(place, "@")
}

// withoutURL returns pgx's reason for refusing a URL, which it would otherwise quote.
func withoutURL(err error) error {
	refusal, ok := errors.AsType[*pgconn.ParseConfigError](err)
	if !ok {
		return errURL
	}
	refusal.ConnString = ""
	reason := strings.TrimPrefix(refusal.Error(), "cannot parse ``: ")
	if strings.HasPrefix(reason, "failed to parse") || strings.HasPrefix(reason, "invalid port") {
		return errURL
	}
	return fmt.Errorf("the database's URL can't be used: %s", reason)
}

// addressOf returns a URL that says where the tables are, and holds no secret.
func addressOf(c *pgx.ConnConfig) string {
	port := strconv.Itoa(int(c.Port))
	address := url.URL{Scheme: "postgres", User: url.User(c.User), Path: "/" + c.Database}
	query := url.Values{}
	if strings.HasPrefix(c.Host, "/") { // the folder of a socket
		query.Set("host", c.Host)
		query.Set("port", port)
	} else {
		address.Host = net.JoinHostPort(c.Host, port)
	}
	if schema := c.RuntimeParams["search_path"]; schema != "" {
		query.Set("search_path", schema)
	}
	address.RawQuery = query.Encode()
	return address.String()
}
