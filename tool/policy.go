package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	return p.CheckContext(context.Background(), name, args)
}

// CheckContext is [Policy.Check] for rules that read [Request.Context].
func (p Policy) CheckContext(ctx context.Context, name string, args any) error {
	data, err := jsonx.Marshal(args)
	if err != nil {
		return err
	}
	if p[name] == nil {
		return &PolicyError{Tool: name, Args: string(data), Reason: "the policy has no rule for it"}
	}
	c := &review{Request: Request{Tool: name, Args: data, ctx: ctx}, kind: KindOf(name)}
	rule, err := compileFor(c.kind, p[name])
	if err != nil {
		return fmt.Errorf("tool %q: %w", name, err)
	}
	if c.fields, err = parseArgs(data); err != nil {
		return err
	}
	if err := judge(c, rule); err != nil {
		return err
	}
	return c.checkAnswered(nil)
}

// judge puts a call to its rule, and is the only way to a rule. It returns a
// [*PolicyError] if the rule refuses. Otherwise c has any question for a person.
func judge(c *review, rule check) error {
	if err := rule(c); err != nil {
		return c.refusal(err.Error())
	}
	return nil
}

// A Rule decides which calls of one tool may be made. It is a [PathRule], a
// [CommandRule], a [PatternRule], [Unrestricted], a [RuleFunc] or [All] of several.
type Rule interface {
	compile() (check, error)
}

// A check is a compiled rule. It notes in the review what it finds, and its error is the reason for a refusal.
type check func(*review) error

// compileFor compiles a rule, provided that it confines a tool of that kind.
func compileFor(kind Kind, rule Rule) (check, error) {
	if rule == nil {
		return nil, errors.New("the policy has no rule for it; give it one, or say tool.Unrestricted{}")
	}
	compiled, err := rule.compile()
	if err != nil {
		return nil, err
	}
	var pathArgs []string
	judgesCommand := false
	for _, part := range All(rule).(allRules) {
		switch part := part.(type) {
		case interface{ pathArg() string }: // a PathRule, or a pointer to one
			pathArgs = append(pathArgs, part.pathArg())
		case interface{ commandArg() string }:
			judgesCommand = judgesCommand || part.commandArg() == "command"
		case RuleFunc:
			judgesCommand = true
		}
	}
	switch {
	case kind.worksOnFiles() && len(pathArgs) != 1:
		return nil, errors.New("a file tool needs exactly one PathRule, whose Root is the folder that it works in")
	case kind.worksOnFiles() && pathArgs[0] != "path":
		return nil, fmt.Errorf(`its PathRule must check the argument "path", not %q`, pathArgs[0])
	case kind == KindExecute && !judgesCommand:
		return nil, errors.New(`a shell needs a CommandRule on "command", or a RuleFunc`)
	}
	return compiled, nil
}

// A review is a call that is being judged, with what its rules have found so far.
type review struct {
	Request
	fields    map[string]json.RawMessage // of Args
	kind      Kind
	place     place    // where a PathRule lets it work
	questions []string // what a person must say yes to
	topic     string
}

// parseArgs returns the members of a JSON object. It refuses repeated names and invalid UTF-8,
// which a rule and a tool might read differently.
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

func (c *review) refusal(reason string) error {
	return &PolicyError{Tool: c.Tool, Args: string(c.Args), Reason: reason}
}

// ask adds a question, unless it is empty, to those that a person must say yes to.
func (c *review) ask(question string) {
	if question != "" {
		c.questions = append(c.questions, question)
	}
}

// question returns them all as one.
func (c *review) question() string { return strings.Join(c.questions, "\n") }

// checkAnswered refuses a call that has a question, unless a person has said yes to that
// about this very call. A yes may have made some of its questions needless. Approved is
// nil if no call has had one.
func (c *review) checkAnswered(approved *review) error {
	isOpen := func(question string) bool {
		return approved == nil || c.Path != approved.Path || !bytes.Equal(c.Args, approved.Args) || !slices.Contains(approved.questions, question)
	}
	if !slices.ContainsFunc(c.questions, isOpen) {
		return nil
	}
	return c.refusal("it needs a person's yes: " + c.question())
}

// stringArg returns a string argument, or the fallback if there is one and it is absent.
func (c *review) stringArg(name, fallback string) (value string, _ error) {
	for other := range c.fields {
		// A tool that decodes with encoding/json would take this one, unchecked.
		if other != name && strings.EqualFold(other, name) {
			return "", fmt.Errorf("the argument %q must be spelled %q", other, name)
		}
	}
	raw, given := c.fields[name]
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
