package gemini

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/endpoint"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// A Project is where on Google Cloud a model runs.
type Project struct {
	ID string
	// Location defaults to "global".
	Location string
}

// Vertex returns a provider of one model on Vertex AI. With an API key it needs
// no project. Without, it uses Google's application default credentials. The
// base URL, if any, replaces the location's own, such as
// "https://aiplatform.googleapis.com/v1".
func Vertex(e endpoint.Endpoint, p Project) (model.Provider, error) {
	if strings.HasPrefix(e.Model, "claude-") {
		return nil, &model.Error{Message: "only Google's models are supported on Vertex AI; for Claude, use the provider anthropic or amazon-bedrock"}
	}
	location := strings.ToLower(cmp.Or(p.Location, "global"))
	scope := ""
	switch {
	case e.APIKey != "":
		location = "global"
	case p.ID == "":
		return nil, &model.Error{Kind: model.Auth, Message: "Vertex AI needs GOOGLE_CLOUD_API_KEY, or GOOGLE_CLOUD_PROJECT and `gcloud auth application-default login`"}
	case !wire.IsLabel(location):
		return nil, &model.Error{Message: fmt.Sprintf("%q is not a Google Cloud location, such as us-central1", p.Location)}
	default:
		scope = "/projects/" + url.PathEscape(p.ID) + "/locations/" + location
	}
	e.BaseURL = cmp.Or(e.BaseURL, "https://"+vertexHost(location)+"/v1")
	v := &vertex{adapter: newAdapter(e)}
	v.Info.API = "google-vertex"
	v.path = scope + "/publishers/google" + v.path
	switch {
	case e.Token != nil:
		v.KeyHeader = cmp.Or(e.KeyHeader, "Authorization")
	case e.APIKey == "":
		v.Sign = v.authorize
	}
	return v.Provider(v), nil
}

func vertexHost(location string) string {
	switch location {
	case "global":
		return "aiplatform.googleapis.com"
	case "us", "eu":
		return "aiplatform." + location + ".rep.googleapis.com"
	}
	return location + "-aiplatform.googleapis.com"
}

type vertex struct {
	*adapter
	used wire.Used

	mu          sync.Mutex
	credentials *google.Credentials
}

func (v *vertex) Secrets() []string { return append(v.adapter.Secrets(), v.used.All()...) }

func (v *vertex) authorize(req *http.Request, _ []byte) error {
	// Google's token source takes no context for a call, so it is waited for on the side.
	header := http.Header{}
	done := make(chan error, 1)
	go func() { done <- v.identify(header) }()
	select {
	case <-req.Context().Done():
		return req.Context().Err()
	case err := <-done:
		maps.Copy(req.Header, header)
		return err
	}
}

// identify adds a token from the default credentials to header, renewing it if need be.
func (v *vertex) identify(header http.Header) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.credentials == nil {
		client := *wire.Client()
		client.Timeout = 30 * time.Second
		found, err := google.FindDefaultCredentials(context.WithValue(context.Background(), oauth2.HTTPClient, &client), "https://www.googleapis.com/auth/cloud-platform")
		if err != nil {
			return credentialFailure(err)
		}
		v.credentials = found
	}
	token, err := v.credentials.TokenSource.Token()
	if err != nil {
		v.credentials = nil // the user may sign in again meanwhile
		return credentialFailure(err)
	}
	v.used.Add(token.AccessToken)
	header.Set("Authorization", "Bearer "+token.AccessToken)
	if project := gjson.GetBytes(v.credentials.JSON, "quota_project_id").Str; project != "" {
		header.Set("X-Goog-User-Project", project)
	}
	return nil
}

func credentialFailure(err error) error {
	refused, _ := errors.AsType[*oauth2.RetrieveError](err)
	if _, offline := errors.AsType[*url.Error](err); offline || refused != nil && refused.Response.StatusCode >= http.StatusInternalServerError {
		return &model.Error{Kind: model.Outage, Message: "cannot get a token from Google: " + err.Error()}
	}
	return &model.Error{Kind: model.Auth, Message: fmt.Sprintf("cannot sign in to Google Cloud: %v; run `gcloud auth application-default login`", err)}
}
