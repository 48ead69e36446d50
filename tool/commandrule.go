package tool

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/text/cmdline"
	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A CommandRule allows the shell commands that it lists. A line is read as bash reads
// it, and may join commands with &&, ||, | and ; if every one of them is allowed. It may
// redirect among the standard streams and to /dev/null. It may have no other redirection,
// and no variable, substitution, loop or comment.
type CommandRule struct {
	// Arg names the argument to check. The default is "command".
	Arg string
	// Commands match word for word, however a word is quoted. A last word * stands for any
	// further arguments. Use that with care, since most programs have an option that runs another.
	Commands []string
	// Patterns are regular expressions that must match a command in full, as it is written.
	// Such a command may have only letters, digits, spaces and _-./:=,@+%.
	Patterns []string
	// ExtraChars are permitted too. They can't be any of ;&|<>$(){}\` or a
	// control character. With * among them, a * in Commands stands only for itself.
	ExtraChars string
}

const (
	alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	plainChars   = alphanumeric + " _-./:=,@+%"
	shellSyntax  = ";&|<>$(){}\\`"
)

func (r CommandRule) commandArg() string { return cmp.Or(r.Arg, "command") }

func (r CommandRule) compile() (check, error) {
	switch {
	case len(r.Commands)+len(r.Patterns) == 0:
		return nil, errors.New("a CommandRule needs at least one command or pattern")
	case strings.ContainsAny(r.ExtraChars, shellSyntax) || strings.ContainsFunc(r.ExtraChars, unicode.IsControl):
		return nil, fmt.Errorf("ExtraChars can't hold a control character or any of %s", shellSyntax)
	}
	r.Commands = slices.Clone(r.Commands)
	for _, listed := range r.Commands {
		// One such as "for x in a b; do make; done" is not understood, but can match as a whole.
		if _, err := commandsOf(listed); err != nil && (strings.TrimSpace(listed) == "" || r.checkChars(operators.Replace(listed)) != nil) {
			return nil, fmt.Errorf("a listed command could never run: %w", err)
		}
	}
	rules := cmdline.NewRules(slices.DeleteFunc(slices.Clone(r.Commands), r.hasLiteralStar)...)
	matches, err := anyInFull(r.Patterns)
	return func(c *review) error { return r.check(c, rules, matches) }, err
}

var operators = strings.NewReplacer("&&", "", "|", "", ";", "")

func (r CommandRule) hasLiteralStar(listed string) bool {
	return strings.Contains(r.ExtraChars, "*") && strings.Contains(listed, "*")
}

// check refuses a call unless each command of its line is listed, or matches a pattern.
func (r CommandRule) check(c *review, rules cmdline.Rules, matchesPattern func(string) bool) error {
	if c.kind == KindExecute {
		askToLoosenSandbox(c)
	}
	line, err := c.stringArg(r.commandArg(), "")
	if err != nil || slices.Contains(r.Commands, line) {
		return err
	}
	commands, err := commandsOf(line)
	for _, command := range commands {
		if rules.Allow(command) || slices.Contains(r.Commands, command.Text) {
			continue
		}
		if !matchesPattern(command.Text) {
			return fmt.Errorf("%s is not an allowed command; those are %q", quote(command.Text), slices.Concat(r.Commands, r.Patterns))
		}
		if err := r.checkChars(command.Text); err != nil {
			return err
		}
	}
	return err
}

// commandsOf returns the commands of a line that does nothing else.
func commandsOf(text string) ([]cmdline.Command, error) {
	line := cmdline.Parse(text)
	switch {
	case line.Doubt != nil:
		return nil, fmt.Errorf("%s is not permitted, since %w", quote(text), line.Doubt)
	case len(line.Files) > 0:
		return nil, fmt.Errorf("%s is not permitted, since it has a redirection of the file %s", quote(text), quote(line.Files[0]))
	}
	return line.Commands, nil
}

// checkChars keeps a pattern such as "sed .*" from matching a quoted program.
func (r CommandRule) checkChars(command string) error {
	for _, c := range command {
		if !strings.ContainsRune(plainChars+r.ExtraChars, c) {
			return fmt.Errorf("the character %q is not permitted in %s", c, quote(command))
		}
	}
	return nil
}

// askToLoosenSandbox asks about a call that would leave the sandbox or take off a
// lock, since listing a command allows it only with neither.
func askToLoosenSandbox(c *review) {
	if reason, _ := c.stringArg("leaveSandbox", ""); reason != "" {
		c.ask("Run this command outside the sandbox?")
	}
	var paths []string
	_ = jsonx.Unmarshal(c.fields["unlock"], &paths) // most calls have none
	if len(paths) > 0 {
		c.ask(BashArgs{Unlock: paths}.UnlockQuestion())
	}
}
