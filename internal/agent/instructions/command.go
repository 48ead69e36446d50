package instructions

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/text/clip"
)

// Commands returns the skills and commands that the user may call with a slash.
// A built-in one gives way to any of theirs that has its name.
func (found *Found) Commands() []Skill {
	written := slices.DeleteFunc(slices.Clone(found.skills), func(s Skill) bool { return !s.ForUser })
	free := slices.DeleteFunc(builtins(), func(s Skill) bool { return indexOf(written, s.Name) >= 0 })
	return append(free, written...)
}

// NeedsArguments reports whether a menu should wait for more after the name.
func (s Skill) NeedsArguments() bool { return s.Hint != "" && !s.BuiltIn }

// FullName calls a skill even where something else has its name.
func (s Skill) FullName() string {
	if s.BuiltIn {
		return "astralis:" + s.Name
	}
	if s.Personal {
		return "user:" + s.Name
	}
	return "project:" + s.Name
}

// Help is the line that a menu shows for it.
func (s Skill) Help() string {
	if s.BuiltIn {
		return s.Description
	}
	if s.Personal {
		return "(yours) " + clip.Line(s.Description, 100)
	}
	return "(project) " + clip.Line(s.Description, 100)
}

// Command returns the one of [Found.Commands] that a name calls. An alias must call only one.
func (found *Found) Command(name string) (Skill, bool) {
	name = strings.ToLower(name)
	var byAlias []Skill
	for _, s := range append(found.Commands(), builtins()...) { // one that gave way keeps its full name
		if name == s.Name || name == s.FullName() {
			return s, true
		}
		if slices.Contains(s.aliases, name) {
			byAlias = append(byAlias, s)
		}
	}
	if len(byAlias) != 1 {
		return Skill{}, false
	}
	return byAlias[0], true
}

// Called returns the command that a message calls, if it does, and the arguments.
func (found *Found) Called(message string) (s Skill, args string, ok bool) {
	call, isCall := strings.CutPrefix(message, "/")
	if !isCall {
		return Skill{}, "", false
	}
	args = strings.TrimLeftFunc(call, func(r rune) bool { return !unicode.IsSpace(r) })
	s, ok = found.Command(strings.TrimSuffix(call, args))
	return s, strings.TrimSpace(args), ok
}

// Expand returns a message as the model is to have it. One that calls a command is followed
// by that command's text, with the arguments filled in. Any other stays as it is.
func (found *Found) Expand(message string) string {
	s, args, ok := found.Called(message)
	if !ok {
		return message
	}
	if s.BuiltIn {
		return fmt.Sprintf("%s\n\n<command>\n%s\n</command>", message, strings.TrimSpace(s.Body))
	}
	f := found.finder
	body := strings.NewReplacer("${CLAUDE_SKILL_DIR}", filepath.Dir(s.Real), "${CLAUDE_PROJECT_DIR}", f.root).Replace(s.Body)
	text := fmt.Sprintf("%s\n\n<command from=%q>\n%s\n</command>", message, f.forModel(s.Real), s.fill(body, args))
	if s.HasFolder() {
		text += "\nPaths in this skill start at its folder."
	}
	if !s.Personal && f.root != f.workspace {
		text += "\nIt may have been written to be used from " + f.root + "."
	}
	if inlineCommand.MatchString(body) {
		text += "\nThe commands marked with ! have not been run. Run those whose output you need."
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

var (
	// inlineCommand is one that another agent would run before its model saw the text.
	inlineCommand = regexp.MustCompile("(?m)(^|\\s)!`|^\\s*```!")
	// placeholder is "$" and a name or a number, which a backslash escapes. It takes in
	// the rest of a sum of money, such as $1.50 or $5M, which then stands for nothing.
	placeholder = regexp.MustCompile(`\\?\$(ARGUMENTS\[\d+\]|\d(?:[.,]\d|\w)*|[A-Za-z_]\w*)`)
	// argument is one word, or several in quotes.
	argument = regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`)
)

// fill replaces the placeholders in a command's body. What the user typed is never searched for more.
func (s Skill) fill(body, args string) string {
	var words []string
	for _, match := range argument.FindAllStringSubmatch(args, -1) {
		words = append(words, match[1]+match[2]+match[3])
	}
	values := map[string]string{"ARGUMENTS": args}
	for _, name := range s.Arguments {
		values[name] = ""
	}
	first, numbered := s.firstNumber(body)
	for i, word := range words {
		values[fmt.Sprintf("ARGUMENTS[%d]", i)] = word
		if numbered && first+i < 10 {
			values[strconv.Itoa(first+i)] = word
		}
		if i < len(s.Arguments) {
			values[s.Arguments[i]] = word
		}
	}
	return placeholder.ReplaceAllStringFunc(body, func(written string) string {
		plain, escaped := strings.CutPrefix(written, `\`)
		value, known := values[plain[1:]]
		switch {
		case !known:
			return written
		case escaped:
			return plain
		}
		return value
	})
}

// firstNumber returns the number of the first argument, and whether numbers stand for arguments at all.
//
// Older commands count from $1, and newer ones from $0. In a code block most belong to
// a script or a query, so they count there only if the command takes arguments in no other way.
func (s Skill) firstNumber(body string) (first int, numbered bool) {
	parts := partsOf(body)
	codeCounts := s.Hint != "" && !strings.Contains(body, "$ARGUMENTS")
	first = 1
	for _, match := range placeholder.FindAllStringIndex(body, -1) {
		written := body[match[0]:match[1]]
		if len(written) != 2 || !unicode.IsDigit(rune(written[1])) || parts[match[0]] == codeBlock && !codeCounts {
			continue
		}
		numbered = true
		if written == "$0" {
			first = 0
		}
	}
	return first, numbered
}
