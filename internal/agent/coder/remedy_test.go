package coder_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/coder"
	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/journal"
)

func TestRemedyForAFileTool(t *testing.T) {
	home := realpath.Of(t.TempDir())
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, "")
	}
	for _, name := range []string{"project", "notes"} {
		if err := os.Mkdir(filepath.Join(home, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	agent, err := coder.New(coder.Options{Workspace: filepath.Join(home, "project"), RunsDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer agent.Close()

	for _, c := range []struct {
		permission       mode.Permission
		tool, path, want string
	}{
		{mode.Allow, "read", "~/notes/a", "--add-dir " + home + "/notes"},
		{mode.Allow, "ls", "../notes", "--add-dir " + home + "/notes"},
		{mode.Allow, "read", "../notes/.env", ""},
		{mode.Allow, "read", "/proc/self/environ", ""},
		{mode.Allow, "read", "~/diary", ""},
		{mode.AskFirst, "read", "../notes/a", "--read-policy allow --add-dir " + home + "/notes"},
		{mode.AskFirst, "read", "/etc/passwd", "--read-policy allow"},
		{mode.AskFirst, "edit", "a", "--write-policy allow"},
		{mode.AskFirst, "edit", ".env", ""},
	} {
		if err := agent.SetPermissions(mode.Permissions{Read: c.permission, Write: c.permission, Shell: mode.Deny}); err != nil {
			t.Fatal(err)
		}
		args, _ := json.Marshal(map[string]string{"path": c.path})
		if got := strings.Join(agent.Remedy(journal.Question{Tool: c.tool, Args: args}), " "); got != c.want {
			t.Errorf("%s %s under %s: got %q, want %q", c.tool, c.path, c.permission, got, c.want)
		}
	}
}
