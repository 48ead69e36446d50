package chatgpt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
	"github.com/astralis-go/astralis/provider/openairesponses"
)

// A Model is one that the account lists, which does not prove that it may use it.
type Model struct {
	ID    string
	Label string
	// ContextWindow is in tokens, and zero if unknown.
	ContextWindow int
	// Efforts are its levels of reasoning.
	Efforts []model.Reasoning
}

// Models asks which models the account offers, in OpenAI's order.
func (a *Account) Models(ctx context.Context) ([]Model, error) {
	var list struct {
		Models []struct {
			Slug          string          `json:"slug"`
			DisplayName   string          `json:"display_name"`
			Visibility    string          `json:"visibility"`
			ContextWindow int             `json:"context_window"`
			Levels        json.RawMessage `json:"supported_reasoning_levels"`
		} `json:"models"`
	}
	err := a.withToken(ctx, func(token string) error {
		limited, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		server := wire.NewServer(endpoint.Endpoint{BaseURL: a.baseURL, APIKey: token}, "", "Authorization")
		err := server.Get(limited, "/models", &list)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return &model.Error{Kind: model.Outage, Message: "OpenAI did not list the account's models in time"}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var models []Model
	for _, entry := range list.Models {
		if entry.Visibility != "list" || strings.ContainsFunc(entry.Slug, unicode.IsControl) {
			continue
		}
		m := Model{ID: entry.Slug, Label: entry.DisplayName, ContextWindow: entry.ContextWindow}
		for _, level := range gjson.ParseBytes(entry.Levels).Array() {
			// A level is a name or an object. Some beyond ours are listed and then refused.
			if effort := model.Reasoning(cmp.Or(level.Str, level.Get("effort").Str)); slices.Contains(model.ReasoningLevels(), effort) {
				m.Efforts = append(m.Efforts, effort)
			}
		}
		models = append(models, m)
	}
	return models, nil
}

// Provider returns a provider of one model, named "chatgpt/" and its id. Only
// the id is required. It never falls back on an API key.
func (a *Account) Provider(m Model) model.Provider {
	return &plan{a, endpoint.Endpoint{
		BaseURL: a.baseURL,
		Model:   m.ID,
		Info: model.Info{
			Name: "chatgpt/" + m.ID, ContextWindow: m.ContextWindow, FixedTemperature: true, Images: true, PDF: true,
			StructuredOutput: model.ViaToolAuto, // OpenAI does not say that a plan may force a call
		},
		Reasons: true,
		Efforts: m.Efforts,
		Quirks:  endpoint.Quirks{ChatGPTPlan: true},
	}}
}

type plan struct {
	account  *Account
	endpoint endpoint.Endpoint
}

func (p *plan) Describe(ctx context.Context, name string) (model.Info, error) {
	return openairesponses.New(p.endpoint).Describe(ctx, name)
}

func (p *plan) Secrets() []string { return p.account.Secrets() }

func (p *plan) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (reply *model.Reply, err error) {
	err = p.account.withToken(ctx, func(token string) (err error) {
		e := p.endpoint
		e.APIKey = token
		reply, err = openairesponses.New(e).Generate(ctx, req, stream)
		return err
	})
	return reply, err
}

// withToken makes one call. If its token is refused, that is replaced for the
// next, so the user is sent to sign in only when nothing less will do.
func (a *Account) withToken(ctx context.Context, call func(token string) error) error {
	token, err := a.accessToken(ctx)
	if err != nil {
		return err
	}
	err = call(token)
	if failure, ok := errors.AsType[*model.Error](err); ok && failure.Status == http.StatusUnauthorized {
		if _, err := a.renew(ctx, token); err != nil {
			return err
		}
		failure.Message += " (the ChatGPT sign-in has now been renewed, so try again)"
	}
	return err
}
