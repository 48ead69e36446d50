package tool_test

import (
	"testing"

	"github.com/astralis-go/astralis/tool"
)

func TestACallIsDescribed(t *testing.T) {
	for _, c := range []struct {
		name, args     string
		kind           tool.Kind
		phrase, target string
	}{
		{"read", `{"path":"a.go"}`, tool.KindRead, "Read a.go", "a.go"},
		{"ls", `{}`, tool.KindSearch, "List .", "{}"},
		{"grep", `{"pattern":"TODO","path":"src"}`, tool.KindSearch, "Search TODO in src", "TODO src"},
		{"find", `{"pattern":"*.go","path":"."}`, tool.KindSearch, "Find *.go", "*.go ."},
		{"write", `"not an object"`, tool.KindEdit, "Write .", `"not an object"`},
		{"bash", `{"command":"make"}`, tool.KindExecute, "Run make", "make"},
		{"recall", `{"query":"port"}`, tool.KindRecall, "Recall port", `{"query":"port"}`},
		{"ticket", `{"id":7,"path":"bugs"}`, tool.KindOther, `ticket {"id":7,"path":"bugs"}`, "bugs"},
	} {
		d := tool.Describe(c.name, []byte(c.args))
		if d.Kind != c.kind || d.Verb+" "+d.Subject != c.phrase || d.Target != c.target {
			t.Errorf("%s %s is described as %+v", c.name, c.args, d)
		}
	}
}
