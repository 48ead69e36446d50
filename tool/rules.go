package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// Unrestricted allows every call, for a tool with no argument worth checking.
// It must be the tool's only rule, and the built-in tools do not accept it.
type Unrestricted struct{}

func (Unrestricted) compile() (check, error) { return func(*review) error { return nil }, nil }

// A PatternRule allows a call if one string argument matches a pattern in full.
type PatternRule struct {
	Arg string
	// Patterns are regular expressions, in the syntax of package regexp.
	Patterns []string
}

func (r PatternRule) compile() (check, error) {
	if r.Arg == "" || len(r.Patterns) == 0 {
		return nil, errors.New("a PatternRule needs an Arg and at least one pattern")
	}
	matches, err := anyInFull(r.Patterns)
	return func(c *review) error {
		value, err := c.stringArg(r.Arg, "")
		if err == nil && !matches(value) {
			return fmt.Errorf("%s %s matches none of %q", r.Arg, quote(value), r.Patterns)
		}
		return err
	}, err
}

// anyInFull returns a test of whether one of the patterns matches a whole text.
func anyInFull(patterns []string) (func(string) bool, error) {
	var compiled []*regexp.Regexp
	for _, pattern := range patterns {
		re, err := regexp.Compile(pattern)
		if err != nil {
			return nil, err
		}
		re.Longest()
		compiled = append(compiled, re)
	}
	return func(text string) bool {
		return slices.ContainsFunc(compiled, func(re *regexp.Regexp) bool {
			return slices.Equal(re.FindStringIndex(text), []int{0, len(text)})
		})
	}, nil
}

// A RuleFunc decides in code. It is consulted when a call is admitted and again
// just before it runs, perhaps concurrently, so it should have no effects.
type RuleFunc func(Request) Decision

// A Request is a call that awaits a decision.
type Request struct {
	Tool string
	Args json.RawMessage
	// Path is set after a [PathRule] has passed, earlier in the same [All]. It is
	// relative to that rule's root, or absolute if it lies outside, and has every
	// symbolic link resolved.
	Path string

	ctx context.Context
}

// Context returns that of the step that makes the call, with the values that the
// workflow and its caller have put in it, such as who the user is. It is never nil.
func (r Request) Context() context.Context {
	if r.ctx == nil {
		return context.Background()
	}
	return r.ctx
}

// A Decision is the answer of a [RuleFunc]. The zero Decision refuses.
type Decision struct {
	allowed          bool
	reason, question string
	topic            string
}

// Allow lets a call go ahead.
func Allow() Decision { return Decision{allowed: true} }

// Refuse stops a call. A model may be shown the reason.
func Refuse(reason string) Decision { return Decision{reason: reason} }

// Ask lets a call go ahead once a person has said yes to the question.
func Ask(question string) Decision {
	return Decision{allowed: true, question: cmp.Or(question, "Allow this call?")}
}

// About gives a question a topic, by which a program knows it whatever its words.
// Of the topics of several rules, the first counts.
func (d Decision) About(topic string) Decision {
	d.topic = topic
	return d
}

func (f RuleFunc) compile() (check, error) {
	if f == nil {
		return nil, errors.New("its RuleFunc is nil")
	}
	return func(c *review) error {
		d := f(c.Request)
		if !d.allowed {
			return errors.New(cmp.Or(d.reason, "its rule does not allow this call"))
		}
		c.ask(d.question)
		c.topic = cmp.Or(c.topic, d.topic)
		return nil
	}, nil
}

// All allows a call only if every rule does, trying them in order. Their
// questions are put together as one.
func All(rules ...Rule) Rule {
	var flat allRules
	for _, rule := range rules {
		if nested, ok := rule.(allRules); ok && len(nested) > 0 {
			flat = append(flat, nested...)
		} else {
			flat = append(flat, rule)
		}
	}
	return flat
}

type allRules []Rule

func (rules allRules) compile() (check, error) {
	if len(rules) == 0 || slices.Contains(rules, nil) {
		return nil, errors.New("a list of rules can't be empty or hold nil; to allow every call, say tool.Unrestricted{}")
	}
	var checks []check
	for _, rule := range rules {
		if _, open := rule.(Unrestricted); open && len(rules) > 1 {
			return nil, errors.New("tool.Unrestricted{} must be the only rule")
		}
		compiled, err := rule.compile()
		if err != nil {
			return nil, err
		}
		checks = append(checks, compiled)
	}
	return func(c *review) error {
		for _, check := range checks {
			if err := check(c); err != nil {
				return err
			}
		}
		return nil
	}, nil
}
