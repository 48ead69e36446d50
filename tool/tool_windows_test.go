package tool_test

import (
	"strings"
	"testing"

	"github.com/astralis-go/astralis/sandbox"
	"github.com/astralis-go/astralis/tool"
)

func TestWhatWindowsLacksNamesWSL(t *testing.T) {
	dir := t.TempDir()
	_, files := tool.NewSet(tool.Policy{"read": tool.PathRule{Root: dir, Allow: []string{"**"}}}, tool.Read())
	_, box := sandbox.New(sandbox.Config{Workspace: dir})
	bash := tool.AgentBash(dir, nil, tool.AgentBashOptions{Outside: func() bool { return true }})
	_, command := bash.Run(t.Context(), tool.Call{Args: []byte(`{"command":"true"}`)})
	for _, err := range []error{files, box, command} {
		if err == nil || !strings.Contains(err.Error(), "WSL") {
			t.Errorf("got %v", err)
		}
	}
	if sandbox.Visible(sandbox.Config{Workspace: dir})(dir) {
		t.Error("the workspace is visible")
	}
}
