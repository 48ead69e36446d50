package coder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/agent/instructions"
	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/tool"
)

const agentTool = "agent"

// agentArgs are the arguments of the tool.
type agentArgs struct {
	Prompt   string `json:"prompt"`
	Name     string `json:"name"`
	ReadOnly bool   `json:"readOnly"`
}

// SubAgents is the tool "agent" as a [Brief] offers it.
type SubAgents struct {
	Definition model.Tool `json:"definition"`
	// ReadOnly says that the parent can change nothing, so that all its sub-agents only read.
	ReadOnly bool `json:"readOnly,omitempty"`
	// Named has those that are defined in files.
	Named map[string]NamedAgent `json:"named,omitempty"`
}

// A NamedAgent is what must be known of a definition before it is used.
type NamedAgent struct {
	ReadOnly bool `json:"readOnly,omitempty"`
	// Model is empty for that of the parent. NoModel then says why, if the definition named another.
	Model   string `json:"model,omitempty"`
	NoModel string `json:"noModel,omitempty"`
}

const agentDescription = "Give a wide search or a separate job to a sub-agent. It sees only your prompt, and you only its reply. " +
	"Set readOnly unless it must change files: such calls in one reply run in parallel."

// The list of definitions takes about maxAgentListing bytes at most, and names at most maxNamedAgents.
const (
	maxAgentListing     = 4000
	maxAgentDescription = 400
	maxNamedAgents      = 100
)

// offerSubAgents returns the tool "agent" for a brief, or nil if its Builtins lack that.
func (c *Coder) offerSubAgents(ctx context.Context, b Brief, opts astralis.Options) *SubAgents {
	if !slices.Contains(b.Builtins, agentTool) {
		return nil
	}
	mayWrite := func(name string) bool {
		return tool.KindOf(name) == tool.KindEdit || tool.KindOf(name) == tool.KindExecute && !b.ReadOnly
	}
	offer := &SubAgents{ReadOnly: !slices.ContainsFunc(b.Builtins, mayWrite), Named: map[string]NamedAgent{}}
	defined := c.Instructions().Agents()
	if len(defined) > maxNamedAgents {
		c.warnOnce(fmt.Sprintf("%d sub-agents are defined, and only the first %d are offered", len(defined), maxNamedAgents))
		defined = defined[:maxNamedAgents]
	}
	models := newModelChooser(ctx, opts)
	for _, agent := range defined {
		named := NamedAgent{ReadOnly: agent.ReadOnly}
		named.Model, named.NoModel = models.choose(agent)
		offer.Named[agent.Name] = named
	}
	var name []byte
	if len(defined) > 0 {
		names, _ := jsonx.Marshal(slices.Sorted(maps.Keys(offer.Named))) // plain data
		name = fmt.Appendf(nil, `,"name":{"type":"string","enum":%s}`, names)
	}
	offer.Definition = model.Tool{
		Name:        agentTool,
		Description: agentDescription + c.secrets.Set().Text(listAgents(defined)),
		Parameters:  fmt.Appendf(nil, `{"type":"object","properties":{"prompt":{"type":"string"},"readOnly":{"type":"boolean"}%s},"required":["prompt"],"additionalProperties":false}`, name),
	}
	return offer
}

// listAgents tells a model of the definitions. The more there are, the less it says of each.
func listAgents(defined []instructions.Agent) string {
	if len(defined) == 0 {
		return ""
	}
	lines := []string{"\nGive a name if one of these suits the job:"}
	for _, agent := range defined {
		line := "- " + agent.Name
		if agent.ReadOnly {
			line += " (only reads)"
		}
		lines = append(lines, line+": "+clip.Line(agent.Description, min(maxAgentDescription, maxAgentListing/len(defined))))
	}
	return strings.Join(lines, "\n")
}

// tool returns the tool, with nothing to run yet.
func (s *SubAgents) tool() tool.Tool {
	d := s.Definition
	return tool.Tool{Name: agentTool, Description: d.Description, Parameters: d.Parameters, Repeatable: true, Parallel: s.onlyReads}
}

// onlyReads reports whether a call is for a sub-agent that can change nothing.
func (s *SubAgents) onlyReads(raw json.RawMessage) bool {
	var args agentArgs
	_ = jsonx.Unmarshal(raw, &args) // a call that can't be read is refused
	return s.ReadOnly || args.ReadOnly || s.Named[args.Name].ReadOnly
}

// warnOnce warns of something, unless the user has been told already.
func (c *Coder) warnOnce(text string) {
	if _, told := c.guide.warned.LoadOrStore(text, true); !told {
		c.warn(errors.New(text))
	}
}
