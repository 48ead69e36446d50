package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
)

// A Set is a group of tools behind a policy. It is safe for concurrent use, and
// the nil Set is empty.
type Set struct {
	gates   []*gate
	catalog *Catalog // if it has tools on demand
}

// NewSet puts tools behind a policy. It fails if a tool has no rule, or one that
// is malformed or does not confine it. Rules for other tools are ignored.
func NewSet(policy Policy, tools ...Tool) (*Set, error) {
	s := &Set{}
	for _, t := range tools {
		g, err := newGate(t, policy[t.Name])
		if err != nil {
			return nil, fmt.Errorf("tool %q: %w", t.Name, err)
		}
		s.gates = append(s.gates, g)
	}
	return Join(s)
}

// Join returns one set with the tools of all, each behind the rule it came
// with. It fails if two have the same name.
func Join(sets ...*Set) (*Set, error) {
	joined := &Set{}
	taken := map[string]bool{}
	for _, s := range sets {
		for _, g := range s.all() {
			if taken[g.tool.Name] {
				return nil, fmt.Errorf("two tools are called %q; rename one", g.tool.Name)
			}
			taken[g.tool.Name] = true
			joined.gates = append(joined.gates, g)
		}
		if s != nil && s.catalog != nil {
			joined.catalog = s.catalog
		}
	}
	return joined, nil
}

// Tools returns the tools in the order given. Each checks the policy again when
// run, and refuses a call that needs a person's yes: use [Set.Admit] for those.
// The tools that are loaded on demand are not among them.
func (s *Set) Tools() []Tool {
	var tools []Tool
	for _, g := range s.all() {
		tools = append(tools, g.guard(nil))
	}
	return tools
}

// Lookup returns the named tool, as [Set.Tools] would, even if it is loaded on demand.
func (s *Set) Lookup(name string) (_ Tool, found bool) {
	g := s.gate(name)
	if g == nil {
		return Tool{}, false
	}
	return g.guard(nil), true
}

// Admit has the policy judge a call, and runs nothing. It fails with an
// [*ArgumentError] if the arguments do not fit the tool's parameters, and with
// a [*PolicyError] if the tool is not in the set or the policy refuses.
func (s *Set) Admit(name string, args json.RawMessage) (Admission, error) {
	return s.AdmitContext(context.Background(), name, args)
}

// AdmitContext is [Set.Admit] for rules that read [Request.Context].
func (s *Set) AdmitContext(ctx context.Context, name string, args json.RawMessage) (Admission, error) {
	g := s.gate(name)
	if g == nil && s != nil && s.catalog != nil {
		return Admission{}, &PolicyError{Tool: name, Args: string(args), Reason: s.catalog.whyMissing(name), Absent: true}
	}
	if g == nil {
		return Admission{}, &PolicyError{Tool: name, Args: string(args), Reason: fmt.Sprintf("no such tool; the tools are %q", namesOf(s.all()))}
	}
	c, err := g.admit(ctx, args)
	if err != nil {
		return Admission{}, s.catalog.withDefinition(g, err)
	}
	return Admission{Tool: g.guard(c), Args: bytes.Clone(c.Args), Question: c.question(), Topic: c.topic}, nil
}

func (s *Set) all() []*gate {
	if s == nil {
		return nil
	}
	return s.gates
}

// gate returns that of the named tool, or nil. A catalog's tool never hides one of the set's own.
func (s *Set) gate(name string) *gate {
	if s == nil {
		return nil
	}
	for _, g := range s.gates {
		if g.tool.Name == name && !g.standsIn {
			return g
		}
	}
	return s.catalog.gate(name)
}

// A gate is one tool with its compiled rule.
type gate struct {
	tool     Tool
	rule     check
	required []string // the arguments that may not be left out
	standsIn bool     // for a tool of a catalog, whose definition is all that it has
}

