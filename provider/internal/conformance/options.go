package conformance

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/model"
)

// providerOptions checks that the user's parameters reach the server, and undo nothing that a step asks for.
func (p Protocol) providerOptions(t *testing.T) {
	f := p.Serve(t, p.Say("hello")...)
	f.Endpoint.Info.SamplingParams = json.RawMessage(`{"min_p":0.125,"seed":1}`)
	req := Ask()
	req.Options.Provider = json.RawMessage(`{"seed":7}`)
	wantBody(t, f.Send(req), []string{`"min_p":0.125`, `"seed":7`}, []string{`"seed":1`})

	req.Tools = []model.Tool{{Name: "lookup", Parameters: json.RawMessage(`{"type":"object"}`)}}
	req.Options.MaxTokens = 4321
	req.Options.Provider = json.RawMessage(`{"tools":[{"type":"web_search"}],"toolConfig":{"tools":[{"type":"web_search"}]}}`)
	wantBody(t, f.Send(req), []string{"lookup", "web_search"}, nil)

	req.Options.Provider = json.RawMessage(`{"max_tokens":9999,"max_output_tokens":9999,` +
		`"generationConfig":{"maxOutputTokens":9999},"inferenceConfig":{"maxTokens":9999}}`)
	wantBody(t, f.Send(req), []string{"4321"}, nil)

	req.Options.Provider = json.RawMessage(`{"messages":[],"input":[],"contents":[]}`)
	_, err := f.Generate(req)
	WantError(t, err, "", "ProviderOptions")
}

// A stamper is a transport that marks each request.
type stamper struct{}

func (stamper) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("X-Stamp", "the caller's")
	req.Close = true
	return http.DefaultTransport.RoundTrip(req)
}

// ownClient checks that the caller's client makes the requests, and hands the key to no other host.
func (p Protocol) ownClient(t *testing.T) {
	elsewhere, f := p.Serve(t, p.Say("hello")...), p.Serve(t, p.Say("hello")...)
	f.Endpoint.HTTPClient = &http.Client{Transport: stamper{}}
	if stamp := f.Send(Ask()).Header.Get("X-Stamp"); !strings.Contains(stamp, "caller") {
		t.Error("the request did not go through the caller's client")
	}

	f.Answer = http.RedirectHandler(elsewhere.Endpoint.BaseURL, http.StatusTemporaryRedirect).ServeHTTP
	_, err := f.Generate(Ask())
	WantError(t, err, "", "redirect")
	if f.Endpoint.HTTPClient.CheckRedirect != nil {
		t.Error("the caller's client was changed")
	}
}
