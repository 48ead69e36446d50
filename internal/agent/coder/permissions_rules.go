package coder

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/agent/mode"
	"github.com/astralis-go/astralis/internal/text/cmdline"
)

// A person is asked to accept only so many rules at once, and none that is longer than this.
const (
	maxOffered    = 6
	maxRuleLength = 160
)

// isAllowed reports whether the user's rules allow a line.
func (c *Coder) isAllowed(text string) bool {
	wanted, possible := c.missingRules(text)
	return possible && len(wanted) == 0
}

// rulesToOffer returns the rules that a line still needs in order to run unasked in this
// mode, or none if they could not all be offered.
func (c *Coder) rulesToOffer(text string) []string {
	rules, _ := c.missingRules(text)
	hardToRead := func(rule string) bool { return len(rule) > maxRuleLength || strings.Contains(rule, "\n") }
	if c.Permissions().Shell != mode.AskFirst || len(rules) > maxOffered || slices.ContainsFunc(rules, hardToRead) {
		return nil
	}
	return rules
}

// missingRules returns a rule for each command of a line that the user has not allowed. A line
// that redirects to one of the user's files can be allowed only as a whole. Possible is false
// if no rule may be suggested, as for a line with a substitution.
func (c *Coder) missingRules(text string) (rules []string, possible bool) {
	listed := c.granted().AllowCommands
	if slices.Contains(listed, text) {
		return nil, true
	}
	line := cmdline.Parse(text)
	if line.Doubt != nil {
		return nil, false
	}
	if len(slices.DeleteFunc(line.Files, c.isScratch)) > 0 {
		return []string{text}, true
	}
	for _, command := range slices.DeleteFunc(line.Commands, cmdline.NewRules(listed...).Allow) {
		rule, ok := command.Suggest()
		if !ok {
			return nil, false
		}
		rules = append(rules, rule)
	}
	slices.Sort(rules)
	return slices.Compact(rules), true
}

// isScratch reports whether a command's path is a file in its own /tmp, and none of the
// user's. A link there could lead to one of those, so none is followed.
func (c *Coder) isScratch(path string) bool {
	if !filepath.IsAbs(path) || path != filepath.Clean(path) {
		return false
	}
	scratch, ok := c.world.Scratch(path)
	if !ok {
		return false
	}
	for path := filepath.Join(scratch.Path, strings.TrimPrefix(path, scratch.Name)); path != scratch.Path; path = filepath.Dir(path) {
		if _, err := os.Readlink(path); err == nil {
			return false
		}
	}
	return true
}
