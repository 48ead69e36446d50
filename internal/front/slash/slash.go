// Package slash reads the commands that a user types, for chat and for editors alike.
package slash

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/text/suggest"
)

// Parse splits a message that starts with a slash. A path is not a command.
func Parse(message string) (name, args string, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimRight(message, " \n"), "/")
	name, args = CutWord(rest)
	return name, args, ok && !strings.ContainsAny(name, "/*")
}

// CutWord cuts text at its first white space.
func CutWord(text string) (word, rest string) {
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	return strings.TrimSuffix(text, rest), strings.TrimSpace(rest)
}

// aliases are the names that other agents have, each with what it stands for here.
var aliases = map[string]string{
	"?":           "help",
	"about":       "session",
	"approvals":   "mode",
	"auth":        "login",
	"bashes":      "jobs",
	"branch":      "fork",
	"chat":        "sessions",
	"clear":       "new",
	"clone":       "fork",
	"code-review": "review",
	"commands":    "help",
	"compress":    "compact",
	"config":      "settings",
	"connect":     "login",
	"continue":    "sessions",
	"cost":        "session",
	"effort":      "reasoning",
	"exit":        "quit",
	"history":     "sessions",
	"keybindings": "hotkeys",
	"keymap":      "hotkeys",
	"mcps":        "mcp",
	"memory":      "context",
	"models":      "model",
	"permissions": "mode",
	"ps":          "jobs",
	"q":           "quit",
	"reset":       "new",
	"restore":     "undo",
	"resume":      "sessions",
	"rewind":      "undo",
	"sandbox":     "mode",
	"search":      "sessions",
	"shortcuts":   "hotkeys",
	"skills":      "context",
	"stats":       "session",
	"status":      "session",
	"summarize":   "compact",
	"tasks":       "jobs",
	"theme":       "settings theme",
	"themes":      "settings theme",
	"thinking":    "reasoning",
	"usage":       "session",
}

// Aliases returns every alias, in order.
func Aliases() []string { return slices.Sorted(maps.Keys(aliases)) }

// Resolve returns the one of the known commands that a name calls, with its arguments.
// A name that is known is never taken as an alias. Letter case does not matter.
func Resolve(typed, args string, known []string) (name, allArgs string, ok bool) {
	name = strings.ToLower(typed)
	if slices.Contains(known, name) {
		return name, args, true
	}
	name, first := CutWord(aliases[name])
	return name, strings.TrimSpace(first + " " + args), slices.Contains(known, name)
}

// Unknown returns the error for a name that calls none of the known commands.
func Unknown(name string, known []string) error {
	const asText = "or start with a space to send it as a message"
	if meant := meantBy(strings.ToLower(name), known); meant != "" {
		return fmt.Errorf("there is no command /%s; try /%s, %s", name, meant, asText)
	}
	return fmt.Errorf("there is no command /%s; see /help, %s", name, asText)
}

// meantBy returns the command of which a name, or of whose alias it, is a slip of the fingers.
func meantBy(name string, known []string) string {
	for _, candidate := range slices.Concat(known, Aliases()) {
		if meant, _, ok := Resolve(candidate, "", known); ok && suggest.IsSlip(name, candidate) {
			return meant
		}
	}
	return ""
}
