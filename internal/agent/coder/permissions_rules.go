package coder

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/sys/realpath"
	"github.com/astralis-go/astralis/internal/text/cmdline"
)

// maxOffered is how many rules a person is asked to accept at once.
const maxOffered = 6

// isAllowed reports whether the user's rules allow a line.
func (c *Coder) isAllowed(text string) bool {
	unallowed, understood := c.unallowedIn(text)
	return understood && len(unallowed) == 0
}

// rulesWanted returns the rules that a line still needs in order to run unasked in this
// mode. Enough is false if there are none to offer that would do.
func (c *Coder) rulesWanted(text string) (rules []string, enough bool) {
	if c.Permissions().Shell != mode.AskFirst {
		return nil, true
	}
	unallowed, understood := c.unallowedIn(text)
	for _, command := range unallowed {
		rule, ok := command.Suggest()
		if !ok {
			return nil, false
		}
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules, understood && len(rules) <= maxOffered
}

// unallowedIn returns the commands of a line that no rule allows. Understood is false
// if the line does more than run commands, and the user has not listed it as a whole.
func (c *Coder) unallowedIn(text string) (unallowed []cmdline.Command, understood bool) {
	listed := c.granted().AllowCommands
	if slices.Contains(listed, text) {
		return nil, true
	}
	line := cmdline.Parse(text)
	if line.Doubt != nil || len(slices.DeleteFunc(line.Files, c.isScratch)) > 0 {
		return nil, false
	}
	return slices.DeleteFunc(line.Commands, cmdline.NewRules(listed...).Allow), true
}

// isScratch reports whether a command's path is a file in its own /tmp, and none of the user's.
func (c *Coder) isScratch(path string) bool {
	if !strings.HasPrefix(path, "/tmp/") || path != filepath.Clean(path) {
		return false
	}
	return !realpath.Within(path, slices.Concat([]string{c.workspace}, c.boxConfig.Added, c.boxConfig.Writable)...)
}
