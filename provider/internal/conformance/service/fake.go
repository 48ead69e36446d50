// Package service has fakes of model services, which refuse what the real ones are known
// to refuse. The table in services.go gives each one's rules, with their sources. The
// tests run seeded conversations and odd tools through the engine and the adapters to them.
package service

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
)

// An answerer is given each request that breaks no rule. It returns the reply, or the HTTP status of a failure.
type answerer func(*request) (_ reply, status int)

// serve starts the service's fake, and returns an adapter for it. A request that is refused fails the test.
func (s service) serve(t testing.TB, answer answerer) model.Provider {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		switch {
		case err != nil: // the client has gone
		case ollamaFacts[r.URL.Path] != "":
			fmt.Fprint(w, ollamaFacts[r.URL.Path])
		default:
			s.respond(t, w, body, answer)
		}
	}))
	t.Cleanup(server.Close)
	return s.adapter(endpoint.Endpoint{
		BaseURL: server.URL, Model: s.model, APIKey: "key-for-a-fake", Quirks: s.quirks, Reasons: true,
		Info: model.Info{Name: s.name(), Images: !s.textOnly, ContextWindow: 200_000, MaxTokens: 8000},
	})
}

var ollamaFacts = map[string]string{
	"/api/version": `{"version":"0.24.0"}`,
	"/api/ps":      `{"models":[]}`,
	"/api/show":    `{"capabilities":["completion","tools","vision"]}`,
}

func (s service) respond(t testing.TB, w http.ResponseWriter, body []byte, answer answerer) {
	req := &request{body: body}
	s.read(req, gjson.ParseBytes(body))
	for _, row := range s.rows {
		if row.broken(req) {
			t.Errorf("%s refuses %s (source: %s):\n%.20000s", s.name(), row.refuses, row.source, body)
			http.Error(w, jsonf(`{"error":{"message":%s}}`, row.refuses), http.StatusBadRequest)
			return
		}
	}
	said, status := answer(req)
	if status != http.StatusOK {
		http.Error(w, `{"error":{"message":"try later"}}`, status)
		return
	}
	said.signature = signer(s.model) + req.fingerprint(len(req.turns))
	w.Header().Set("Content-Type", s.contentType)
	fmt.Fprint(w, s.write(said))
}
