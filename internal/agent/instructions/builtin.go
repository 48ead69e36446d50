package instructions

import (
	_ "embed" // for the commands' texts

	"github.com/astralis-go/astralis/internal/text/skills"
)

var (
	//go:embed builtin/init.md
	initText string
	//go:embed builtin/review.md
	reviewText string
)

// builtins returns the commands that come with Astralis, and are only a prompt.
func builtins() []Skill {
	return []Skill{
		{BuiltIn: true, File: skills.File{
			Name: "init", Hint: "[WISHES]", Description: "study the project, and write or improve its AGENTS.md", Body: initText,
		}},
		{BuiltIn: true, ReadOnly: true, File: skills.File{
			Name: "review", Hint: "[BRANCH|COMMIT|FOCUS]", Description: "review uncommitted work, a branch or a commit, and change nothing", Body: reviewText,
		}},
	}
}
