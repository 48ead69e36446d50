package cmdline

import "slices"

// Rules allow commands. A rule is written as one command, and allows those with the
// same words, however they are quoted. A last word * stands for any further arguments.
// An assignment before a command is one of its words, so a rule must have that too.
type Rules []rule

type rule struct {
	words []word
	wide  bool // any arguments may follow
}

// NewRules reads rules, and leaves out any text that is not one plain command.
func NewRules(texts ...string) (rules Rules) {
	for _, text := range texts {
		line := Parse(text)
		if line.Doubt != nil || line.redirects || len(line.Commands) != 1 {
			continue
		}
		c := line.Commands[0]
		r := rule{words: c.words, wide: c.endsInStar()}
		if r.wide {
			r.words = r.words[:len(r.words)-1]
		}
		rules = append(rules, r)
	}
	return rules
}

// endsInStar reports whether the command, read as a rule, would allow any further arguments.
func (c Command) endsInStar() bool {
	return len(c.Args) > 1 && c.words[len(c.words)-1].text == "*"
}

// Allow reports whether a rule allows the command. That says what will run only if
// its line is not in doubt.
func (rules Rules) Allow(c Command) bool {
	return slices.ContainsFunc(rules, func(r rule) bool {
		words := c.words
		if r.wide && len(words) > len(r.words) {
			words = words[:len(r.words)]
		}
		return slices.EqualFunc(words, r.words, word.same)
	})
}
