package provider_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/dev/chatgpttest"
	"github.com/astralis-go/astralis/provider"
	"github.com/astralis-go/astralis/provider/chatgpt"
)

func TestWhereEachHostedCallGoes(t *testing.T) {
	const gemini = "/models/gemini-3.7-flash:streamGenerateContent"
	for _, test := range []struct{ env, name, place, credential string }{
		{"OPENAI_API_KEY=k1", "openai/gpt-6.1-sol", "api.openai.com/v1/responses", "Authorization:[Bearer k1]"},
		{"AZURE_OPENAI_API_KEY=k1 AZURE_OPENAI_RESOURCE_NAME=r", "azure/mine", "r.openai.azure.com/openai/v1/responses", "Api-Key:[k1]"},
		{"ANTHROPIC_API_KEY=k1", "anthropic/claude-sonnet-5-5", "api.anthropic.com/v1/messages", "X-Api-Key:[k1]"},
		{"ANTHROPIC_AUTH_TOKEN=k1", "anthropic/claude-sonnet-5-5", "api.anthropic.com/v1/messages", "Authorization:[Bearer k1]"},
		{"COPILOT_GITHUB_TOKEN=k1", "github-copilot/claude-sonnet-5", "api.individual.githubcopilot.com/v1/messages", "X-Initiator:[user]"},
		{"GEMINI_API_KEY=k1 GOOGLE_API_KEY=other", "google/gemini-3.7-flash", "generativelanguage.googleapis.com/v1beta" + gemini, "X-Goog-Api-Key:[k1]"},
		{"GOOGLE_API_KEY=k1", "google/gemini-3.7-flash", "generativelanguage.googleapis.com/v1beta" + gemini, "X-Goog-Api-Key:[k1]"},
		{"GOOGLE_CLOUD_API_KEY=k1 GOOGLE_CLOUD_LOCATION=eu", "google-vertex/gemini-3.7-flash", "aiplatform.googleapis.com/v1/publishers/google" + gemini, "X-Goog-Api-Key:[k1]"},
		{"AWS_BEARER_TOKEN_BEDROCK=k1", "amazon-bedrock/m", "bedrock-runtime.us-east-1.amazonaws.com/model/m/converse-stream", "Authorization:[Bearer k1]"},
		{"AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=k1 AWS_REGION=eu-west-3", "amazon-bedrock/m", "bedrock-runtime.eu-west-3.amazonaws.com/model/m/converse-stream", "Credential=id/"},
	} {
		t.Run(test.name, func(t *testing.T) {
			n := fakeNetwork(t, map[string]string{test.place: "418 arrived"})
			t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			t.Setenv("AWS_CONFIG_FILE", os.DevNull)
			t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
			for pair := range strings.FieldsSeq(test.env) {
				name, value, _ := strings.Cut(pair, "=")
				t.Setenv(name, value)
			}
			r := provider.New(&config.Config{}, provider.Options{})
			_, err := ask(t, r, test.name, "x")
			wantText(t, err, "HTTP 418: arrived")
			wantText(t, n.sent[len(n.sent)-1], test.credential)
			wantText(t, r.Secrets(), "k1")
		})
	}
}

func TestSecretsIncludeWhatAnAdapterFound(t *testing.T) {
	fakeNetwork(t, nil)
	path := filepath.Join(t.TempDir(), "credentials")
	if err := os.WriteFile(path, []byte("[default]\naws_access_key_id=id\naws_secret_access_key=from-a-file\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", path)
	r := provider.New(&config.Config{}, provider.Options{})
	_, err := ask(t, r, "amazon-bedrock/m", "x")
	wantText(t, err, "cannot reach")
	wantText(t, r.Secrets(), "from-a-file")
}

func TestAPlanNeverGivesWayToAKey(t *testing.T) {
	isolate(t)
	issuer := chatgpttest.NewServer()
	defer issuer.Close()
	t.Setenv(chatgpt.ServerVariable, issuer.URL)
	t.Setenv("OPENAI_API_KEY", "paid-key")
	fresh := func() *provider.Router { return provider.New(&config.Config{}, provider.Options{}) }
	_, err := fresh().Describe(t.Context(), "chatgpt/"+chatgpttest.Model)
	wantText(t, err, "astralis login")

	account, err := chatgpt.Open(chatgpt.Options{})
	if err == nil {
		_, err = account.Login(t.Context(), chatgpt.LoginOptions{Show: func(link string) { wantText(t, chatgpttest.Browse(link), "<nil>") }})
	}
	if err != nil {
		t.Fatal(err)
	}
	r := fresh()
	if info := describe(t, r, ""); info.Name != "chatgpt/"+chatgpttest.Model || info.ContextWindow != 272000 {
		t.Fatalf("the default is %+v", info)
	}
	if reply, err := ask(t, r, "chatgpt/unlisted", "x"); err != nil || reply.Content.Text() != chatgpttest.Greeting {
		t.Errorf("got %+v, %v", reply, err)
	}
	wantText(t, r.Secrets(), "access-", "refresh-")
	wantText(t, r.Check(t.Context(), true), "signed in as "+chatgpttest.Email)

	issuer.Behave(chatgpttest.Behavior{Intercept: func(w http.ResponseWriter, _ *http.Request) bool {
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusUnauthorized)
		return true
	}})
	for range 2 {
		_, err = fresh().Describe(t.Context(), "")
		wantText(t, err, "sign-in has ended")
	}
	if _, err := account.Logout(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantText(t, describe(t, fresh(), "").Name, "openai/")
}
