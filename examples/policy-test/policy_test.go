package policytest

import (
	"errors"
	"testing"

	"github.com/astralis-go/astralis/tool"
)

func TestPolicy(t *testing.T) {
	type args = map[string]string
	for _, call := range []struct {
		tool    string
		args    args
		allowed bool
	}{
		{"bash", args{"command": "go test ./..."}, true},
		{"bash", args{"command": "go test ./... && git push"}, false},
		{"write", args{"path": "docs/guide.md", "content": ""}, true},
		{"write", args{"path": "docs/../go.mod", "content": ""}, false},
		{"read", args{"path": "docs/guide.md"}, false},
	} {
		err := Policy.Check(call.tool, call.args)
		if _, refused := errors.AsType[*tool.PolicyError](err); refused == call.allowed || !refused && err != nil {
			t.Errorf("%s %v: %v", call.tool, call.args, err)
		}
	}
}
