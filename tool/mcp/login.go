package mcp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/astralis-go/astralis/internal/signin"
	"github.com/astralis-go/astralis/internal/text/redact"
)

// ErrNoLogin is the error of [Login] for a server that asks for none.
var ErrNoLogin = errors.New("the server asks for no login")

// LoginOptions tune [Login].
type LoginOptions struct {
	// Show is given the link at which the user signs in, to print or to open. It is required.
	Show func(link string)
	// Pasted, if set, is for a browser on another machine, which can't reach our callback. It
	// is read for a line with the address that the browser ended on. A read may outlast Login.
	Pasted io.Reader
}

// Login has the user sign in to a server with a browser, within five minutes. The tokens are
// saved in the user's config folder, for every connection to the same URL to use and renew.
func Login(ctx context.Context, server Server, opts LoginOptions) error {
	address, err := oauthAddress(server)
	if err != nil {
		return err
	}
	file, err := grantFile(server.URL)
	if err != nil {
		return err
	}
	before, err := file.Read()
	if err != nil {
		return err
	}
	demand, err := probe(ctx, server)
	if err != nil {
		return err
	}
	l := &login{oauth: server.OAuth, opts: opts, before: before, client: discoveryClient(ctx, address)}
	found := discover(ctx, l.client, address, *cmp.Or(demand, &challenge{}))
	if found == nil && demand == nil { // some servers want a token only for calls, but publish metadata
		return ErrNoLogin
	}
	if err := l.authorize(ctx, address, found, *cmp.Or(demand, &challenge{})); err != nil {
		return withoutSecrets(err, redact.New(address.RawQuery, server.OAuth.ClientSecret))
	}
	_, err = file.Update(context.WithoutCancel(ctx), func(g *grant) error {
		*g = l.got
		return nil
	})
	return err
}

// probe connects with no token, and returns the challenge that it meets, if any.
func probe(ctx context.Context, server Server) (*challenge, error) {
	var met atomic.Pointer[challenge]
	k := newKeeper(ctx, "", server, Options{}, new(usedTokens))
	if k.tokens.inHeaders() {
		return nil, errors.New("the server's entry has an Authorization header, which is sent in place of a login's token; take it out first")
	}
	k.tokens.probe = func(c challenge) { met.Store(&c) }
	s, _, err := k.open(ctx)
	if err == nil {
		s.close()
	}
	if err != nil && !errors.Is(err, ErrNeedsLogin) {
		return nil, errors.Unwrap(err) // without the name, which we don't know
	}
	return met.Load(), nil
}

// A login is one trip through the browser.
type login struct {
	oauth    OAuth
	opts     LoginOptions
	before   grant
	client   *http.Client
	callback *signin.Callback
	legacy   legacyIssuer
	shown    bool // the user has been given the link
	got      grant
}

// authorize has the SDK register a client, send the user to the authorization server, and trade the code for tokens.
func (l *login) authorize(ctx context.Context, address *url.URL, found *protection, demand challenge) error {
	var err error
	if l.callback, err = signin.Listen(l.oauth.CallbackPort, "/callback", loginCommand); err != nil {
		return fmt.Errorf("the browser would have nowhere to return to: %w", err)
	}
	defer l.callback.Close()

	// The SDK starts from a refused request, so it is given one that leads to what we found.
	resource := *address
	resource.RawQuery = "" // it may hold a key
	l.got.Resource = resource.String()
	header := fmt.Sprintf("Bearer scope=%q", demand.scope)
	if found != nil {
		l.got.Resource = found.Resource
		header += fmt.Sprintf(", resource_metadata=%q", found.foundAt)
	} else {
		l.legacy.origin = &url.URL{Scheme: address.Scheme, Host: address.Host}
		l.client.Transport = &l.legacy
	}
	handler, err := auth.NewAuthorizationCodeHandler(l.config())
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, l.got.Resource, nil)
	if err != nil {
		return err
	}
	refused := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": {header}}, Body: http.NoBody}
	err = handler.Authorize(ctx, req, refused)
	if err != nil && l.oauth.ClientID == "" && !l.shown {
		cause, _, _ := strings.Cut(err.Error(), "\n") // the rest is an error page
		return fmt.Errorf("%.300s; if the server takes only clients that it knows, give its entry a client id, or a token in its headers", cause)
	}
	if err == nil && found != nil {
		l.findRevocation(ctx, found.AuthorizationServers[0])
	}
	return err
}

