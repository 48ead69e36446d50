package provider

import (
	"context"
	"errors"
	"slices"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/chatgpt"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

const planID = "chatgpt"

// plan is the user's ChatGPT plan.
type plan struct {
	account *chatgpt.Account
	fault   error // why there is no account
	offered wire.Once[[]chatgpt.Model]
}

func (p *plan) id() string         { return planID }
func (p *plan) credential() string { return "your ChatGPT account" }

// ready passes a sign-in that has lapsed, so that it fails rather than give way to a paid key.
func (p *plan) ready() error {
	switch {
	case p.fault != nil:
		return &model.Error{Kind: model.Auth, Message: p.fault.Error()}
	case !p.account.InUse():
		return &model.Error{Kind: model.Auth, Message: "you are not signed in to ChatGPT", Fix: "run `astralis login`"}
	}
	return nil
}

func (p *plan) secrets() []string {
	if p.fault != nil {
		return nil
	}
	return p.account.Secrets()
}

func (p *plan) list(ctx context.Context) ([]chatgpt.Model, error) {
	if err := p.ready(); err != nil {
		return nil, err
	}
	return p.offered.Get(ctx, func() ([]chatgpt.Model, error) { return p.account.Models(ctx) })
}

func (p *plan) models(ctx context.Context) ([]model.Info, error) {
	offered, err := p.list(ctx)
	infos := make([]model.Info, len(offered))
	for i, m := range offered {
		infos[i], _ = p.account.Provider(m).Describe(ctx, "") // only a wrong name fails
	}
	return infos, err
}

func (p *plan) preferred(ctx context.Context) (string, error) {
	offered, err := p.list(ctx)
	if err != nil {
		return "", err
	}
	if len(offered) == 0 {
		return "", fixedBy("pass --model, or run `astralis logout`", "your ChatGPT account lists no models")
	}
	return offered[0].ID, nil
}

func (p *plan) open(ctx context.Context, id string) (model.Provider, error) {
	offered, err := p.list(ctx)
	if failure, ok := errors.AsType[*model.Error](err); ok && failure.Kind != model.Auth {
		return p.account.Provider(chatgpt.Model{ID: id}), errProvisional // the model may work even so
	}
	if err != nil {
		return nil, err
	}
	m := chatgpt.Model{ID: id}
	if i := slices.IndexFunc(offered, func(m chatgpt.Model) bool { return m.ID == id }); i >= 0 {
		m = offered[i]
	}
	return p.account.Provider(m), nil
}

func (p *plan) check(ctx context.Context, offline bool) []Check {
	if p.ready() != nil {
		return nil // the user has shown no interest in it
	}
	key, server := checkOf(p, "key"), checkOf(p, "endpoint")
	who, err := p.account.Identity()
	switch {
	case err != nil:
		return []Check{key.fail(err)}
	case who == nil:
		return []Check{key.warn(fixedBy("run `astralis login`", "the sign-in has ended"))}
	}
	key = key.ok("signed in as %s", who)
	if offline {
		return []Check{key, server.warn(errOffline)}
	}
	offered, err := p.list(ctx)
	if err != nil {
		return []Check{key, server.warn(err)}
	}
	return []Check{key, server.ok("the account offers %d models", len(offered))}
}
