package settings_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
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

// save makes text the user's settings, and returns the file's path.
func save(t *testing.T, text string) string {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	path, err := settings.Path()
	if err == nil {
		err = os.Mkdir(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = os.WriteFile(path, []byte(text), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	want := settings.Settings{Mode: mode.Auto, Grants: settings.Grants{AllowCommands: []string{"curl http://a/*"}}, Sandbox: settings.Sandbox{Network: true}}
	for _, text := range []string{
		`{"mode": "auto", "allowCommands": ["curl http://a/*"], "sandbox": {"network": true}}`,
		`{"mode": "auto", "allow-commands": ["curl http://a/*"], "sandbox.network": "on"}`,
		`{"$schema": "x", "//": "mine", "_comment": "too", "Mode": "Auto ", "allow_commands": "curl http://a/*", "SANDBOX": {"Network": "true"}, "theme": null}`,
		"\uFEFF// mine\r\n{\"mode\": \"auto\", /* why */\r\n\"allow-commands\": [\"curl http://a/*\",],\r\n\"sandbox\": {\"network\": true,},} // end",
	} {
		save(t, text)
		if got, err := settings.Load(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", " \n", "// nothing yet", "{}"} {
		save(t, text)
		if got, err := settings.Load(); err != nil || !reflect.DeepEqual(got, settings.Settings{}) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

// What is written is read by other code, so this keeps the two in step.
func TestEverySettingSurvivesTheFile(t *testing.T) {
	save(t, "")
	dir := t.TempDir()
	var want settings.Settings
	err := settings.Update(func(s *settings.Settings) error {
		for _, key := range s.Keys(dir) {
			switch field := key.Field.(type) {
			case *[]string:
				*field = []string{key.Name, "two"}
			case *string:
				*field = key.Name
			default:
				if err := key.Set(key.Choices[0]); err != nil {
					return err
				}
			}
		}
		want = *s
		return nil
	})
	if got, loadErr := settings.Load(); err != nil || loadErr != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, %v; want %+v", got, err, loadErr, want)
	}
}

func TestMistakesAreToldPlainly(t *testing.T) {
	for text, says := range map[string]string{
		"\n\n{\"allow-comands\": []}":               `line 3: there is no setting "allow-comands"; did you mean allow-commands?`,
		`{"sandbox": {"netwrk": true}}`:             "did you mean sandbox.network?",
		`{"mode": "yolo"}`:                          `mode is "yolo", but must be one of read-only, ask`,
		`{"allow-git": "maybe"}`:                    "allow-git must be true or false",
		`{"allow-git": []}`:                         "allow-git must be true or false",
		`{"allow-hosts": [1]}`:                      "allow-hosts must be a list of texts in quotes",
		`{"model": ["a"]}`:                          "model must be one text",
		`{"allowGit": true, "allow-git": false}`:    "allow-git is given twice",
		`{"mode": "ask", "mode": "auto"}`:           `"mode" is given twice`,
		`{"mode": "ask"`:                            "ends too soon",
		`{"permissions": {"allow": ["Bash(ls)"]}}`:  "another agent's setting",
		`{"project.allow-git": true}`:               "does not say which project",
		`{"projects": {"/p": {"mode": "unbound"}}}`: `there is no setting "mode"`,
		`["auto"]`:                               "between { and }",
		"{\"mode\": \"auto\"\n\"model\": \"m\"}": "line 2: it is not JSON from `\"model",
		`{“mode”: “auto”}`:                       "straight double quotes",
		strings.Repeat("[", 1<<20):               "not JSON",
	} {
		save(t, text)
		if _, err := settings.Load(); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%.50s: got %v, want %q", text, err, says)
		}
	}
}

func TestUpdateLeavesTheRestOfTheFile(t *testing.T) {
	path := save(t, `// Mine.
{
  "theme": "light",
  /* The tests. */
  "allow-commands": [
    "curl http://a/*", // a mirror
  ],
  "projects": null,
  "sandbox.network": "on", // for npm
}
`)
	const want = `// Mine.
{
  /* The tests. */
  "allow-commands": [
    "curl http://a/*",
    "ls"
  ],
  "sandbox.network": "on", // for npm
  "sandbox": {
    "env": [
      "CI"
    ]
  }
}
// a mirror
`
	dir := t.TempDir()
	for _, change := range []func(*settings.Settings){
		func(s *settings.Settings) { s.Project(dir).AllowGit = true },
		func(s *settings.Settings) { s.Theme = "" },
		func(s *settings.Settings) { s.AllowCommands = append(s.AllowCommands, "ls") },
		func(s *settings.Settings) { s.Sandbox.Env = []string{"CI"} },
		func(s *settings.Settings) { s.Project(dir).AllowGit = false },
	} {
		err := settings.Update(func(s *settings.Settings) error {
			change(s)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("got\n%s", got)
	}
}
