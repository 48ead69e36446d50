package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/clitest"
)

// realUser has no config, and finds only the server that ASTRALIS_TEST_SERVER names.
func realUser(t *testing.T) (u *user, baseURL string) {
	if baseURL = os.Getenv("ASTRALIS_TEST_SERVER"); baseURL == "" {
		t.Skip("set ASTRALIS_TEST_SERVER to the base URL of a llama-server or Ollama")
	}
	return &user{t, clitest.NewBareUser(t, "ASTRALIS_LOCAL_SERVERS="+baseURL)}, baseURL
}

func (u *user) checkPipeline(flags ...string) {
	u.Helper()
	out := u.run(append([]string{"run", "workflow.go", "--input", `{"text":"The export button crashes."}`}, flags...)...)
	var result struct{ Category, Summary string }
	if err := json.Unmarshal([]byte(out), &result); err != nil || !slices.Contains([]string{"bug", "feature", "question"}, result.Category) || result.Summary == "" {
		u.Errorf("the result is %s", out)
	}
	u.Log(out)
	if events := u.run("journal", "last"); strings.Count(events, "inference_response") != 2 || !strings.Contains(events, "run_end") {
		u.Errorf("the journal is:\n%s", events)
	}
}

func TestRealServerRunsANewProjectAndATask(t *testing.T) {
	u, baseURL := realUser(t)
	u.run("init", "pipeline", "project")
	u.Dir = filepath.Join(u.Dir, "project")
	probe, _ := u.command("doctor", "--probe").Output() // it fails for a model too small to call a tool unforced
	if !strings.Contains(string(probe), "\nok    probe: ") {
		u.Errorf("the probe had no typed answer:\n%s", probe)
	}
	u.checkPipeline()
	if reply := u.run("run", "Say hello, and use no tool.", "--mode", "read-only"); strings.TrimSpace(reply) == "" {
		t.Error("the task has no reply")
	}

	var models []struct{ Name string }
	u.check(json.Unmarshal([]byte(u.run("models", "--json")), &models))
	_, id, _ := strings.Cut(models[0].Name, "/")
	for _, api := range []string{"openai-completions", "openai-responses", "anthropic-messages"} {
		t.Run(api, func(t *testing.T) {
			u := &user{t, u.User}
			u.Write("api.json", fmt.Sprintf(`{"providers": {"real": {"baseUrl": %q, "api": %q, "models": [{"id": %q, "contextWindow": 8192, "maxTokens": 512}]}}}`, baseURL, api, id))
			u.checkPipeline("--config", "api.json")
			if reply := u.run("run", "Say hello, and use no tool.", "--mode", "read-only", "--config", "api.json"); strings.TrimSpace(reply) == "" {
				t.Error("the task has no reply")
			}
		})
	}
}
