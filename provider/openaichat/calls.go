package openaichat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/model"
	"github.com/astralis-go/astralis/provider/internal/wire"
)

// calls puts tool calls together from their pieces. By the protocol, a piece's index
// says which call it is of. But servers omit the index or give all calls the same one,
// repeat, change or omit ids, and repeat names. So the arguments have a say too.
type calls struct {
	draft *wire.Draft
	tools []model.Tool

	byIndex map[int64]*call
	byID    map[string]*call
	latest  *call
	// idsChange is set once two pieces of one call have had different ids.
	idsChange bool
}

type call struct {
	*wire.Part
	// namedAgain is set if the name came again after the last of the arguments.
	namedAgain bool
}

// A piece is one entry of a chunk's tool_calls. Any field may be missing.
type piece struct {
	index     gjson.Result
	id        string
	name      string
	arguments string
	extra     gjson.Result
}

func readPiece(entry gjson.Result) piece {
	function := entry.Get("function")
	if !function.Exists() { // the older function_call
		function = entry
	}
	return piece{
		index:     entry.Get("index"),
		id:        entry.Get("id").String(),
		name:      function.Get("name").Str,
		arguments: function.Get("arguments").String(), // an object too
		extra:     entry.Get("extra_content"),
	}
}

func (p piece) hasIndex() bool { return p.index.Type != gjson.Null }

// read takes a chunk's tool_calls. If whole is set, each entry is a call of its own.
func (c *calls) read(list gjson.Result, whole bool) {
	afterWhole := false
	for _, entry := range list.Array() {
		p := readPiece(entry)
		to := c.find(p)
		switch {
		case to == nil, whole, afterWhole && p.name != "" && to == c.latest, c.isAnother(to, p):
			to = c.open(p.id)
		case c.followsWhole(to, p):
			// It has the same id, so that the draft drops it if it is only a copy.
			before := to
			before.ID = cmp.Or(before.ID, wire.NewCallID())
			to = c.open(cmp.Or(p.id, before.ID))
			to.Name = before.Name
		}
		c.add(to, p)
		afterWhole = wire.IsObject(p.arguments) && p.name != ""
	}
}

// find returns the call that a piece would continue, if there is one.
func (c *calls) find(p piece) *call {
	if !p.hasIndex() {
		return cmp.Or(c.byID[p.id], c.latest)
	}
	atIndex := c.byIndex[p.index.Int()]
	withID := c.byID[p.id]
	switch {
	case atIndex != nil && withID != nil && atIndex.ID != p.id && !withID.IsWhole() && p.name == "":
		return withID // calls with one index take turns
	case atIndex != nil:
		return atIndex
	case p.name != "" || c.latest == nil:
		return nil
	case withID != nil && !withID.IsWhole():
		return withID
	case p.id == "" && !c.latest.IsWhole() && c.latest.Name != "":
		return c.latest // the index counts chunks
	}
	return nil
}

// isAnother reports whether a piece plainly starts a call after the one that it would continue.
func (c *calls) isAnother(to *call, p piece) bool {
	hasNewID := p.id != "" && p.id != to.ID && c.byID[p.id] != to
	switch {
	case p.name == "" || to.Name == "":
		return false
	case p.name != to.Name:
		return !c.continuesName(to, p)
	case !hasNewID:
		return false
	case p.arguments == "":
		return !c.idsChange && (!to.HasArguments() || to.IsWhole())
	case !to.HasArguments(), !startsObject(p.arguments):
		return false
	}
	// Arguments with a member can follow broken ones only as another call's.
	return to.IsWhole() || !c.idsChange && !to.AwaitsValue() && wire.IsObject(p.arguments) && strings.Contains(p.arguments, `"`)
}

// followsWhole reports whether a piece starts new arguments for the same tool, under no new id.
func (c *calls) followsWhole(to *call, p piece) bool {
	return (p.name != "" || to.namedAgain) && startsObject(p.arguments) && to.IsWhole()
}

// continuesName reports whether a piece has the next part of a tool's name.
func (c *calls) continuesName(to *call, p piece) bool {
	isWhole := func(t model.Tool) bool { return t.Name == p.name }
	isLonger := func(t model.Tool) bool { return strings.HasPrefix(t.Name, to.Name+p.name) }
	return !to.HasArguments() && slices.ContainsFunc(c.tools, isLonger) && !slices.ContainsFunc(c.tools, isWhole)
}

func (c *calls) open(id string) *call {
	return &call{Part: c.draft.Open(model.Block{Type: model.ToolCall, ID: id})}
}

func (c *calls) add(to *call, p piece) {
	if p.id != "" && to.ID != "" && p.id != to.ID {
		c.idsChange = true
	}
	to.ID = cmp.Or(to.ID, p.id)
	if p.id != "" {
		c.byID[p.id] = to
	}
	if p.hasIndex() {
		c.byIndex[p.index.Int()] = to
	}
	c.latest = to
	if p.name != to.Name {
		to.Name += p.name
	}
	if p.extra.IsObject() {
		to.Opaque = []byte(p.extra.Raw)
	}
	to.namedAgain = p.arguments == "" && (to.namedAgain || p.name != "" && to.HasArguments())
	to.Write(p.arguments)
}

func startsObject(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "{") }
