// Package chatgpt runs models on the user's ChatGPT plan, through Sign in with
// ChatGPT. Astralis registers itself for each user, and keeps its own tokens.
package chatgpt

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/astralis-go/astralis/internal/signin"
	"github.com/astralis-go/astralis/internal/sys/dirs"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// ServerVariable names the environment variable that sets [Options.Server].
const ServerVariable = "ASTRALIS_CHATGPT_SERVER"

const (
	openAIIssuer = "https://auth.openai.com"
	// resource is both the API's address and the audience that tokens are asked for.
	resource = "https://api.openai.com/v1"

	requestTimeout = 30 * time.Second
)

// Options locate an account. The zero value is the user's own.
type Options struct {
	// Dir holds the sign-in. The default is astralis/chatgpt in the user's config folder.
	Dir string
	// Server is a loopback address that stands in for OpenAI, for tests. Its
	// sign-in is kept apart, so real tokens never reach it.
	Server string
}

// An Account is the sign-in kept on this machine, if any. It is safe for
// concurrent use, by several processes too.
type Account struct {
	store   signin.File[record]
	issuer  string
	baseURL string
	client  *http.Client
	used    wire.Used
}

// Open returns the account. It reads no file and makes no request.
func Open(opts Options) (*Account, error) {
	if opts.Dir == "" {
		dir, err := dirs.Config("chatgpt")
		if err != nil {
			return nil, err
		}
		opts.Dir = dir
	}
	a := &Account{
		store:   store(filepath.Join(opts.Dir, "account.json")),
		issuer:  openAIIssuer,
		baseURL: resource,
		client:  &http.Client{Timeout: requestTimeout, CheckRedirect: wire.Client().CheckRedirect},
	}
	if server := cmp.Or(opts.Server, os.Getenv(ServerVariable)); server != "" {
		if !isLoopback(server) {
			return nil, fmt.Errorf("%s must be a loopback address such as http://127.0.0.1:8080, not %q", ServerVariable, server)
		}
		a.store = store(filepath.Join(opts.Dir, "test-account.json"))
		a.issuer = strings.TrimRight(server, "/")
		a.baseURL = a.issuer + "/v1"
	}
	return a, nil
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(u.Hostname())
	return err == nil && ip.IsLoopback()
}

// An Identity is a verified user.
type Identity struct {
	Subject string `json:"subject"`
	Email   string `json:"email,omitempty"`
}

// String returns the email address, or else the id, with nothing that a terminal would act on.
func (i Identity) String() string {
	return strings.Trim(strconv.Quote(cmp.Or(i.Email, i.Subject)), `"`)
}

// Identity returns who is signed in, or nil if nobody is. It makes no request.
func (a *Account) Identity() (*Identity, error) {
	rec, err := a.store.Read()
	if err != nil || rec.Tokens == nil {
		return nil, err
	}
	return &rec.Identity, nil
}

// InUse reports whether there was a login and no logout since, even if the
// sign-in has lapsed or can't be read. Such a user expects no other provider.
func (a *Account) InUse() bool {
	rec, err := a.store.Read()
	return err != nil || rec.Tokens != nil || rec.Lapsed
}

// Secrets returns the saved tokens, and those that this Account used before.
func (a *Account) Secrets() []string {
	if rec, err := a.store.Read(); err == nil { // an unreadable file gives no call a token either
		a.remember(rec.Tokens)
	}
	return a.used.All()
}

func (a *Account) remember(t *tokens) {
	if t != nil {
		a.used.Add(t.Access, t.Refresh)
	}
}
