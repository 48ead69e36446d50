package tool

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/schema"
)

// Interpret returns the call that a model meant, for [Set.Admit] to judge. It takes
// only readings that lose nothing and can mean one thing, such as a name in
// another letter case or a number in quotes. Any other call is returned as it is.
// In a set from [OnDemand], a call of "call_tool" gives the call inside it.
func (s *Set) Interpret(name string, args json.RawMessage) (string, json.RawMessage) {
	g := s.gateLike(name)
	if g == nil {
		return name, args
	}
	var hints schema.Hints
	if g.tool.BuiltIn() {
		hints = builtInHints
	}
	args = g.tool.schema.Interpret(args, hints)
	if g.tool.kind == KindCatalog && g.tool.Name == CallTool {
		return s.unwrap(g, args)
	}
	return g.tool.Name, args
}

// gateLike returns the gate of the one tool that a name can stand for, or nil.
func (s *Set) gateLike(name string) *gate {
	if g := s.gate(name); g != nil {
		return g
	}
	name = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(name), "functions."))
	var found []*gate
	for _, g := range s.all() {
		if g.standsIn {
			continue
		}
		if strings.ToLower(g.tool.Name) == name || g.tool.BuiltIn() && slices.Contains(builtIns[g.tool.Name].aliases, name) {
			found = append(found, g)
		}
	}
	if len(found) == 0 && s != nil {
		return s.catalog.gateLike(name)
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// builtInHints are the arguments of the built-in tools as other agents name them.
var builtInHints = schema.Hints{
	Synonyms: map[string]string{
		"filepath": "path", "filename": "path", "file": "path", "dir": "path", "directory": "path",
		"oldstring": "oldText", "oldstr": "oldText", "newstring": "newText", "newstr": "newText",
		"contents": "content", "filetext": "content",
		"cmd": "command", "runinbackground": "background", "isbackground": "background", "jobid": "id",
		"regex": "pattern", "query": "pattern", "include": "glob", "headlimit": "limit",
		"-i": "ignoreCase", "caseinsensitive": "ignoreCase", "-A": "after", "-B": "before", "-C": "context",
	},
	Comments: []string{"description", "explanation"},
	Phrases: map[schema.Field]schema.Field{
		{Name: "output_mode", Value: `"files_with_matches"`}: {Name: "filesOnly", Value: "true"},
		{Name: "output_mode", Value: `"content"`}:            {},
		{Name: "-n", Value: "true"}:                          {},
		{Name: "leaveSandbox", Value: "false"}:               {},
		{Name: "run_in_background", Value: "false"}:          {},
	},
}
