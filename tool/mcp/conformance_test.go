//go:build unix

package mcp_test

import (
	"context"
	"crypto"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/dev/need"
	"github.com/astralis-go/astralis/tool"
	"github.com/astralis-go/astralis/tool/mcp"
)

// clientScenarios is how many the version that .ci/run installs has.
const clientScenarios = 26

// In these scenarios the right course is to give up.
var hopelessScenarios = []string{"auth/resource-mismatch", "auth/scope-retry-limit"}

// TestConformance has the protocol's own suite run this test binary against each of its client scenarios.
func TestConformance(t *testing.T) {
	results := t.TempDir()
	suite := exec.Command(need.Program(t, "mcp-conformance"),
		"client", "--suite", "all", "--command", os.Args[0], "--timeout", "120000", "--output-dir", results)
	// Tokens are kept by address, so those of an earlier run would spare a login on any port that is used again.
	suite.Env = append(os.Environ(), "ROLE=conformance", "GORACE=atexit_sleep_ms=0", "XDG_CONFIG_HOME="+t.TempDir())
	out, _ := suite.CombinedOutput() // the results say more than its status

	ran := 0
	timestamp := regexp.MustCompile(`-\d{4}-\d\d-\d\dT[^/]*/checks.json$`)
	err := fs.WalkDir(os.DirFS(results), ".", func(path string, _ fs.DirEntry, err error) error {
		if timestamp.MatchString(path) {
			ran++
			name := timestamp.ReplaceAllString(path, "")
			t.Run(name, func(t *testing.T) { judgeScenario(t, name, filepath.Join(results, filepath.Dir(path))) })
		}
		return err
	})
	if err != nil || ran != clientScenarios {
		t.Errorf("%d scenarios ran, want %d: %v\n%s", ran, clientScenarios, err, out)
	}
}

func judgeScenario(t *testing.T, name, dir string) {
	read := func(file string) []byte {
		data, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	var checks []struct {
		ID, Status, Description, ErrorMessage string
		Details                               struct{ SlightlyLate bool }
	}
	if err := json.Unmarshal(read("checks.json"), &checks); err != nil {
		t.Fatal(err)
	}
	passed := 0
	for _, check := range checks {
		switch {
		case check.Status == "SUCCESS":
			passed++
		case check.Status == "INFO", check.Details.SlightlyLate: // a busy machine makes any client late
		default:
			t.Errorf("%s: %s: %s %s", check.ID, check.Status, check.Description, check.ErrorMessage)
		}
	}
	if passed == 0 {
		t.Error("no check passed")
	}
	want := "done\n"
	if slices.Contains(hopelessScenarios, name) {
		want = "gave up\n"
	}
	if got := string(read("stdout.txt")); got != want {
		t.Errorf("the client printed %q, want %q: %s", got, want, read("stderr.txt"))
	}
}

// conformanceClient is what the suite starts, with the address of a scenario's server.
func conformanceClient(address string) {
	if err := useEverything(context.Background(), address); err != nil {
		fmt.Println("gave up")
		fmt.Fprintln(os.Stderr, err)
		return
	}
	fmt.Println("done")
}

// useEverything calls each tool of a server, and logs in when it is told to, as a user would.
func useEverything(ctx context.Context, address string) error {
	oauth, err := scenarioOAuth()
	if err != nil {
		return err
	}
	server := mcp.Server{URL: address, OAuth: oauth}
	c := mcp.Start(map[string]mcp.Server{"s": server}, mcp.Options{
		Elicit: func(context.Context, mcp.Question) (mcp.Answer, error) { return mcp.Answer{Action: mcp.Accept}, nil },
	})
	defer c.Close()
	use := func() error {
		if err := c.Wait(ctx); err != nil {
			return err
		}
		for _, offered := range c.Tools() {
			var call tool.Call
			if offered.Name == "mcp__s__add_numbers" {
				call.Args = json.RawMessage(`{"a":2,"b":3}`)
			}
			if _, err := offered.Run(ctx, call); err != nil {
				return err
			}
		}
		return nil
	}
	err = use()
	for logins := 0; errors.Is(err, mcp.ErrNeedsLogin) && logins < 2; logins++ {
		if err := mcp.Login(ctx, server, mcp.LoginOptions{Show: browse}); err != nil {
			return err
		}
		c.Restart("s")
		err = use()
	}
	return err
}

// browse plays a user who agrees at once, so that the link leads straight back to the callback.
func browse(link string) {
	if resp, err := http.Get(link); err == nil {
		resp.Body.Close()
	}
}

// scenarioOAuth returns the settings that a scenario's user is taken to have.
func scenarioOAuth() (mcp.OAuth, error) {
	scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	if scenario == "auth/basic-cimd" {
		return mcp.OAuth{ClientID: "https://conformance-test.local/client-metadata.json"}, nil
	}
	var given struct {
		ClientID     string `json:"client_id"`
		ClientSecret string `json:"client_secret"`
		Key          string `json:"private_key_pem"`
		Issuer       string `json:"idp_issuer"`
		IssuerClient string `json:"idp_client_id"`
		IDToken      string `json:"idp_id_token"`
	}
	if text := os.Getenv("MCP_CONFORMANCE_CONTEXT"); text != "" {
		if err := json.Unmarshal([]byte(text), &given); err != nil {
			return mcp.OAuth{}, err
		}
	}
	oauth := mcp.OAuth{ClientID: given.ClientID, ClientSecret: given.ClientSecret}
	block, _ := pem.Decode([]byte(given.Key))
	switch {
	case block != nil:
		key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
		if err != nil {
			return mcp.OAuth{}, err
		}
		oauth.Unattended = &mcp.Unattended{Key: key.(crypto.Signer)}
	case given.IDToken != "":
		user := &mcp.SingleSignOn{Issuer: given.Issuer, ClientID: given.IssuerClient, IDToken: given.IDToken}
		oauth.Unattended = &mcp.Unattended{SingleSignOn: user}
	case strings.HasPrefix(scenario, "auth/client-credentials"):
		oauth.Unattended = &mcp.Unattended{}
	}
	return oauth, nil
}
