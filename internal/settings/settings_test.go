package settings_test

import (
	"path/filepath"
	"reflect"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/settings"
)

// The file is as the first release writes it, and must never be edited.
func TestSettingsOfTheFirstFormatOpenWhole(t *testing.T) {
	dir, err := filepath.Abs("../../testdata/format1/config")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("XDG_CONFIG_HOME", dir)
	want := settings.Settings{
		Mode: mode.Sandboxed, Model: "local/m", Grants: settings.Grants{AllowCommands: []string{"go test ./..."}}, AllowTools: []string{"mcp__docs__search"},
		Sandbox:       settings.Sandbox{Network: true, ReadOnly: []string{"~/data"}, Writable: []string{"~/out"}, Env: []string{"CI", "LEVEL=2"}},
		Observability: true, ExpandedToolCalls: true, Theme: "light", KeyBindings: []string{"newline=alt+enter"},
	}
	if got, err := settings.Load(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
