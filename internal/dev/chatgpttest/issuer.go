package chatgpttest

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

const (
	resource = "https://api.openai.com/v1"
	scope    = "openid profile email offline_access resource.invoke chatgpt.tokens.use.direct"
	hostID   = `^urn:uuid:[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`
)

var publishedKey, otherKey = sync.OnceValue(newKey), sync.OnceValue(newKey)

func newKey() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func serveKeys(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: publishedKey().Public(), KeyID: "k1", Algorithm: "RS256"}}})
}

// authorize checks a login link, and sends the browser back with a code or an error.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.links = append(s.links, r.URL.Query())
	query := r.URL.Query()
	back := url.Values{"state": {query.Get("state")}, "code": {rand.Text()}}
	first := query.Get("client_id") == "dynamic_agent_client"
	if first {
		s.clients = append(s.clients, "oaiapp_"+rand.Text())
		query.Set("client_id", s.clients[len(s.clients)-1])
		back.Set("client_id", query.Get("client_id"))
	}
	for name, ok := range map[string]bool{
		"client_id":             slices.Contains(s.clients, query.Get("client_id")),
		"agent_name_hint":       query.Has("agent_name_hint") == first,
		"ext_agent_host_id":     regexp.MustCompile(hostID).MatchString(query.Get("ext_agent_host_id")),
		"redirect_uri":          regexp.MustCompile(`^http://127\.0\.0\.1:\d+/auth/callback$`).MatchString(query.Get("redirect_uri")),
		"response_type":         query.Get("response_type") == "code",
		"resource":              query.Get("resource") == resource,
		"scope":                 query.Get("scope") == scope,
		"code_challenge_method": query.Get("code_challenge_method") == "S256",
		"nonce":                 query.Get("nonce") != "",
	} {
		if !ok {
			back.Set("error", "invalid_request")
			back.Set("error_description", name)
		}
	}
	s.codes[back.Get("code")] = query
	if s.behavior.Callback != nil {
		s.behavior.Callback(back)
	}
	http.Redirect(w, r, query.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
}

// token trades a code or a refresh token for new tokens. Each works once.
func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	client := r.PostFormValue("client_id")
	if r.PostFormValue("resource") != resource || r.PostForm.Has("scope") || !strings.HasPrefix(client, "oaiapp_") {
		reply(w, http.StatusBadRequest, map[string]string{"error": "invalid_request"})
		return
	}
	switch r.PostFormValue("grant_type") {
	case "authorization_code":
		query := s.codes[r.PostFormValue("code")]
		delete(s.codes, r.PostFormValue("code"))
		if query.Get("client_id") != client || query.Get("redirect_uri") != r.PostFormValue("redirect_uri") ||
			query.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) {
			reply(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
			return
		}
		s.grant(w, client, query.Get("nonce"))
	case "refresh_token":
		s.refreshes++
		token := r.PostFormValue("refresh_token")
		if s.refresh[token] != client {
			reply(w, http.StatusUnauthorized, map[string]any{"error": map[string]string{"code": "refresh_token_reused"}})
			return
		}
		delete(s.refresh, token)
		s.grant(w, client, "")
	default:
		reply(w, http.StatusBadRequest, map[string]string{"error": "unsupported_grant_type"})
	}
}

// grant replies with new tokens. The caller holds s.mu.
func (s *Server) grant(w http.ResponseWriter, client, nonce string) {
	now := time.Now().Unix()
	claims := map[string]any{"iss": s.URL, "aud": client, "sub": "user-1", "email": Email, "iat": now, "exp": now + 3600}
	if nonce != "" {
		claims["nonce"] = nonce
	}
	if s.behavior.Claims != nil {
		s.behavior.Claims(claims)
	}
	key := publishedKey
	if s.behavior.Forge {
		key = otherKey
	}
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: jose.JSONWebKey{Key: key(), KeyID: "k1"}}, nil))
	access, refresh := "access-"+rand.Text(), "refresh-"+rand.Text()
	s.access[access] = true
	s.refresh[refresh] = client
	reply(w, http.StatusOK, map[string]any{
		"access_token":  access,
		"refresh_token": refresh,
		"id_token":      must(must(signer.Sign(must(jsonx.Marshal(claims)))).CompactSerialize()),
		"token_type":    "Bearer",
		"expires_in":    cmp.Or(s.behavior.ExpiresIn, 3600),
		"scope":         cmp.Or(s.behavior.Scope, scope),
	})
}

func (s *Server) revoke(_ http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := r.PostFormValue("token")
	if r.PostFormValue("token_type_hint") == "refresh_token" && s.refresh[token] == r.PostFormValue("client_id") {
		delete(s.refresh, token)
	}
}
