package mcp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/astralis-go/astralis/internal/signin"
	"github.com/astralis-go/astralis/internal/sys/dirs"
)

const (
	loginCommand = "astralis mcp login"
	oauthTimeout = 30 * time.Second // for each request to an authorization server
)

// A grant is what is kept of the login to one URL.
type grant struct {
	Access  string    `json:"access,omitempty"`
	Refresh string    `json:"refresh,omitempty"`
	Expiry  time.Time `json:"expiry,omitzero"`
	Scope   string    `json:"scope,omitempty"`

	// A refresh token goes only to the authorization server that issued it, whatever the MCP server names later.
	TokenURL     string           `json:"tokenUrl,omitempty"`
	RevokeURL    string           `json:"revokeUrl,omitempty"`
	Resource     string           `json:"resource,omitempty"`
	ClientID     string           `json:"clientId,omitempty"`
	ClientSecret string           `json:"clientSecret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle,omitempty"`

	// Wanted holds the scopes that the server has since asked for, which the next login adds.
	Wanted string `json:"wanted,omitempty"`
}

// grantFile returns the file for a URL. The server's name has no part in it, so
// an entry gets a token only if it leads to where the user logged in.
func grantFile(address string) (signin.File[grant], error) {
	u, err := url.Parse(address)
	if err != nil {
		return signin.File[grant]{}, err
	}
	sum := sha256.Sum256([]byte(u.Scheme + "://" + strings.ToLower(u.Host) + u.RequestURI()))
	path, err := dirs.Config("mcp", fmt.Sprintf("%x.json", sum[:16]))
	return signin.File[grant]{Path: path, Command: loginCommand}, err
}

// savedGrants returns those that can be read. An unreadable file gives no request a token either.
func savedGrants() []grant {
	dir, _ := dirs.Config("mcp")
	entries, _ := os.ReadDir(dir)
	var grants []grant
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		if g, err := (signin.File[grant]{Path: filepath.Join(dir, entry.Name())}).Read(); err == nil {
			grants = append(grants, g)
		}
	}
	return grants
}

// expiring reports whether the access token has too little time left to be sent.
func (g grant) expiring() bool {
	return !g.Expiry.IsZero() && time.Until(g.Expiry) < 10*time.Second
}

// request asks the token endpoint for tokens, and on success keeps them.
func (g *grant) request(ctx context.Context, params url.Values) error {
	params.Set("resource", g.Resource)
	// This client lets params set the grant type, and unlike oauth2.Config it can name the resource in a refresh.
	config := clientcredentials.Config{
		ClientID:       g.ClientID,
		ClientSecret:   g.ClientSecret,
		TokenURL:       g.TokenURL,
		AuthStyle:      g.AuthStyle,
		EndpointParams: params,
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, tokenClient()))
	if err == nil {
		g.keep(token)
	}
	return err
}

func (g *grant) keep(token *oauth2.Token) {
	g.Access = token.AccessToken
	g.Expiry = token.Expiry
	if token.RefreshToken != "" {
		g.Refresh = token.RefreshToken
	}
	if scope, ok := token.Extra("scope").(string); ok && scope != "" {
		g.Scope = scope
	}
}

// tokenClient follows no redirect, since its requests carry secrets in their bodies.
func tokenClient() *http.Client {
	return &http.Client{
		Timeout:       oauthTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// usedTokens remembers secrets, so that they stay hidden after they are replaced.
type usedTokens struct {
	mu      sync.Mutex
	secrets []string
}

func (u *usedTokens) add(g grant) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, secret := range []string{g.Access, g.Refresh, g.ClientSecret} {
		if secret != "" && !slices.Contains(u.secrets, secret) {
			u.secrets = append(u.secrets, secret)
		}
	}
}

func (u *usedTokens) all() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.secrets)
}

// unionOfScopes joins lists of scopes, each with spaces between them.
func unionOfScopes(lists ...string) string {
	var scopes []string
	for scope := range strings.FieldsSeq(strings.Join(lists, " ")) {
		if !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	return strings.Join(scopes, " ")
}
