package chatgpt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// Without both of these scopes a sign-in proves who the user is, and runs no model.
const (
	scopeInvoke = "resource.invoke"
	scopePlan   = "chatgpt.tokens.use.direct"
)

func sharesPlan(scope string) bool {
	granted := strings.Fields(scope)
	return slices.Contains(granted, scopeInvoke) && slices.Contains(granted, scopePlan)
}

// A grant is the token endpoint's reply.
type grant struct {
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	IDToken      string `json:"id_token"`
	Scope        string `json:"scope"`
	ExpiresIn    int    `json:"expires_in"`
}

// replace returns the granted tokens. What a refresh leaves out is unchanged.
func (g grant) replace(old tokens) *tokens {
	return &tokens{
		Access:  g.AccessToken,
		Refresh: cmp.Or(g.RefreshToken, old.Refresh),
		Scope:   cmp.Or(g.Scope, old.Scope),
		Expiry:  time.Now().Add(cmp.Or(time.Duration(g.ExpiresIn)*time.Second, time.Hour)),
	}
}

// exchange asks for tokens. The oauth2 package can't send a resource with a
// refresh, nor read OpenAI's nested errors.
func (a *Account) exchange(ctx context.Context, form url.Values) (grant, error) {
	form.Set("resource", resource)
	body, err := a.post(ctx, "/api/accounts/oauth/token", form)
	if err != nil {
		return grant{}, err
	}
	var g grant
	if jsonx.Unmarshal(body, &g) != nil || g.AccessToken == "" {
		return grant{}, errors.New("OpenAI's sign-in service answered without a token")
	}
	return g, nil
}

// A refusal is the issuer's error. It leaves out the body, which could quote a token.
type refusal struct {
	status int
	code   string
}

func (r *refusal) Error() string {
	if r.code == "" {
		return fmt.Sprintf("OpenAI's sign-in service answered HTTP %d", r.status)
	}
	return fmt.Sprintf("OpenAI's sign-in service answered HTTP %d %.64q", r.status, r.code)
}

// endsSignIn reports whether the refresh token will never work again.
func (r *refusal) endsSignIn() bool {
	switch r.code {
	case "invalid_grant", "invalid_refresh_token", "token_expired",
		"refresh_token_expired", "refresh_token_invalidated", "refresh_token_reused":
		return r.status < http.StatusInternalServerError
	}
	return false
}

func (a *Account) post(ctx context.Context, path string, form url.Values) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.issuer+path, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("User-Agent", wire.UserAgent)
	res, err := a.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, 1<<20))
	if err != nil {
		return nil, err
	}
	if res.StatusCode/100 != 2 {
		cause := gjson.GetBytes(body, "error")
		return nil, &refusal{res.StatusCode, cmp.Or(cause.Str, cause.Get("code").Str)}
	}
	return body, nil
}

// verify checks the ID token of a login, and returns whom it names.
func (a *Account) verify(ctx context.Context, idToken, clientID, nonce string) (Identity, error) {
	keys := oidc.NewRemoteKeySet(oidc.ClientContext(ctx, a.client), a.issuer+"/.well-known/jwks.json")
	token, err := oidc.NewVerifier(a.issuer, keys, &oidc.Config{ClientID: clientID, SupportedSigningAlgs: []string{oidc.RS256}}).Verify(ctx, idToken)
	var claims struct {
		Email string `json:"email"`
	}
	switch {
	case err != nil:
	case token.Nonce != nonce:
		err = errors.New("the ID token belongs to another sign-in")
	case token.Subject == "":
		err = errors.New("the ID token names no user")
	case token.IssuedAt.IsZero() || time.Until(token.IssuedAt) > 5*time.Minute:
		err = errors.New("the ID token's time of issue is wrong; check this machine's clock")
	default:
		err = token.Claims(&claims)
	}
	if err != nil {
		return Identity{}, fmt.Errorf("could not verify who signed in: %w", err)
	}
	return Identity{Subject: token.Subject, Email: claims.Email}, nil
}

// sameUser reports whether the ID token of a refresh names the user who logged
// in. It came straight from the issuer, which OpenID Connect accepts in place of
// a signature, and a failure to fetch keys now would lose the new refresh token.
func (a *Account) sameUser(ctx context.Context, idToken string, rec *record) bool {
	config := &oidc.Config{ClientID: rec.ClientID, InsecureSkipSignatureCheck: true, SkipExpiryCheck: true}
	token, err := oidc.NewVerifier(a.issuer, nil, config).Verify(ctx, idToken)
	return err == nil && token.Subject == rec.Identity.Subject
}
