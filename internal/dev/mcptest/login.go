package mcptest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

const tokenPrefix = "forgetoken"

// Token returns the nth access token that a server from [WithLogin] gives out, counted from 1.
func Token(n int) string { return fmt.Sprintf("%s%dxq7Lw2Zr", tokenPrefix, n) }

// WithLogin is [New] for a server that needs OAuth. Its login page agrees at once. The
// first token is about to expire, so that the client has to refresh it.
func WithLogin(t testing.TB, n int) *Server {
	s := serve(t, n, requireLogin)
	s.Open()
	return s
}

func requireLogin(next http.Handler) http.Handler {
	var issued atomic.Int32
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		self := "http://" + r.Host
		reply := func(format string, args ...any) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, format, args...)
		}
		switch r.URL.Path {
		case "/.well-known/oauth-protected-resource":
			reply(`{"resource":%[1]q,"authorization_servers":[%[1]q]}`, self)
		case "/.well-known/oauth-authorization-server":
			reply(`{"issuer":"%[1]s","authorization_endpoint":"%[1]s/agree","token_endpoint":"%[1]s/token","registration_endpoint":"%[1]s/register",`+
				`"response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`, self)
		case "/register":
			reply(`{"client_id":"test"}`)
		case "/agree":
			http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=yes&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
		case "/token":
			n := int(issued.Add(1))
			reply(`{"access_token":%q,"refresh_token":"refresh-%[1]s","token_type":"Bearer","expires_in":%d}`, Token(n), 1+3600*(n-1))
		default:
			if !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer "+tokenPrefix) {
				w.Header().Set("WWW-Authenticate", "Bearer")
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			next.ServeHTTP(w, r)
		}
	})
}
