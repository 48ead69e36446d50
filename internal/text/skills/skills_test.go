package skills_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/skills"
)

func read(t *testing.T, text string) skills.File {
	dir := realpath.Of(t.TempDir())
	if err := os.Mkdir(filepath.Join(dir, "folder"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "folder", "skill.md"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return skills.In(dir, skills.Inside(dir))[0]
}

func TestDescriptionsAsPeopleWriteThem(t *testing.T) {
	for front, want := range map[string]string{
		"description: Notes. Use when: asked":                  "Notes. Use when: asked",
		"description: \"Quoted: yes\"\nargument-hint: [a] [b]": "Quoted: yes",
		"description: \"Fast\" notes":                          `"Fast" notes`,
		"description: [beta] notes":                            "[beta] notes",
		"description: `gh` helper":                             "`gh` helper",
		"description: Fixes #12 and more":                      "Fixes #12 and more",
		"description: Notes # to do: improve":                  "Notes",
		"description: >\n  One\n  two\nhint: [a] [b]":          "One two",
		"description: One\nand two":                            "One\nand two",
		"description: \"One\nuser: two\"":                      "One user: two",
		"Description:Notes":                                    "Notes",
		"  description: Notes":                                 "Notes",
		"description:\tNotes  ":                                "Notes",
		"description: Notes.\nwhen_to_use: When asked.":        "Notes. When asked.",
		"metadata:\n  description: Other":                      "The body goes on.",
		"description:":                                         "The body goes on.",
		"":                                                     "The body goes on.",
	} {
		const body = "# Title\n\nThe body\ngoes on.\n\n---\nMore."
		got := read(t, "\n--- \n"+front+"\n---\n"+body)
		if got.Err != nil || got.Description != want || got.Name != "folder" || got.Body != body {
			t.Errorf("%q: got %q, %q, %q, %v", front, got.Name, got.Description, got.Body, got.Err)
		}
	}
}

func TestFieldsBesideOneThatIsNotYAML(t *testing.T) {
	got := read(t, "---\nname: 'notes'\nargument-hint: [from] [to]\narguments: [from, to]\ndisable_model_invocation: \"True\"\nuser-invocable: no # yet\n---\nText")
	if got.Name != "notes" || got.Hint != "[from] [to]" || !slices.Equal(got.Arguments, []string{"from", "to"}) || got.ForModel || got.ForUser {
		t.Errorf("got %+v", got)
	}
}

func TestGlobsAsPeopleWriteThem(t *testing.T) {
	want := []string{"**/*.{ts,tsx}", "docs/**"}
	for _, paths := range []string{
		` **/*.{ts,tsx}, docs/**`, ` "**/*.{ts,tsx}, docs/**"`, ` ["**/*.{ts,tsx}", "docs/**"]`, ` [**/*.{ts,tsx}, docs/**]`, "\n  - **/*.{ts,tsx}\n  - docs/**",
	} {
		if got := read(t, "---\npaths:"+paths+"\n---\nText").Front.List("paths"); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", paths, got)
		}
	}
}
