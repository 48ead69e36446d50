package mcp

import (
	"cmp"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// Unattended says how a program gets tokens with no person there. With the zero value, the
// client acts for itself and proves who it is by its secret: OAuth's client credentials grant.
type Unattended struct {
	// Key, if set, proves it in place of the secret. It is an RSA, ECDSA or Ed25519 private key.
	Key crypto.Signer
	// SingleSignOn, if set, has the client act for a user who is signed in to their organization.
	SingleSignOn *SingleSignOn
}

// SingleSignOn is a user's sign-in at an identity provider that the server's authorization server trusts.
type SingleSignOn struct {
	Issuer   string // the identity provider's URL
	ClientID string // ours there
	IDToken  string
}

// fetchUnattended gets a token that meets a challenge, unless another request just has.
func (t *tokenSource) fetchUnattended(ctx context.Context, c challenge, refused string) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unattended.Access == refused {
		g, err := grantUnattended(ctx, t.server, c, t.unattended.Scope)
		if err != nil {
			return "", &refusal{text: "no token could be had for it: " + err.Error()}
		}
		t.used.add(g)
		t.unattended = g
	}
	return t.unattended.Access, nil
}

func grantUnattended(ctx context.Context, server Server, c challenge, hadScope string) (grant, error) {
	address, err := oauthAddress(server)
	if err != nil {
		return grant{}, err
	}
	client := discoveryClient(ctx, address)
	found := discover(ctx, client, address, c)
	if found == nil {
		return grant{}, errors.New("it does not name its authorization server")
	}
	issuer, err := describeIssuer(ctx, client, found.AuthorizationServers[0])
	if err != nil {
		return grant{}, err
	}

	oauth := server.OAuth
	g := grant{TokenURL: issuer.TokenEndpoint, Resource: found.Resource, ClientID: oauth.ClientID, ClientSecret: oauth.ClientSecret}
	g.AuthStyle = oauth2.AuthStyleInHeader
	if oauth.ClientSecret == "" || slices.Contains(issuer.TokenEndpointAuthMethodsSupported, "client_secret_post") {
		g.AuthStyle = oauth2.AuthStyleInParams
	}
	g.Scope = unionOfScopes(hadScope, cmp.Or(strings.Join(oauth.Scopes, " "), c.scope, strings.Join(found.ScopesSupported, " ")))
	params := url.Values{}
	if g.Scope != "" {
		params.Set("scope", g.Scope)
	}
	if key := oauth.Unattended.Key; key != nil {
		proof, err := signAssertion(key, oauth.ClientID, issuer.Issuer)
		if err != nil {
			return grant{}, err
		}
		params.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		params.Set("client_assertion", proof)
	}
	if user := oauth.Unattended.SingleSignOn; user != nil {
		assertion, err := user.exchange(ctx, issuer.Issuer, g)
		if err != nil {
			return grant{}, err
		}
		params.Set("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer")
		params.Set("assertion", assertion)
	}
	err = g.request(ctx, params)
	return g, err
}

func describeIssuer(ctx context.Context, client *http.Client, issuer string) (*oauthex.AuthServerMeta, error) {
	about, err := auth.GetAuthServerMetadata(ctx, issuer, client)
	if err == nil && about == nil {
		err = fmt.Errorf("%s publishes no OAuth metadata", issuer)
	}
	return about, err
}

// signAssertion returns a short-lived proof, for one authorization server, that we hold the client's key.
func signAssertion(key crypto.Signer, clientID, audience string) (string, error) {
	algorithm := jose.RS256
	switch key := key.(type) {
	case *ecdsa.PrivateKey:
		algorithm = map[int]jose.SignatureAlgorithm{256: jose.ES256, 384: jose.ES384, 521: jose.ES512}[key.Params().BitSize]
	case ed25519.PrivateKey:
		algorithm = jose.EdDSA
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)
	if err != nil {
		return "", fmt.Errorf("the client's key can't be used: %w", err)
	}
	now := time.Now()
	return jwt.Signed(signer).Claims(jwt.Claims{
		ID:       rand.Text(),
		Issuer:   clientID,
		Subject:  clientID,
		Audience: jwt.Audience{audience},
		IssuedAt: jwt.NewNumericDate(now),
		Expiry:   jwt.NewNumericDate(now.Add(5 * time.Minute)),
	}).Serialize()
}

// exchange trades the user's ID token for the identity provider's word that they may have a grant.
func (s *SingleSignOn) exchange(ctx context.Context, audience string, wanted grant) (string, error) {
	address, err := url.Parse(s.Issuer)
	if err != nil {
		return "", err
	}
	provider, err := describeIssuer(ctx, discoveryClient(ctx, address), s.Issuer)
	if err != nil {
		return "", err
	}
	token, err := oauthex.ExchangeToken(ctx, provider.TokenEndpoint, &oauthex.TokenExchangeRequest{
		RequestedTokenType: oauthex.TokenTypeIDJAG,
		Audience:           audience,
		Resource:           wanted.Resource,
		Scope:              strings.Fields(wanted.Scope),
		SubjectToken:       s.IDToken,
		SubjectTokenType:   oauthex.TokenTypeIDToken,
	}, &oauthex.ClientCredentials{ClientID: s.ClientID}, tokenClient())
	if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}
