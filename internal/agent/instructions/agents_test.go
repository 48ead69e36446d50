package instructions_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/astralis-go/astralis/internal/agent/instructions"
	"github.com/astralis-go/astralis/internal/settings"
)

func findIn(t *testing.T, all files) *instructions.Found {
	return instructions.NewFinder(lay(t, all), settings.AllPersonalFiles).Find()
}

func TestADefinitionsToolsAreReadAsPeopleWriteThem(t *testing.T) {
	ours := []string{"read", "find", "grep", "edit", "write", "bash", "mcp__db__query"}
	for front, wanted := range map[string]string{
		"":                                  "read find grep edit write bash mcp__db__query",
		"tools:":                            "read find grep edit write bash mcp__db__query",
		`tools: "*"`:                        "read find grep edit write bash mcp__db__query",
		"tools: Read, Grep, Glob":           "read find grep, only reads",
		`tools: ["Read", "MultiEdit"]`:      "read edit",
		"tools:\n  - read\n  - Bash":        "read bash",
		"tools: []":                         ", only reads",
		"tools: Read, Bash(git diff:*)":     "read, only reads",
		"tools: Read, mcp__db":              "read mcp__db__query",
		"tools: mcp__db__*":                 "mcp__db__query",
		"tools: mcp__db__q*":                "mcp__db__query",
		"disallowedTools: mcp__*__query":    "read find grep edit write bash",
		"tools: Read, KillShell":            "read, only reads",
		"disallowedTools: Write, Edit":      "read find grep bash mcp__db__query",
		"disallowedTools: Bash(rm -rf:*)":   "read find grep edit write mcp__db__query",
		"tools: Bash\npermissionMode: plan": "bash, only reads",
	} {
		text := "---\nname: Code Reviewer\ndescription: Reviews. Example: this\n" + front + "\n---\n\nBe picky.\n"
		for _, text := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
			agent, _ := findIn(t, files{".claude/agents/any.md": text}).Agent("code-reviewer")
			got := strings.Join(slices.DeleteFunc(slices.Clone(ours), func(name string) bool { return !agent.Allows(name) }), " ")
			if agent.ReadOnly {
				got += ", only reads"
			}
			if got != wanted || agent.Description != "Reviews. Example: this" || agent.Instructions != "Be picky." {
				t.Errorf("%q gives %q, want %q: %+v", text, got, wanted, agent)
			}
		}
	}
}

func TestTheNearestDefinitionWinsAndTheRestAreExplained(t *testing.T) {
	found := findIn(t, files{
		".agents/agents/tester.md":       skill("the project's"),
		"../.claude/agents/tester.md":    skill("the user's"),
		"../.agents/agents/team/mine.md": "---\ndescription: d\npermissionMode: bypassPermissions\ntools: Raed, Glob, WebSearch, mcp__db\n---",
		".claude/agents/README.md":       "About these.",
		".claude/agents/notes.md":        "No front matter.",
		".claude/agents/link.md":         "-> ../../../private.md",
		"../private.md":                  skill("outside the project"),
	})
	var got []string
	for _, agent := range found.Agents() {
		got = append(got, fmt.Sprint(agent.Name, ", ", agent.Description, ", ", agent.Personal))
	}
	if wanted := []string{"tester, the project's, false", "mine, d, true"}; !slices.Equal(got, wanted) {
		t.Errorf("got %q, want %q", got, wanted)
	}
	want(t, fmt.Sprint(found.Entries), "another sub-agent has the name tester", "needs a description", "link.md is left out", "not built in: raed; ignored: permissionMode", "!README")
}
