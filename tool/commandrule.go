package tool

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A CommandRule allows the shell commands that it lists, each as a whole. There
// is no matching by prefix, since most programs have an option that runs another.
//
// A command has only letters, digits, spaces and _-./:=,@+%. Commands may be
// chained with &&, ||, | and ; if every one of them is allowed.
type CommandRule struct {
	// Arg names the argument to check. The default is "command".
	Arg      string
	Commands []string
	// Patterns are regular expressions that must match a command in full.
	Patterns []string
	// ExtraChars are permitted too. They can't be any of ;&|<>$(){}\` or a
	// control character.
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
	for _, command := range r.Commands {
		if _, err := r.split(command); err != nil {
			return nil, fmt.Errorf("a listed command could never run: %w", err)
		}
	}
	matches, err := anyInFull(r.Patterns)
	return func(c *review) error { return r.check(c, matches) }, err
}

// check refuses a call unless each command of its chain is listed, or matches a pattern.
func (r CommandRule) check(c *review, matchesPattern func(string) bool) error {
	if c.kind == KindExecute {
		askToLoosenSandbox(c)
	}
	line, err := c.stringArg(r.commandArg(), "")
	if err != nil || slices.Contains(r.Commands, line) {
		return err
	}
	commands, err := r.split(line)
	for _, command := range commands {
		if !slices.Contains(r.Commands, command) && !matchesPattern(command) {
			return fmt.Errorf("%s is not an allowed command; those are %q", quote(command), slices.Concat(r.Commands, r.Patterns))
		}
	}
	return err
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

// split returns the commands of a chain, exactly as a shell would find them.
func (r CommandRule) split(line string) ([]string, error) {
	permitted := plainChars + r.ExtraChars
	var commands []string
	for command := range strings.SplitSeq(strings.NewReplacer("&&", ";", "||", ";", "|", ";").Replace(line), ";") {
		var openQuote rune
		for _, c := range command {
			switch {
			case !strings.ContainsRune(permitted, c):
				return nil, fmt.Errorf("the character %q is not permitted in %s", c, quote(line))
			case c == openQuote:
				openQuote = 0
			case openQuote == 0 && (c == '"' || c == '\''):
				openQuote = c
			}
		}
		if openQuote != 0 {
			return nil, fmt.Errorf("a quote is left open, or holds an operator, in %s", quote(line))
		}
		command = strings.Trim(command, " ")
		if command == "" {
			return nil, fmt.Errorf("a command is empty in %s", quote(line))
		}
		commands = append(commands, command)
	}
	return commands, nil
}
