package tool

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/internal/text/schema"
	"github.com/astralis-go/astralis/model"
)

// This file has the set whose tools are loaded on demand, and finds the tool that a call means.

// The names of the two tools through which a model uses a [Catalog].
const (
	LoadTools = "load_tools"
	CallTool  = "call_tool"
)

// A Catalog holds tools that are too many to define in each request, or that come and
// go while an agent works. See [OnDemand].
type Catalog struct {
	// Groups returns the tools as they are now. It is called often, perhaps
	// concurrently, and must not block.
	Groups func() []Group
	// Defined are in each request all the same, so that they need no loading. A call
	// of one goes to the tool that has its name by then, with that tool's parameters.
	Defined []model.Tool
}

// A Group is the tools that come from one place, such as a server.
type Group struct {
	Name  string
	Tools *Set
	// Prefix is how the names of the tools begin. A listing gives it only once.
	Prefix string
	// Instructions say how to use the tools. A model is shown them as a quotation.
	Instructions string
	// Problem, if not empty, tells a model why the group has no tools.
	Problem string
	// Wait is set while the tools are on their way. It returns once they have come or
	// will not, or when ctx ends.
	Wait func(ctx context.Context)
}

// OnDemand returns a set that keeps a catalog's tools out of a model's requests. An agent
// is sent their names, as a message, and again when they change. It gets definitions
// from the tool "load_tools", and calls through "call_tool". The tools of a request thus
// never change, and a provider's cache of the prompt stays valid.
//
// A call through "call_tool" is a call of the tool that it names. The rule of that tool
// judges it, and people and the journal see only that tool and its arguments.
func OnDemand(catalog Catalog) *Set {
	s := &Set{catalog: &catalog}
	for _, d := range catalog.Defined {
		s.gates = append(s.gates, standIn(d))
	}
	for _, t := range []Tool{catalog.loader(), caller()} {
		t.kind = KindCatalog
		t.Repeatable = true
		g, _ := newGate(t, Unrestricted{}) // both are well formed
		s.gates = append(s.gates, g)
	}
	return s
}

// standIn returns a gate that only gives a request its definition of a catalog's tool.
func standIn(d model.Tool) *gate {
	t := Tool{Name: d.Name, Description: d.Description, Parameters: d.Parameters}
	t.Run = func(context.Context, Call) (Result, error) {
		return Result{}, errors.New("it is called through its set")
	}
	return &gate{tool: t, standsIn: true}
}

type callArgs struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// caller returns the tool "call_tool". [Set.Interpret] replaces each call of it that is well formed.
func caller() Tool {
	return Tool{
		Name:        CallTool,
		Description: "Call a tool that " + LoadTools + " has given you.",
		Parameters: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},` +
			`"arguments":{"type":"object","additionalProperties":true}},"required":["name"],"additionalProperties":false}`),
		Run: func(context.Context, Call) (Result, error) {
			return Result{}, errors.New("name is that of the tool to call, and arguments are that tool's own")
		},
	}
}

// unwrap returns the call inside a call of "call_tool", or that call itself if it is malformed.
func (s *Set) unwrap(caller *gate, args json.RawMessage) (string, json.RawMessage) {
	var inner callArgs
	if _, err := caller.admit(context.Background(), args); err != nil || jsonx.Unmarshal(args, &inner) != nil {
		return CallTool, args
	}
	if len(inner.Arguments) == 0 || string(inner.Arguments) == "null" {
		inner.Arguments = json.RawMessage("{}")
	}
	g := s.catalog.gateLike(inner.Name)
	if g == nil {
		g = s.gate(inner.Name)
	}
	if g == nil {
		return inner.Name, inner.Arguments
	}
	return g.tool.Name, g.tool.schema.Interpret(inner.Arguments, schema.Hints{})
}

// Await waits for the tool that a model's call means, if a [Group] that is on its way may have it.
func (s *Set) Await(ctx context.Context, name string, args json.RawMessage) {
	meant, _ := s.Interpret(name, args)
	if s == nil || s.gate(meant) != nil {
		return
	}
	groups := s.catalog.groups()
	mayBeAny := name == CallTool && !slices.ContainsFunc(groups, func(g Group) bool { return g.claims(meant) })
	for _, group := range groups {
		if group.Wait != nil && (mayBeAny || group.claims(meant)) {
			group.Wait(ctx)
		}
	}
}

// claims reports whether a name is the group's own, or begins as those of its tools do.
func (g Group) claims(name string) bool { return g.Name == name || strings.HasPrefix(name, g.Prefix) }

func (c *Catalog) groups() []Group {
	if c == nil || c.Groups == nil {
		return nil
	}
	return c.Groups()
}

func (c *Catalog) gate(name string) *gate {
	for _, group := range c.groups() {
		if g := group.Tools.gate(name); g != nil {
			return g
		}
	}
	return nil
}

// gateLike also takes a name in another letter case or without its prefix, if that can mean one tool only.
func (c *Catalog) gateLike(name string) *gate {
	if g := c.gate(name); g != nil {
		return g
	}
	var found []*gate
	for _, group := range c.groups() {
		for _, g := range group.Tools.all() {
			if strings.EqualFold(g.tool.Name, name) || strings.EqualFold(g.tool.Name, group.Prefix+name) {
				found = append(found, g)
			}
		}
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// defines reports whether each request has the tool's definition, as that is now.
func (c *Catalog) defines(t Tool) bool {
	return slices.ContainsFunc(c.Defined, func(d model.Tool) bool {
		return d.Name == t.Name && d.Description == t.Description && string(d.Parameters) == string(t.Parameters)
	})
}

// whyMissing tells a model why the catalog has no tool of that name.
func (c *Catalog) whyMissing(name string) string {
	for _, group := range c.groups() {
		if group.Problem != "" && group.Prefix != "" && strings.HasPrefix(name, group.Prefix) {
			return "it is not available: " + clip.Line(group.Problem, maxProblemBytes)
		}
	}
	why := "there is no such tool at present"
	if similar := c.search(name); len(similar) > 0 {
		why += "; the nearest are " + strings.Join(namesOf(similar[:min(len(similar), maxFound)]), ", ")
	}
	for _, group := range c.groups() {
		if group.Wait != nil {
			why += "; the group " + group.Name + " is still starting"
		}
	}
	return why + "; " + LoadTools + " lists those that can be loaded"
}

// withDefinition adds a tool's definition to a complaint about its arguments, since the model may not have loaded it.
func (c *Catalog) withDefinition(g *gate, err error) error {
	bad, ok := errors.AsType[*ArgumentError](err)
	if ok && c.gate(g.tool.Name) == g && !c.defines(g.tool) {
		bad.Violations = append(bad.Violations, "the tool is defined as follows:\n"+clip.Middle(definition(g.tool), maxHintBytes, LoadTools+" gives it whole"))
	}
	return err
}

// maxHintBytes bounds a definition that a model did not ask for.
const maxHintBytes = 4096

func namesOf(gates []*gate) (names []string) {
	for _, g := range gates {
		names = append(names, g.tool.Name)
	}
	return names
}
