package acp

import (
	"context"
	"errors"
	"fmt"
	"os"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis/internal/sys/browser"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/chatgpt"
)

// LoginFlag has the command sign in and exit. An editor adds it, to do that in a terminal.
const LoginFlag = "login"

// The ways to get a model.
const (
	inBrowser  = "chatgpt"
	inTerminal = "chatgpt-terminal"
	ownModel   = "own-model"
)

func authMethods(editor sdk.AuthCapabilities) []sdk.AuthMethod {
	methods := []sdk.AuthMethod{{Agent: &sdk.AuthMethodAgent{
		Id: inBrowser, Name: "Continue with ChatGPT", Description: new("Sign in with a browser, to use the models of your plan"),
	}}}
	if editor.Terminal {
		methods = append(methods, sdk.AuthMethod{Terminal: &sdk.AuthMethodTerminalInline{
			Type: "terminal", Id: inTerminal, Args: []string{"--" + LoginFlag},
			Name: "Continue with ChatGPT, by a link", Description: new("Show the link in a terminal, if no browser opens"),
		}})
	}
	return append(methods, sdk.AuthMethod{Agent: &sdk.AuthMethodAgent{
		Id: ownModel, Name: "Use an API key or a local model",
		Description: new("Put ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY in this agent's env and restart it, or start a local server, such as Ollama"),
	}})
}

func (h *handler) Authenticate(ctx context.Context, req sdk.AuthenticateRequest) (done sdk.AuthenticateResponse, _ error) {
	switch req.MethodId {
	case inBrowser:
		return done, h.signIn(ctx)
	case ownModel:
		return done, nil // the next request looks for one again, in the config of its own folder
	}
	return done, problem(codeInvalidParams, "there is no way to sign in called %q; use %s or %s", req.MethodId, inBrowser, ownModel)
}

// signIn opens the page of ChatGPT's sign-in, and waits until the user has finished there.
func (h *handler) signIn(ctx context.Context) error {
	account, err := chatgpt.Open(chatgpt.Options{})
	if err != nil {
		return failed(err)
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	_, err = account.Login(ctx, chatgpt.LoginOptions{Show: func(link string) {
		fmt.Fprintf(os.Stderr, "Continue with ChatGPT: %s\n", link)
		if err := browser.Open(link, h.writable()...); err != nil {
			giveUp(fmt.Errorf("no browser can be opened, since %w; run `astralis login` in a terminal", err))
		}
	}})
	if err == nil {
		return nil
	}
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	return failed(err)
}

// writable returns the folders that the commands of the open conversations can change.
func (h *handler) writable() (all []string) {
	for _, c := range h.open.Range {
		all = append(all, c.(*conversation).agent.Writable()...)
	}
	return all
}

func (*handler) Logout(ctx context.Context, _ sdk.LogoutRequest) (done sdk.LogoutResponse, _ error) {
	account, err := chatgpt.Open(chatgpt.Options{})
	if err == nil {
		_, err = account.Logout(ctx)
	}
	if err != nil {
		return done, failed(err)
	}
	return done, nil
}

// needsSignIn reports whether an error says that there is no model, or that its key was refused.
func needsSignIn(err error) bool {
	failure, ok := errors.AsType[*model.Error](err)
	return ok && (failure.Kind == model.NoModel || failure.Kind == model.Auth)
}
