// Package policytest is a policy, which is here for the sake of its test.
package policytest

import "github.com/astralis-go/astralis/tool"

// Policy lets an agent run the tests, and write under docs.
var Policy = tool.Policy{
	"bash":  tool.CommandRule{Commands: []string{"go test ./..."}},
	"write": tool.PathRule{Root: ".", Allow: []string{"docs/**"}},
}
