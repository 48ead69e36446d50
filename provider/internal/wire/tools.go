package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/schema/portable"
	"github.com/astralis-go/astralis/model"
)

// portableTools is an adapter that offers each tool under a name and schema
// that no server refuses. Its caller sees only the tools' own names.
type portableTools struct{ model.Provider }

func (p portableTools) Generate(ctx context.Context, req *model.Request, stream func(model.Delta)) (*model.Reply, error) {
	tools := offer(req.Tools)
	sent := *req
	sent.Tools = tools.list
	sent.Messages = tools.renameCalls(req.Messages)
	reply, err := p.Provider.Generate(ctx, &sent, func(d model.Delta) {
		if d.Tool != "" {
			d.Tool = cmp.Or(tools.own[d.Tool].name, d.Tool)
		}
		stream(d)
	})
	if reply != nil {
		tools.restoreNames(reply.Content)
	}
	return reply, err
}

// offeredTools are a request's tools as the server sees them.
type offeredTools struct {
	list []model.Tool
	// sent holds each tool's alias by its own name, and own the reverse.
	sent, own map[string]alias
}

// An alias is the other name of a tool, and those of its parameters.
type alias struct {
	name       string
	parameters portable.Renaming
}

type offeredSchema struct {
	json        json.RawMessage
	there, back portable.Renaming
}

var offeredSchemas = memo[offeredSchema]{limit: 4096}

func offerSchema(parameters []byte) offeredSchema {
	schema, renaming := portable.RenameParameters(portable.Schema(parameters))
	return offeredSchema{schema, renaming, renaming.Reverse()}
}

func offer(tools []model.Tool) *offeredTools {
	o := &offeredTools{list: slices.Clone(tools), sent: map[string]alias{}, own: map[string]alias{}}
	for _, t := range tools {
		o.sent[t.Name] = alias{} // so that no other tool is given its name
	}
	for i, t := range tools {
		name := portable.ToolName(t.Name, o.isTaken)
		schema := offeredSchemas.get(t.Parameters, offerSchema)
		o.list[i].Name = name
		o.list[i].Parameters = schema.json
		o.sent[t.Name] = alias{name, schema.there}
		o.own[name] = alias{t.Name, schema.back}
	}
	return o
}

func (o *offeredTools) isTaken(name string) bool {
	_, isOwn := o.sent[name]
	_, isSent := o.own[name]
	return isOwn || isSent
}

// aliasOf returns how to send a call by this name, which a model may have made up.
func (o *offeredTools) aliasOf(name string) alias {
	if known, ok := o.sent[name]; ok {
		return known
	}
	// A name such as functions.read is taken for that of the tool, and is best not repeated.
	if known, ok := o.sent[name[strings.LastIndex(name, ".")+1:]]; ok {
		return known
	}
	return alias{name: portable.ToolName(name, o.isTaken)}
}

// renameCalls returns messages whose calls use the names that are offered.
func (o *offeredTools) renameCalls(messages []model.Message) []model.Message {
	renamed := slices.Clone(messages)
	for i := range renamed {
		m := &renamed[i]
		for j, b := range m.Content {
			if b.Type != model.ToolCall {
				continue
			}
			if to := o.aliasOf(b.Name); to.name != b.Name || len(to.parameters) > 0 {
				m.Content = slices.Clone(m.Content)
				m.Content[j].Name = to.name
				m.Content[j].Arguments = to.parameters.Apply(b.Arguments)
			}
		}
	}
	return renamed
}

// restoreNames has a reply's calls use the tools' own names.
func (o *offeredTools) restoreNames(reply model.Content) {
	for i, b := range reply {
		if b.Type == model.ToolCall {
			own := o.own[b.Name]
			reply[i].Name = cmp.Or(own.name, b.Name)
			reply[i].Arguments = own.parameters.Apply(b.Arguments)
		}
	}
}
