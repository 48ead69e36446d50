package chatgpt

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"

	"github.com/google/uuid"
	"golang.org/x/oauth2"

	"github.com/astralis-go/astralis/internal/signin"
)

// unregistered is the client id that asks the issuer for one of our own.
const unregistered = "dynamic_agent_client"

// LoginOptions tune [Account.Login].
type LoginOptions struct {
	// Show is given the link, to be offered as "Continue with ChatGPT". It is required.
	Show func(link string)
	// NewAccount registers afresh, for an account other than the last one used here.
	NewAccount bool
}

// Login has the user sign in with a browser on this machine, within five
// minutes. It saves tokens only for a verified user who shared their plan.
func (a *Account) Login(ctx context.Context, opts LoginOptions) (Identity, error) {
	known, err := a.store.Update(ctx, func(rec *record) error {
		rec.HostID = cmp.Or(rec.HostID, uuid.New().URN())
		return nil
	})
	if err != nil {
		return Identity{}, err
	}
	if opts.NewAccount {
		known = record{HostID: known.HostID}
	}

	cb, err := signin.Listen(0, "/auth/callback", loginCommand)
	if err != nil {
		return Identity{}, err
	}
	defer cb.Close()
	state := rand.Text()
	cb.Expect(state)
	verifier, nonce := oauth2.GenerateVerifier(), rand.Text()
	opts.Show(a.link(known, cb.URL, state, verifier, nonce))
	answer, err := cb.Wait(ctx)
	if err != nil {
		return Identity{}, err
	}

	clientID := cmp.Or(answer.Get("client_id"), known.ClientID)
	switch {
	case clientID == "" || clientID == unregistered:
		return Identity{}, errors.New("OpenAI did not register Astralis for this account; run `astralis login` again")
	case known.ClientID != "" && clientID != known.ClientID:
		return Identity{}, errOtherAccount
	}

	rec, err := a.store.Update(ctx, func(rec *record) error {
		// The registration stands even if the rest fails, but it displaces no working one.
		if rec.Tokens == nil && rec.ClientID != clientID {
			*rec = record{HostID: rec.HostID, ClientID: clientID, Lapsed: rec.Lapsed}
		}
		g, err := a.exchange(ctx, url.Values{
			"grant_type":    {"authorization_code"},
			"client_id":     {clientID},
			"code":          {answer.Get("code")},
			"code_verifier": {verifier},
			"redirect_uri":  {cb.URL},
		})
		if r, ok := errors.AsType[*refusal](err); ok && r.code == "invalid_grant" {
			return errors.New("OpenAI refused the sign-in (invalid_grant); it needs a ChatGPT Plus or Pro plan")
		}
		if err != nil {
			return err
		}
		who, err := a.verify(ctx, g.IDToken, clientID, nonce)
		switch {
		case err != nil:
			return err
		case known.Identity.Subject != "" && who.Subject != known.Identity.Subject:
			return errOtherAccount
		case !sharesPlan(g.Scope):
			rec.PlanRefused = true
			return errors.New("the sign-in did not include the use of your ChatGPT plan; run `astralis login` again and allow it")
		case g.RefreshToken == "":
			return errors.New("OpenAI gave no refresh token; run `astralis login` again")
		}
		*rec = record{HostID: rec.HostID, ClientID: clientID, Identity: who, Tokens: g.replace(tokens{})}
		return nil
	})
	if err != nil {
		return Identity{}, err
	}
	return rec.Identity, nil
}

var errOtherAccount = errors.New("that is not the ChatGPT account that signed in here before; to change accounts, run `astralis login --new-account`")

// link returns the address at which the user signs in.
func (a *Account) link(known record, redirect, state, verifier, nonce string) string {
	config := oauth2.Config{
		ClientID:    cmp.Or(known.ClientID, unregistered),
		Endpoint:    oauth2.Endpoint{AuthURL: a.issuer + "/api/accounts/authorize"},
		RedirectURL: redirect,
		Scopes:      []string{"openid", "profile", "email", "offline_access", scopeInvoke, scopePlan},
	}
	params := []oauth2.AuthCodeOption{
		oauth2.S256ChallengeOption(verifier),
		oauth2.SetAuthURLParam("nonce", nonce),
		oauth2.SetAuthURLParam("resource", resource),
		oauth2.SetAuthURLParam("ext_agent_host_id", known.HostID),
	}
	if known.ClientID == "" {
		params = append(params, oauth2.SetAuthURLParam("agent_name_hint", "Astralis"))
	}
	if known.PlanRefused {
		params = append(params, oauth2.ApprovalForce)
	}
	return config.AuthCodeURL(state, params...)
}

// Logout deletes the tokens and has OpenAI revoke them, and reports whether
// there were any. They are deleted even if OpenAI can't be reached.
func (a *Account) Logout(ctx context.Context) (wasSignedIn bool, err error) {
	if !a.InUse() {
		return false, nil
	}
	var ended record
	_, err = a.store.Update(ctx, func(rec *record) error {
		ended = *rec
		rec.Tokens = nil
		rec.Lapsed = false
		return nil
	})
	if err != nil || ended.Tokens == nil {
		return false, err
	}
	_, err = a.post(ctx, "/api/accounts/oauth/revoke", url.Values{
		"token":           {ended.Tokens.Refresh},
		"token_type_hint": {"refresh_token"},
		"client_id":       {ended.ClientID},
	})
	if err != nil {
		return true, fmt.Errorf("the tokens are deleted here, but OpenAI did not revoke them; disconnect Astralis in ChatGPT's settings: %w", err)
	}
	return true, nil
}
