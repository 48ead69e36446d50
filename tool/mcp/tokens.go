package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// ErrNeedsLogin is in the error of a request that a server refuses until the user has been through [Login].
var ErrNeedsLogin = errors.New("the MCP server needs a login")

// A challenge is a server's demand for a token, or for one with more scopes.
type challenge struct {
	metadataURL string // of its protected resource metadata, if it says
	scope       string
	moreScope   bool // it took the token, but wants more
	incidental  bool // it came with a request that we can do without
}

func challengeOf(resp *http.Response) (challenge, bool) {
	var c challenge
	parts, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate")) // a broken one says nothing
	for _, part := range parts {
		if part.Scheme == "bearer" {
			c.metadataURL = part.Params["resource_metadata"]
			c.scope = part.Params["scope"]
			c.moreScope = part.Params["error"] == "insufficient_scope"
		}
	}
	return c, resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden && c.moreScope
}

// A tokenSource gives the requests to one server their token. It never asks the user for anything.
type tokenSource struct {
	name   string
	server Server
	used   *usedTokens
	// probe, if set, has requests go with no token, and is given the challenge that they meet.
	probe func(challenge)

	mu         sync.Mutex
	unattended grant // these tokens are not saved, since more can be had at any time
}

// inHeaders reports whether the server's entry has a token of its own, so that OAuth has no part.
func (t *tokenSource) inHeaders() bool {
	for name := range t.server.Headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	return false
}

// current returns the token to send, or "" if there is none. It reads the file
// each time, so a login or a logout in another process counts at once.
func (t *tokenSource) current(ctx context.Context) (string, error) {
	if t.probe != nil {
		return "", nil
	}
	if t.server.OAuth.Unattended != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.unattended.Access, nil
	}
	file, err := grantFile(t.server.URL)
	if err != nil {
		return "", nil // with no home folder there has been no login
	}
	g, err := file.Read()
	if err != nil {
		return "", &refusal{text: err.Error()}
	}
	t.used.add(g)
	if g.expiring() && g.Refresh != "" {
		return t.renew(ctx, g.Access)
	}
	return g.Access, nil
}

// meet returns a token to try in place of the one that got a challenge, or says why there is none.
// With last set, that one was already a second try.
func (t *tokenSource) meet(ctx context.Context, c challenge, refused string, last bool) (string, error) {
	switch {
	case c.incidental && (last || refused == "" || c.moreScope):
		return "", t.needsLogin("it refused a stream")
	case t.probe != nil:
		t.probe(c)
		return "", t.needsLogin("it answered 401")
	case t.server.OAuth.Unattended != nil && last:
		return "", &refusal{text: "it refuses the token that its authorization server gave our client; check the client's scopes"}
	case t.server.OAuth.Unattended != nil:
		return t.fetchUnattended(ctx, c, refused)
	case refused == "":
		return "", t.needsLogin("it answered 401, and needs a login or a valid token in its headers")
	case c.moreScope:
		t.want(ctx, c.scope)
		return "", t.needsLogin(fmt.Sprintf("it wants more than your login allows (%s)", c.scope))
	case last:
		return "", t.needsLogin("it refuses the token of your login")
	}
	token, err := t.renew(ctx, refused)
	if err == nil && token == "" {
		err = t.needsLogin("your login has ended")
	}
	return token, err
}

func (t *tokenSource) needsLogin(cause string) error {
	return &refusal{fmt.Sprintf("%s; run `%s %s`", cause, loginCommand, t.name), ErrNeedsLogin}
}

// want saves scopes for the next login to ask for. If that fails, the server will name them again.
func (t *tokenSource) want(ctx context.Context, scope string) {
	if file, err := grantFile(t.server.URL); err == nil {
		_, _ = file.Update(ctx, func(g *grant) error {
			g.Wanted = unionOfScopes(g.Wanted, scope)
			return nil
		})
	}
}

// renew returns an access token in place of stale, or "" if the login has ended. A refresh
// token may work only once, so whoever gets the lock first spends it, and the others take the result.
func (t *tokenSource) renew(ctx context.Context, stale string) (string, error) {
	file, err := grantFile(t.server.URL)
	if err != nil {
		return "", err
	}
	g, err := file.Update(ctx, func(g *grant) error {
		if g.Access != stale {
			return nil
		}
		if g.Refresh != "" {
			// To hang up now would lose the only copy of the new refresh token.
			err := g.request(context.WithoutCancel(ctx), url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}})
			if !endsLogin(err) {
				return err
			}
		}
		*g = grant{Scope: g.Scope, Wanted: g.Wanted}
		return nil
	})
	t.used.add(g)
	if err != nil {
		return "", &refusal{text: "its login could not be renewed: " + err.Error()}
	}
	return g.Access, nil
}

// endsLogin reports whether a failure to refresh is final, unlike an outage.
func endsLogin(err error) bool {
	refused, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return false
	}
	status := refused.Response.StatusCode
	return refused.ErrorCode == "invalid_grant" || status == http.StatusBadRequest || status == http.StatusUnauthorized
}
