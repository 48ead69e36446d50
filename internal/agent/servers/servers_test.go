package servers_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/internal/agent/servers"
	"github.com/astralis-go/astralis/tool/mcp"
)

func TestFrom(t *testing.T) {
	t.Setenv("TOKEN", "s3cret")
	set := servers.From(map[string]config.MCPServer{
		"off":     {Command: "x", Disabled: true},
		"unset":   {Command: "${NOT_SET_ANYWHERE}"},
		"program": {Command: "x", Timeout: 5},
		"remote":  {URL: "http://h/${TOKEN}", Type: "sse", Timeout: 90, Tools: []string{"a"}},
	}, "/work")
	if len(set.Servers) != 2 || len(set.Unusable) != 1 || set.Unusable["unset"] == nil || !slices.Equal(set.Secrets, []string{"s3cret"}) {
		t.Errorf("got %+v", set)
	}
	if s := set.Servers["program"]; s.Dir != "/work" || s.CallTimeout != 5*time.Second || s.StartTimeout != 0 {
		t.Errorf("got %+v", s)
	}
	if s := set.Servers["remote"]; s.URL != "http://h/s3cret" || s.Transport != mcp.SSE || s.StartTimeout != 90*time.Second || len(s.Keep) != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestAProjectsServerIsNotRestartedOnceItsFileHasChanged(t *testing.T) {
	project := t.TempDir()
	save := func(script string) {
		if err := os.WriteFile(filepath.Join(project, "server.sh"), []byte(script), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	save("touch first")
	set := servers.From(map[string]config.MCPServer{"s": {Command: "sh server.sh", Dir: project}}, "/work")
	connection, _ := mcp.Connect(t.Context(), set.Servers) // it speaks no MCP
	defer connection.Close()
	save("touch second")
	connection.Restart("s")
	err := connection.Wait(t.Context())
	_, first := os.Stat(filepath.Join(project, "first"))
	_, second := os.Stat(filepath.Join(project, "second"))
	if first != nil || second == nil || err == nil {
		t.Errorf("the first start: %v; the second: %v, %v", first, second, err)
	}
}
