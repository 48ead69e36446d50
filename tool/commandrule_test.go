//go:build unix

package tool_test

import (
	"testing"

	"github.com/astralis-go/astralis/tool"
)

func TestACommandRuleReadsALineAsBashDoes(t *testing.T) {
	policy := tool.Policy{"bash": tool.CommandRule{Commands: []string{"go test *", "grep 'a|b'"}, Patterns: []string{"tail -[0-9]+"}}}
	for _, command := range []string{"go test", `go test -run 'A|B' ./... 2>&1 | grep "a|b" | tail -5`, "go test >/dev/null"} {
		noError(t, policy.Check("bash", object{"command": command}))
	}
	refused(t, policy.Check("bash", object{"command": "go testify"}), "not an allowed")
	refused(t, policy.Check("bash", object{"command": `go test "$(rm a)"`}), "substitution")
}

func TestAStarAmongExtraCharsStandsForItself(t *testing.T) {
	policy := tool.Policy{"bash": tool.CommandRule{Commands: []string{"rm *", "ls"}, ExtraChars: "*"}}
	noError(t, policy.Check("bash", object{"command": "rm * && ls"}))
	refused(t, policy.Check("bash", object{"command": "rm -rf src"}), "not an allowed")
}

func TestListedCommandsMayUseTheShellsOwnWords(t *testing.T) {
	const loop = "for x in a b; do make; done"
	policy := tool.Policy{"bash": tool.CommandRule{Commands: []string{loop, "export CI=1", "CC=clang make"}, Patterns: []string{"time go .*"}}}
	for _, command := range []string{loop, "export CI=1 && CC=clang make", "time go vet"} {
		noError(t, policy.Check("bash", object{"command": command}))
	}
}
