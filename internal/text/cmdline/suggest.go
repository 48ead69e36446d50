package cmdline

import (
	"slices"
	"strings"
)

// Suggest returns a rule that allows the command, for a person to accept. It is wide, as
// in "go test *", only for a command that is known to be [routine]; for any other it is exact.
// There is none for one such as "rm *", whose exact text would be read as a wide rule.
func (c Command) Suggest() (rule string, ok bool) {
	n := routineWords(c.Args)
	if n == 0 {
		return c.Text, !c.endsInStar()
	}
	kept := c.words[:len(c.words)-len(c.Args)+n]
	return strings.Join(mapped(kept, func(w word) string { return w.text }), " ") + " *", true
}

// routineWords returns how many of the first arguments name a routine command, or 0.
func routineWords(args []string) int {
	for _, entry := range routine {
		choices := strings.Fields(entry)
		if len(args) >= len(choices) && slices.EqualFunc(args[:len(choices)], choices, isOneOf) {
			return len(choices)
		}
	}
	return 0
}

func isOneOf(arg, choices string) bool {
	if choices == "NAME" {
		return arg != "" && arg[0] != '-' && strings.Trim(arg, nameChars) == ""
	}
	return slices.Contains(strings.Split(choices, "|"), arg)
}

const nameChars = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:"

// routine lists the commands that look, build, test or format. A word has its choices
// between bars, and NAME is any script of the project's.
//
// It lists what is safe, since no list of what is not could be complete. Left out are
// programs whose arguments are code or a command (env, xargs, find, sed, awk, npx, go run),
// those that destroy (rm, mv, git reset), and builtins that evaluate a name (printf, test).
var routine = []string{
	"cd|pwd|echo|ls|tree|cat|head|tail|wc|nl|stat|file|du|which|basename|dirname|realpath",
	"grep|rg|diff|cmp|cut|tr|jq|mkdir|touch|sleep",
	"git status|diff|log|show|blame|ls-files|rev-parse|add|commit",
	"go test|build|vet|fmt|list|doc|version",
	"go mod tidy|download|verify|graph|why",
	"gofmt|goimports|staticcheck",
	"golangci-lint run",
	"cargo test|build|check|clippy|fmt|doc|tree|bench",
	"npm|pnpm|yarn|bun test",
	"npm|pnpm run NAME",
	"tsc|eslint|prettier|jest|vitest",
	"pytest|mypy|pyright|ruff|black|flake8|pylint",
	"python|python3 -m pytest|unittest|mypy",
	"uv|poetry run pytest|mypy|ruff",
	"mvn|./mvnw test|compile|package|verify",
	"gradle|./gradlew test|build|check",
	"dotnet|swift test|build",
	"bundle exec rspec|rubocop",
	"mix test|compile",
}
