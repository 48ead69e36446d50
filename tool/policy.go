package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// A Policy gives each tool its rule, by name. A tool with no rule can't be used.
type Policy map[string]Rule

// Check reports whether the policy lets a call go ahead unasked, for tests of a
// policy. The arguments are any value that encodes as a JSON object. A refusal,
// or the need for a person's yes, is a [*PolicyError]; any other error means
// that the rule or the arguments are malformed. The built-in tools are known by
// their names.
func (p Policy) Check(name string, args any) error {
	data, err := jsonx.Marshal(args)
	if err != nil {
		return err
	}
	if p[name] == nil {
		return &PolicyError{Tool: name, Args: string(data), Reason: "the policy has no rule for it"}
	}
	h := &hearing{Request: Request{Tool: name, Args: data}, kind: KindOf(name)}
	judge, err := compileFor(h.kind, p[name])
	if err != nil {
		return fmt.Errorf("tool %q: %w", name, err)
	}
	if h.fields, err = parseArgs(data); err != nil {
		return err
	}
	if err := h.hold(judge); err != nil || h.question == "" {
		return err
	}
	return h.unanswered()
}

// A Rule decides which calls of one tool may be made. It is a [PathRule], a
// [CommandRule], a [PatternRule], [Unrestricted], a [RuleFunc] or [All] of several.
type Rule interface {
	compile() (judge, error)
}

// A judge is a rule made ready. Its error is the reason for a refusal.
type judge func(*hearing) error

// compileFor compiles a rule, provided that it confines a tool of that kind.
func compileFor(kind Kind, rule Rule) (judge, error) {
	if rule == nil {
		return nil, errors.New("the policy has no rule for it; give it one, or say tool.Unrestricted{}")
	}
	judge, err := rule.compile()
	if err != nil {
		return nil, err
	}
	var paths, commands int
	for _, part := range All(rule).(allRules) {
		switch part := part.(type) {
		case interface{ pathArg() string }:
			if paths++; kind.worksOnFiles() && part.pathArg() != "path" {
				return nil, fmt.Errorf(`its PathRule must check the argument "path", not %q`, part.pathArg())
			}
		case interface{ commandArg() string }:
			if part.commandArg() == "command" {
				commands++
			}
		case RuleFunc:
			commands++
		}
	}
	switch {
	case kind.worksOnFiles() && paths != 1:
		return nil, errors.New("a file tool needs exactly one PathRule, whose Root is the folder that it works in")
	case kind == KindExecute && commands == 0:
		return nil, errors.New(`a shell needs a CommandRule on "command", or a RuleFunc`)
	}
	return judge, nil
}

// Unrestricted allows every call, for a tool with no argument worth checking.
// It must be the tool's only rule, and the built-in tools do not accept it.
type Unrestricted struct{}

func (Unrestricted) compile() (judge, error) { return func(*hearing) error { return nil }, nil }

// A PatternRule allows a call if one string argument matches a pattern in full.
type PatternRule struct {
	Arg string
	// Patterns are regular expressions, in the syntax of package regexp.
	Patterns []string
}

func (r PatternRule) compile() (judge, error) {
	if r.Arg == "" || len(r.Patterns) == 0 {
		return nil, errors.New("a PatternRule needs an Arg and at least one pattern")
	}
	matches, err := anyInFull(r.Patterns)
	return func(h *hearing) error {
		value, err := h.text(r.Arg, "")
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
}

// A Decision is the answer of a [RuleFunc]. The zero Decision refuses.
type Decision struct {
	allowed          bool
	reason, question string
}

// Allow lets a call go ahead.
func Allow() Decision { return Decision{allowed: true} }

// Refuse stops a call. A model may be shown the reason.
func Refuse(reason string) Decision { return Decision{reason: reason} }

// Ask lets a call go ahead once a person has said yes to the question.
func Ask(question string) Decision {
	return Decision{allowed: true, question: cmp.Or(question, "Allow this call?")}
}

func (f RuleFunc) compile() (judge, error) {
	if f == nil {
		return nil, errors.New("its RuleFunc is nil")
	}
	return func(h *hearing) error {
		d := f(h.Request)
		if !d.allowed {
			return errors.New(cmp.Or(d.reason, "its rule does not allow this call"))
		}
		h.ask(d.question)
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

func (rules allRules) compile() (judge, error) {
	if len(rules) == 0 || slices.Contains(rules, nil) {
		return nil, errors.New("a list of rules can't be empty or hold nil; to allow every call, say tool.Unrestricted{}")
	}
	var judges []judge
	for _, rule := range rules {
		if _, open := rule.(Unrestricted); open && len(rules) > 1 {
			return nil, errors.New("tool.Unrestricted{} must be the only rule")
		}
		judge, err := rule.compile()
		if err != nil {
			return nil, err
		}
		judges = append(judges, judge)
	}
	return func(h *hearing) error {
		for _, judge := range judges {
			if err := judge(h); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// A hearing is one call before its rules, and what they have found so far.
type hearing struct {
	Request
	fields   map[string]json.RawMessage
	kind     Kind
	place    place
	question string
}

// parseArgs refuses repeated names and invalid UTF-8, which a rule and a tool
// might read differently.
func parseArgs(args []byte) (fields map[string]json.RawMessage, _ error) {
	if err := jsonv2.Unmarshal(args, &fields); err != nil {
		if _, wellFormed := errors.AsType[*jsonv2.SemanticError](err); !wellFormed {
			return nil, errors.New("malformed JSON: " + strings.TrimPrefix(err.Error(), "jsontext: "))
		}
	}
	if fields == nil {
		return nil, errors.New("/: the arguments must be a JSON object")
	}
	return fields, nil
}

func (h *hearing) hold(j judge) error {
	if err := j(h); err != nil {
		return h.refusal(err.Error())
	}
	return nil
}

func (h *hearing) refusal(reason string) error {
	return &PolicyError{Tool: h.Tool, Args: string(h.Args), Reason: reason}
}

func (h *hearing) unanswered() error { return h.refusal("it needs a person's yes: " + h.question) }

func (h *hearing) ask(question string) {
	if h.question != "" && question != "" {
		h.question += "\n"
	}
	h.question += question
}

// repeats reports whether h is the very call that was asked about earlier.
func (h *hearing) repeats(earlier *hearing) bool {
	return earlier != nil && h.question == earlier.question && h.Path == earlier.Path && bytes.Equal(h.Args, earlier.Args)
}

// text returns a string argument, or the fallback if there is one and it is absent.
func (h *hearing) text(name, fallback string) (value string, _ error) {
	for other := range h.fields {
		// A tool that decodes with encoding/json would take this one, unchecked.
		if other != name && strings.EqualFold(other, name) {
			return "", fmt.Errorf("the argument %q must be spelled %q", other, name)
		}
	}
	raw, given := h.fields[name]
	absent := !given || string(raw) == "null"
	switch {
	case absent && fallback != "":
		return fallback, nil
	case absent || jsonx.Unmarshal(raw, &value) != nil:
		return "", fmt.Errorf("the argument %q must be given, as a string", name)
	}
	return value, nil
}

// quote shows a model's text in a message, at a bounded length.
func quote(text string) string {
	if len(text) > 200 {
		return fmt.Sprintf("%.200q...", text)
	}
	return fmt.Sprintf("%q", text)
}