// newGate checks a tool's name, schema and rule.
func newGate(t Tool, rule Rule) (*gate, error) {
	const nameChars = alphanumeric + "_-"
	switch {
	case t.err != nil:
		return nil, t.err
	case t.Name == "" || len(t.Name) > 64 || strings.Trim(t.Name, nameChars) != "":
		return nil, errors.New("a name has 1 to 64 letters, digits, '_' and '-'")
	case t.Run == nil:
		return nil, errors.New("it has no Run function")
	case t.Parallel != nil && (!t.Repeatable || t.ReadOnly):
		return nil, errors.New("a tool with Parallel must be Repeatable, since a resumed run enters it again, and can't be ReadOnly, since it starts steps")
	}
	compiled, err := compileFor(t.kind, rule)
	if err != nil {
		return nil, err
	}
	if t.Parameters == nil {
		t.Parameters = json.RawMessage(`{"type":"object","properties":{},"additionalProperties":false}`)
	}
	if t.schema == nil || !bytes.Equal(t.schema.JSON, t.Parameters) {
		if t.schema, err = schema.Parse(t.Parameters); err != nil {
			return nil, err
		}
	}
	if !t.schema.Object && !t.schema.OneOf {
		return nil, errors.New("its arguments must be a JSON object, such as a struct")
	}
	var parameters struct {
		Required []string `json:"required"`
	}
	if err := jsonx.Unmarshal(t.Parameters, &parameters); err != nil {
		return nil, err
	}
	return &gate{tool: t, rule: compiled, required: parameters.Required}, nil
}

// admit drops the optional arguments that are null, checks the rest against the tool's schema,
// and judges the call.
func (g *gate) admit(ctx context.Context, args json.RawMessage) (*review, error) {
	if len(bytes.TrimSpace(args)) == 0 {
		args = json.RawMessage("{}")
	}
	fields, err := parseArgs(args)
	if err != nil {
		return nil, &ArgumentError{Tool: g.tool.Name, Violations: []string{err.Error()}}
	}
	given := len(fields)
	maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool {
		return string(value) == "null" && !slices.Contains(g.required, name)
	})
	if len(fields) < given {
		if args, err = jsonx.Marshal(fields); err != nil {
			return nil, err
		}
	}
	if violations := g.tool.schema.Check(args); violations != nil {
		return nil, &ArgumentError{Tool: g.tool.Name, Violations: violations}
	}
	c := &review{Request: Request{Tool: g.tool.Name, Args: args, ctx: ctx}, fields: fields, kind: g.tool.kind}
	return c, judge(c, g.rule)
}

// guard returns the tool behind a fresh check, since files and modes can change
// while a person is being asked. A yes covers only the call that was admitted.
func (g *gate) guard(admitted *review) Tool {
	t := g.tool
	if g.standsIn {
		return t
	}
	t.Run = guarded(g, admitted, t.Run)
	if t.Preview != nil {
		t.Preview = guarded(g, admitted, t.Preview)
	}
	return t
}

func guarded[T any](g *gate, admitted *review, run func(context.Context, Call) (T, error)) func(context.Context, Call) (T, error) {
	return func(ctx context.Context, call Call) (zero T, _ error) {
		c, err := g.admit(ctx, call.Args)
		if err != nil {
			return zero, err
		}
		if err := c.checkAnswered(admitted); err != nil {
			return zero, err
		}
		call.Args = c.Args
		call.place = c.place
		return run(ctx, call)
	}
}

// An Admission is a call that the policy does not refuse.
type Admission struct {
	// Tool runs the call. Running it vouches that Question, if any, got a yes.
	Tool Tool
	// Args are the arguments, less the optional ones that were null.
	Args json.RawMessage
	// Question, if set, must get a yes from a person before the call is made.
	Question string
	// Topic is what [Decision.About] has given it.
	Topic string
}

// A PolicyError is a refused call. The tool did not run.
type PolicyError struct {
	Tool   string `json:"tool"`
	Args   string `json:"args"`
	Reason string `json:"reason"`
	// Absent says that the set has a [Catalog], which lacks the tool at present.
	Absent bool `json:"absent,omitempty"`
}

func (e *PolicyError) Error() string { return fmt.Sprintf("%s was refused: %s", e.Tool, e.Reason) }

// An ArgumentError is a call whose arguments do not fit the tool's parameters.
type ArgumentError struct {
	Tool string
	// Violations lists each mismatch with its path.
	Violations []string
}

func (e *ArgumentError) Error() string {
	return fmt.Sprintf("the arguments for %s do not fit its schema: %q", e.Tool, e.Violations)
}