func (l *login) config() *auth.AuthorizationCodeHandlerConfig {
	redirect := l.callback.URL
	if l.oauth.CallbackPort != 0 { // the form in which such clients are registered
		redirect = strings.Replace(redirect, "127.0.0.1", "localhost", 1)
	}
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:              redirect,
		AuthorizationCodeFetcher: l.fetchCode,
		ScopeFilter:              l.scopes,
		NewTokenSource:           l.keep,
		RequestRefreshToken:      true,
		AcceptUnadvertisedIss:    true,
		Client:                   l.client,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName:              "Astralis",
			RedirectURIs:            []string{redirect},
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			ResponseTypes:           []string{"code"},
			TokenEndpointAuthMethod: "none",
		}},
	}
	switch id := l.oauth.ClientID; {
	case strings.HasPrefix(id, "https://") && l.oauth.ClientSecret == "":
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: id}
	case id != "":
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: id}
		if l.oauth.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: l.oauth.ClientSecret}
		}
	}
	return config
}

// scopes chooses what to ask for. When a server wants more, what it had before is asked for again too.
func (l *login) scopes(named []string) []string {
	if len(l.oauth.Scopes) > 0 {
		named = l.oauth.Scopes
	}
	if l.before.Wanted == "" {
		return named
	}
	return strings.Fields(unionOfScopes(strings.Join(named, " "), l.before.Scope, l.before.Wanted))
}

func (l *login) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	link, err := url.Parse(args.URL)
	if err != nil || !isWebPage(args.URL) {
		return nil, errors.New("the server's sign-in is not at a web page")
	}
	l.callback.Expect(link.Query().Get("state"))
	l.shown = true
	l.opts.Show(args.URL)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if l.opts.Pasted != nil {
		go func() {
			if err := l.readPasted(); err != nil {
				fail(err)
			}
		}()
	}
	answer, err := l.callback.Wait(ctx)
	if err != nil {
		return nil, err
	}
	return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: l.legacy.forSDK(answer.Get("iss"))}, nil
}

// readPasted gives the callback the first line that is not blank. If the input ends first, the browser may still come.
func (l *login) readPasted() error {
	lines := bufio.NewScanner(l.opts.Pasted)
	for lines.Scan() {
		line := strings.Trim(lines.Text(), " \t\r\ufeff\"'<>")
		if line == "" {
			continue
		}
		address, err := url.Parse(line)
		if err != nil || !l.callback.Offer(address.Query()) {
			return fmt.Errorf("that is not the address that this sign-in ended on; run `%s` again, and paste all of the address that has /callback? in it", loginCommand)
		}
		break
	}
	return nil
}

// keep takes the tokens from the SDK, with what is needed to renew them.
func (l *login) keep(_ context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	l.got.TokenURL = config.Endpoint.TokenURL
	l.got.AuthStyle = config.Endpoint.AuthStyle
	l.got.ClientID = config.ClientID
	l.got.ClientSecret = config.ClientSecret
	l.got.Scope = strings.Join(config.Scopes, " ")
	l.got.keep(token)
	return oauth2.StaticTokenSource(token), nil
}

// findRevocation notes where a logout revokes the tokens, if that is beside where they came from.
func (l *login) findRevocation(ctx context.Context, issuer string) {
	about, err := auth.GetAuthServerMetadata(ctx, issuer, l.client)
	if err != nil || about == nil {
		return
	}
	revoke, revokeErr := url.Parse(about.RevocationEndpoint)
	source, sourceErr := url.Parse(l.got.TokenURL)
	if revokeErr == nil && sourceErr == nil && sameOrigin(revoke, source) {
		l.got.RevokeURL = about.RevocationEndpoint
	}
}
