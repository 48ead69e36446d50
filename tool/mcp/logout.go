package mcp

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
)

// LoggedIn reports whether tokens are saved for the server's URL. It makes no request.
func LoggedIn(server Server) bool {
	file, err := grantFile(server.URL)
	if err != nil {
		return false
	}
	g, err := file.Read()
	return err == nil && g.Access != ""
}

// Logout deletes the tokens for the server's URL, and reports whether there were any. It has
// them revoked where the authorization server offers that. They are deleted even if that fails.
func Logout(ctx context.Context, server Server) (wasLoggedIn bool, err error) {
	file, err := grantFile(server.URL)
	if err != nil {
		return false, err
	}
	ended, err := file.Read()
	if err != nil || ended == (grant{}) {
		return false, err
	}
	_, err = file.Update(ctx, func(g *grant) error {
		ended = *g
		*g = grant{}
		return nil
	})
	if err != nil || ended.Access == "" {
		return false, err
	}
	if err := ended.revoke(ctx); err != nil {
		return true, fmt.Errorf("the tokens are deleted here, but the server did not revoke them: %w", err)
	}
	return true, nil
}

func (g grant) revoke(ctx context.Context) error {
	if g.RevokeURL == "" {
		return nil
	}
	form := url.Values{"token": {cmp.Or(g.Refresh, g.Access)}, "client_id": {g.ClientID}}
	if g.ClientSecret != "" && g.AuthStyle == oauth2.AuthStyleInParams {
		form.Set("client_secret", g.ClientSecret)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, g.RevokeURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if g.ClientSecret != "" && g.AuthStyle != oauth2.AuthStyleInParams {
		req.SetBasicAuth(url.QueryEscape(g.ClientID), url.QueryEscape(g.ClientSecret))
	}
	resp, err := tokenClient().Do(req)
	if err != nil {
		return err
	}
	resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d", resp.StatusCode)
	}
	return nil
}
