package chatgpt

import (
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/astralis-go/astralis/model"
)

// refreshMargin is how long before its expiry an access token is replaced.
const refreshMargin = time.Minute

// accessToken returns a token that is good for at least a minute.
func (a *Account) accessToken(ctx context.Context) (string, error) {
	rec, err := a.store.Read()
	if err != nil {
		return "", &model.Error{Kind: model.Auth, Message: err.Error()}
	}
	if rec.Tokens == nil {
		return "", rec.signedOut()
	}
	a.remember(rec.Tokens)
	if time.Until(rec.Tokens.Expiry) > refreshMargin {
		return rec.Tokens.Access, nil
	}
	return a.renew(ctx, rec.Tokens.Access)
}

// renew returns an access token in place of stale. A refresh token works once,
// so whoever gets the lock first spends it, and the others take the result.
func (a *Account) renew(ctx context.Context, stale string) (string, error) {
	rec, err := a.store.Update(ctx, func(rec *record) error {
		switch {
		case rec.Tokens == nil:
			return rec.signedOut()
		case rec.Tokens.Access != stale:
			return nil
		}
		// To hang up now would lose the only copy of the new refresh token.
		return a.refresh(context.WithoutCancel(ctx), rec)
	})
	a.remember(rec.Tokens)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if _, sorted := errors.AsType[*model.Error](err); sorted {
		return "", err
	}
	if err != nil {
		return "", &model.Error{Kind: model.Auth, Message: "could not save the ChatGPT sign-in: " + err.Error()}
	}
	return rec.Tokens.Access, nil
}

// refresh spends the refresh token, and puts the outcome in rec, whether or not it fails.
func (a *Account) refresh(ctx context.Context, rec *record) error {
	g, err := a.exchange(ctx, url.Values{
		"grant_type":    {"refresh_token"},
		"client_id":     {rec.ClientID},
		"refresh_token": {rec.Tokens.Refresh},
	})
	if r, ok := errors.AsType[*refusal](err); ok && r.endsSignIn() {
		return rec.lapse("the ChatGPT sign-in has ended (" + r.code + ")")
	}
	if err != nil {
		return &model.Error{Kind: model.Outage, Message: "could not renew the ChatGPT sign-in: " + err.Error()}
	}
	rec.Tokens = g.replace(*rec.Tokens)
	switch {
	case g.IDToken != "" && !a.sameUser(ctx, g.IDToken, rec):
		return rec.lapse("the renewed ChatGPT sign-in is for another user")
	case !sharesPlan(rec.Tokens.Scope):
		rec.PlanRefused = true
		return rec.lapse("Astralis may no longer use your ChatGPT plan")
	}
	return nil
}

// lapse drops tokens that will not work again, and returns the error that says why.
func (r *record) lapse(cause string) error {
	r.Tokens = nil
	r.Lapsed = true
	return loginNeeded(cause)
}

func (r *record) signedOut() error {
	if r.Lapsed {
		return &model.Error{Kind: model.Auth, Message: "the ChatGPT sign-in has ended", Fix: "run `astralis login`, or `astralis logout` to stop using the plan"}
	}
	return loginNeeded("you are not signed in to ChatGPT")
}

func loginNeeded(cause string) error {
	return &model.Error{Kind: model.Auth, Message: cause, Fix: "run `astralis login`"}
}
