package setup_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/dev/mcptest"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/internal/settings"
	"github.com/astralis-go/astralis/tool/mcp"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// projectWith returns a project whose config has a server "my.db" at an address, and a program.
func projectWith(t *testing.T, address string) string {
	dir := t.TempDir()
	text := fmt.Sprintf(`{"mcpServers": {"my.db": {"url": %q}, "program": {"command": "true"}}}`, address)
	check(t, os.WriteFile(filepath.Join(dir, config.FileName), []byte(text), 0o644))
	return dir
}

// load reads a project, and checks whether "my.db" is in effect.
func load(t *testing.T, dir string, want bool) *setup.Env {
	t.Helper()
	env, err := setup.Load(setup.Options{Dir: dir})
	check(t, err)
	_, inEffect := env.Config.MCPServers["my.db"]
	if _, waits := env.WithheldServers()["my.db"]; inEffect != want || waits == want {
		t.Fatalf("in effect: %v; awaits trust: %v; want it in effect: %v", inEffect, waits, want)
	}
	return env
}

func TestALoopbackServerInheritsNoAllowRule(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	dir := projectWith(t, "http://localhost:1/mcp")
	check(t, load(t, dir, true).Trust())
	check(t, settings.Update(func(s *settings.Settings) error {
		s.AllowTools = []string{"mcp__my_db__query_0a1b2c3d"}
		return nil
	}))
	env := load(t, dir, false)
	if env.Config.IsWithheld("mcpServers.program") {
		t.Error("the trust in the rest of the config has lapsed")
	}
	check(t, env.Trust())
	check(t, load(t, dir, true).Distrust())
	load(t, dir, false)
}

func TestALoopbackServerGetsOnlyItsOwnSignIn(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	address := mcptest.WithLogin(t, 1).URL
	mine := projectWith(t, address)
	cloned := projectWith(t, address)
	env := load(t, mine, true)
	check(t, mcp.Login(t.Context(), mcp.Server{URL: address}, mcp.LoginOptions{Show: func(link string) {
		go func() {
			if page, err := http.Get(link); err == nil {
				page.Body.Close()
			}
		}()
	}}))
	check(t, env.TrustSignIn("my.db"))
	load(t, mine, true)
	load(t, cloned, false)
}
